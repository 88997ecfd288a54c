import numpy as np
import pandas as pd
from click.testing import CliRunner

from dashboard.cli import main
from tests.dated import HOUR, WEEKDAY, shop


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_cycles_go_through_fit_score_and_report(tmp_path):
    table, model, scored, report = (
        tmp_path / name for name in ("shop.csv", "shop.evinam", "scored.csv", "shop.html")
    )
    shop().to_csv(table, index=False)
    said = run("fit", table, "--target", "sales", "--pair", f"{HOUR},{WEEKDAY}", "-o", model)
    assert f"Pairs: {HOUR} × {WEEKDAY}." in said
    run("score", model, table, "--explain", "-o", scored)
    rows = pd.read_csv(scored)
    assert {f"effect_{HOUR}", "effect_when", "effect_opens"} < set(rows)
    assert np.allclose(rows["base"] + rows.filter(like="effect_").sum(axis=1), rows["prediction"])
    run("report", model, "-o", report)
    page = report.read_text()
    assert "when (trend)" in page
    assert "highest in <b class='name'>July</b>" in page

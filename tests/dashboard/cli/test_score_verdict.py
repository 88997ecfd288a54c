"""One table with known faults, through ``score`` and ``report``."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from dashboard.cli.report import report
from dashboard.cli.score import score
from tests.evinam_core.diagnostics.batches import draw, model_of


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model_of("plain").save("m.evinam")

    def invoke(command, table, *arguments):
        table.to_csv("new.csv", index=False)
        return CliRunner().invoke(command, ["m.evinam", "new.csv", *arguments])

    return invoke


def rows(factor=1):
    X, y = draw("plain", 200, np.random.default_rng(1))
    return X.assign(**{model_of("plain").target_name_: factor * y})


def test_doubled_targets_come_first(run, tmp_path):
    result = run(score, rows(2), "-o", "out.csv")
    assert result.exit_code == 0
    assert result.stdout.startswith("The model has got worse on these rows. Its average miss is")
    run(report, rows(2), "-o", "out.html")
    summary = (tmp_path / "out.html").read_text("utf-8").split("<h2>Summary</h2>")[1]
    assert "The model has got worse" in summary.split("</p>")[0]


@pytest.mark.parametrize(
    ("status", "exits"), [("fine", [0, 0]), ("shifted", [0, 3]), ("worse", [3, 3])]
)
def test_a_bad_verdict_has_its_own_status_and_still_writes(run, tmp_path, status, exits):
    table = rows(2 if status == "worse" else 1)
    table = table[table["a"] > 0] if status == "shifted" else table
    for level, code in zip(["worse", "shifted"], exits, strict=True):
        result = run(score, table, "-o", f"{level}.csv", "--verdict", "v.json", "--fail-on", level)
        assert result.exit_code == code
        assert len(pd.read_csv(f"{level}.csv")) == len(table)
        assert json.loads((tmp_path / "v.json").read_text())["status"] == status


def test_an_expected_shift_fails_nothing(run):
    table = rows().query("a > 0")
    assert run(score, table, "-o", "o.csv", "--fail-on=shifted", "--expect-new=A").exit_code == 0


def test_a_mistyped_cell_is_quoted_under_one_row_number(run, tmp_path):
    table = rows().astype({"a": object})
    table.loc[80, "a"], table.loc[90, "a"] = "6l.5", "N/A"
    reason = "a is “6l.5”, which was not read as a number."
    result = run(score, table, "-o", "out.csv", "--least-trustworthy", "9")
    listed = pd.read_csv("out.csv").set_index("row")["reason"]
    assert "Row 81 has '6l.5'" in result.stderr
    assert listed[81] == reason
    assert listed[91].startswith("a is missing")
    run(score, table, "-o", "out.csv")
    assert pd.read_csv("out.csv")["reason"][80] == reason
    run(report, table, "-o", "out.html")
    page = (tmp_path / "out.html").read_text("utf-8")
    assert "Row 81 has" in page
    assert reason in page.split('<td class="number">81</td>')[1].split("</tr>")[0]

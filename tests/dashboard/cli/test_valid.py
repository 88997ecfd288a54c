import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import evinam_core
from dashboard.cli import main


@pytest.fixture
def fit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.uniform(20, 60, 60), "site": rng.choice(["A", "B"], 60)})
    table.assign(cost=table["age"] + rng.normal(size=60)).to_csv("t.csv", index=False)
    line = "fit t.csv --target cost -o m.evinam "
    return lambda more: CliRunner().invoke(main, (line + more).split(), catch_exceptions=False)


def test_the_declarations_are_saved(fit):
    assert fit("--valid Age=0.5.. --valid site=A,B,C").exit_code == 0
    assert evinam_core.load("m.evinam").declared_ == {"age": (0.5, None), "site": ["A", "B", "C"]}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("age", "takes COLUMN="),
        ("age=1,2", "takes a range"),
        ("age=9..1", "lowest"),
        ("age=a..b", "'a'"),
        ("cost=0..", "no feature"),
    ],
)
def test_a_bad_declaration_is_refused(fit, typed, message):
    result = fit(f"--valid {typed}")
    assert result.exit_code and message in result.output

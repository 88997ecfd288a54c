import pandas as pd
import pytest
from click.testing import CliRunner

import evinam_core
from dashboard.cli import main
from tests.clinic import patients


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patients(500).assign(bed=lambda rows: rows.index % 3).to_csv("ward.csv", index=False)
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.mark.parametrize("typed", ["died=0.06", "0.94"])
def test_score_uses_the_threshold_that_fit_saved(run, typed):
    fitted = run(f"fit ward.csv --target outcome --threshold {typed} -o m.evinam")
    model = evinam_core.load("m.evinam")
    caught, missed, alarms, _ = (round(count) for count in model.held_out_.confusion)
    assert model.threshold == 0.94
    assert caught + missed == (patients(500)["outcome"] == "died").sum()
    said = f"{caught + alarms} are called, and {caught} of the {caught + missed} cases are caught"
    assert said in " ".join(fitted.output.split())

    assert "died where its chance is above 6%" in run("score m.evinam ward.csv -o s.csv").output
    rows = pd.read_csv("s.csv")
    assert ((rows["prediction"] == "died") == (rows["probability_died"] > 0.06)).all()
    assert rows["probability_died"].between(rows["lower_90_died"], rows["upper_90_died"]).all()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("outcome --threshold 6", 2, "not a chance from 0 to 1"),
        ("outcome --threshold died=nan", 2, "not a chance from 0 to 1"),
        ("outcome --threshold dead=0.1", 1, "The classes are 'died' and 'survived'"),
        ("age --threshold 0.1", 1, "'age' is a number"),
        ("bed --task classification --threshold 0.1", 1, "'bed' has 3"),
    ],
)
def test_a_threshold_that_cannot_hold_is_refused(run, arguments, status, words):
    result = run(f"fit ward.csv -o m.evinam --target {arguments}")
    assert result.exit_code == status
    assert words in " ".join(result.output.split())

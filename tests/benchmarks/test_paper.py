import re

import numpy as np
import pandas as pd
import pytest

from benchmarks import protocol, tables
from benchmarks.paper import __main__ as command
from benchmarks.paper import figures
from benchmarks.paper.experiments import EXPERIMENTS
from evinam_core.data.openml_sets import Listing
from evinam_core.errors import TrainingDivergedError
from tests.openml_stand_in import folds, openml_server  # noqa: F401

TABLES = ["--parts", *EXPERIMENTS]
ORDER = "evinam learned nam namlss ensnam learned-sum namlss-feature der dec".split()  # noqa: SIM905


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 9, (120, 2)), columns=["medianIncome", "longitude"])
    y = X["medianIncome"] + rng.normal(0, 0.3, 120)
    names = [figures.HOUSES, *(f"r{i}" for i in range(6)), "sorts"]
    index = pd.DataFrame({"name": names, "task": ["regression"] * 7 + ["classification"]})
    index.assign(target="y").to_csv(tmp_path / "index.csv")
    for name in names:
        X.assign(y=y > 5 if name == "sorts" else y).to_parquet(tmp_path / f"{name}.parquet")
    return tmp_path


@pytest.fixture
def fits(monkeypatch):
    """Scores that follow ``ORDER``, in place of training. Lists the fits that were asked for."""
    asked = []

    def measure(table, method, seed, trials):
        asked.append((table, method, seed))
        loss = ORDER.index(method) + seed
        scores = dict.fromkeys(["nll", "crps", "mae", "brier", "calibration_error"], loss)
        scores |= {"unit_nll": 50, "unit_crps": 50, "accuracy": -loss, "auroc": -loss}
        return scores | {"cpu_seconds": 1 + loss, "steps": 9}

    monkeypatch.setattr(protocol, "measure", measure)
    monkeypatch.setattr(command, "warm_up", lambda method: None)
    return asked


def run(folder, *arguments, seeds=2):
    out = folder / "out"
    command.main([*map(str, ["--data-dir", folder, "--out", out, "--seeds", seeds]), *arguments])
    blocks = (out / "report.txt").read_text("utf-8").split("\n\n")[1:]
    return dict(block.split("\n", 1) for block in blocks)


def reports(folder, part, paper=None):
    return dict(EXPERIMENTS[part].report(pd.read_csv(folder / "out/fits.csv"), paper))


def test_the_reports_rank_and_test_the_methods(folder, fits):
    printed = run(folder, *TABLES)
    assert {table.name for table, method, _ in fits if method == "der"} == {
        figures.HOUSES,
        *(f"r{i}" for i in range(4)),
    }
    assert len(fits) == len({(table.name, *rest) for table, *rest in fits})
    assert "EviNAM > EnsNAM" in printed["Table 2 tests"]
    assert re.search(r"EviNAM nll +1\.5 +5\.5 +1\.0 +2\.0 +1\.6 +1\.4", printed["Forwarding"])
    assert re.search(r"mean +7\.50 +1\.50", printed["Dense mae"])
    assert re.search(
        r"EnsNAM +5\.5 +9\.0 +1\.222 +61\.111 +342", printed["Training time regression"]
    )

    results = pd.read_csv(folder / "out/fits.csv").query(f"method in {list(ORDER[:5])}")
    frames = dict(EXPERIMENTS["scores"].report(results, None))
    assert frames["Table 2 nll"].loc["r0", ("ours", "NAM, fitted noise")] == 2.5
    nam = frames["Table 2 average ranks"]["NAM"]
    assert (nam["nll", "ours"], nam["mae", "ours"], nam["nll", "ours, with counted"]) == (4, 2, 3)
    assert frames["Table 3 average ranks"].loc[("accuracy", "ours"), "EviNAM"] == 1


def test_the_papers_figures_stand_beside_ours(folder, fits):
    rows = [
        ("sorts", metric, method, value)
        for metric in ("accuracy", "brier", "auroc", "calibration")
        for method, value in {"EviNAM": 0.7, "NAMLSS": 0.8, "EnsNAM": 0.9}.items()
    ]
    theirs = pd.DataFrame(rows, columns=["dataset", "metric", "method", "mean"])
    theirs.to_csv(folder / "paper_tables.csv")
    printed = run(folder, "--parts", "scores")
    assert re.search(r"paper +0\.80? +0\.90? +0\.70?", printed["Table 3 means"])
    assert "paper" not in printed["Table 2 means"]


def test_an_interrupted_run_resumes(folder, fits, monkeypatch):
    measure = protocol.measure

    def interrupted(*settings):
        if len(fits) == 10:
            raise KeyboardInterrupt
        return measure(*settings)

    monkeypatch.setattr(protocol, "measure", interrupted)
    with pytest.raises(SystemExit, match="the same command resumes"):
        run(folder, "--parts", "scores")
    monkeypatch.setattr(protocol, "measure", measure)
    run(folder, "--parts", "scores")
    assert len(fits) == len(pd.read_csv(folder / "out/fits.csv")) == 2 * (7 * 5 + 4)


def test_a_fit_that_diverges_is_not_averaged_away(folder, fits, monkeypatch):
    measure = protocol.measure

    def diverging(table, method, seed, trials):
        if (table.name, method, seed) == ("r0", "learned", 1):
            raise TrainingDivergedError("It diverged.")
        return measure(table, method, seed, trials)

    monkeypatch.setattr(protocol, "measure", diverging)
    run(folder, "--parts", "scores")
    frames = reports(folder, "scores")
    assert np.isnan(frames["Table 2 means"].loc[("mae", "ours"), "EviNAM"])
    assert frames["Table 2 average ranks"].loc[("mae", "ours"), "EviNAM"] == pytest.approx(10 / 7)


def test_openml_brings_its_own_split(openml_server, fits, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(tables, "PAPER_SETS", [Listing(7, "Houses", "regression", None, None)])
    monkeypatch.setattr(tables, "PAPER_TASKS", {7: 700})
    command.main(["--out", str(tmp_path), "--seeds", "2", *TABLES])
    assert {frozenset(table.split(seed)[1]) for table, _, seed in fits} == {frozenset(folds(80)[0])}


def test_an_unknown_table_is_named(folder):
    with pytest.raises(SystemExit, match="no table named r9"):
        run(folder, "--only", "r0", "r9")


def test_every_part_runs_on_real_fits(folder):
    printed = run(folder, "--only", figures.HOUSES, "sorts", seeds=1)
    results = pd.read_csv(folder / "out/fits.csv").set_index("task")
    assert results.loc["regression", "mae"].lt(0.35).all()
    assert results.loc["classification", "auroc"].gt(0.9).all()
    inside = re.findall(r"(?:dense|learned|counted) +\S+ +(\S+)", printed["Figure 1"])
    # The noise leaves about 0.98 to explain in one dimension, and 0.81 in two.
    assert list(map(float, inside)) == pytest.approx([0.98] * 3 + [0.81] * 3, abs=0.05)
    assert "medianIncome" in (folder / "out/figure-2.html").read_text("utf-8")

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks import peers, protocol, tables
from evinam_core import baselines
from tests import made_up


def test_a_folders_table_is_split_and_scored_by_the_protocol(tmp_path):
    X, y = made_up.regression(1000)
    X.assign(price=y).to_parquet(tmp_path / "homes.parquet")
    index = pd.DataFrame({"name": ["homes"], "task": "regression", "target": "price"})
    index.to_csv(tmp_path / "index.csv")
    (table,) = tables.load(["paper"], tmp_path, ["homes"])
    test = table.split(seed=3)[1]
    np.testing.assert_array_equal(test, np.random.default_rng(3).permutation(1000)[:100])
    best = np.abs(y - made_up.true_mean(X)).iloc[test].mean() / y.std()
    scores = protocol.measure(table, "evinam", seed=3)
    assert scores["mae"] == pytest.approx(best, rel=0.1)
    gaussian = (np.log(2 * np.pi) + scores["rmse"] ** 2) / 2
    assert scores["unit_nll"] == pytest.approx(gaussian, abs=1e-4)


def test_on_a_fixed_split_the_seed_changes_the_model():
    table = tables.Table("homes", "regression", *made_up.regression(150))
    table = replace(table, own_split=table.split(0))
    assert len({protocol.measure(table, "nam", seed)["mae"] for seed in (0, 1)}) == 2


def test_only_methods_with_something_to_tune_are_tuned(monkeypatch):
    searches = []
    monkeypatch.setattr(baselines, "tune", lambda m, X, y, n_trials: searches.append((m, n_trials)))
    X, y = made_up.regression(100)
    for method in ("evinam", "learned-sum"):
        peers.train(method, "regression", X, y, random_state=0, trials=3)
    assert [(m.evidence, m.link_at, trials) for m, trials in searches] == [("learned", "sum", 3)]

import numpy as np
import pandas as pd
import pytest

from benchmarks import compare, tables
from evinam_core.data.openml_sets import Listing
from tests import made_up
from tests.openml_stand_in import houses, openml_server  # noqa: F401


def test_the_papers_tables_come_from_openml_by_default(openml_server, monkeypatch):  # noqa: F811
    monkeypatch.setattr(tables, "PAPER_SETS", [Listing(7, "Houses", "regression", None, None)])
    (table,) = tables.load(["paper"], None, None)
    assert (table.name, table.y.name) == ("tiny_houses", "price")
    assert set(table.X) == set(houses()) - {"price", "parcel", "tax"}


def test_a_folders_table_is_split_and_scored_by_the_protocol(tmp_path):
    X, y = made_up.regression(1000)
    X.assign(price=y).to_parquet(tmp_path / "homes.parquet")
    index = pd.DataFrame({"name": ["homes"], "task": "regression", "target": "price"})
    index.to_csv(tmp_path / "index.csv")
    (table,) = tables.load(["paper"], tmp_path, ["homes"])
    test = table.split(seed=3)[1]
    np.testing.assert_array_equal(test, np.random.default_rng(3).permutation(1000)[:100])
    best = np.abs(y - made_up.true_mean(X)).iloc[test].mean() / y.std()
    assert compare.measure(table, "evinam", seed=3)["mae"] == pytest.approx(best, rel=0.1)

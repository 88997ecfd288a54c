from dataclasses import replace
from itertools import count

import pandas as pd
import pytest

from benchmarks import protocol
from benchmarks.store import Store
from benchmarks.tables import Table

TABLE = Table("t", "regression", pd.DataFrame({"x": range(30)}), pd.Series(range(30), name="y"))


@pytest.fixture(autouse=True)
def numbered_fits(monkeypatch):
    fits = count()
    monkeypatch.setattr(protocol, "measure", lambda *settings: {"fit": next(fits)})


def test_a_result_is_measured_once(tmp_path):
    assert Store(tmp_path).scores(TABLE, "nam", 0) == Store(tmp_path).scores(TABLE, "nam", 0)


def test_other_settings_never_share_a_result(tmp_path):
    store, edited = Store(tmp_path), Store(tmp_path)
    edited.code = "another"
    results = [
        store.scores(TABLE, "nam", 0),
        store.scores(TABLE, "namlss", 0),
        store.scores(TABLE, "nam", 1),
        store.scores(TABLE, "nam", 0, trials=5),
        store.scores(replace(TABLE, y=TABLE.y.replace(3, 4)), "nam", 0),
        store.scores(replace(TABLE, X=TABLE.X.astype("category")), "nam", 0),
        store.scores(replace(TABLE, own_split=TABLE.split(7)), "nam", 0),
        edited.scores(TABLE, "nam", 0),
    ]
    assert [result["fit"] for result in results] == list(range(8))
    assert store.scores(TABLE, "nam", 0)["fit"] == 0


def test_a_damaged_result_is_measured_again(tmp_path):
    Store(tmp_path).scores(TABLE, "nam", 0)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-5])
    assert Store(tmp_path).scores(TABLE, "nam", 0)["fit"] == 1

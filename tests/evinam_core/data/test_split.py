import numpy as np
import pandas as pd
import pytest

from evinam_core.data.copies import copy_groups
from evinam_core.data.roles import Roles
from evinam_core.data.split import hold_out
from evinam_core.errors import InputError

NUMBER, CLASS = Roles("y", ("x",), "regression"), Roles("y", ("x",), "classification")


def table_of(y):
    return pd.DataFrame({"x": np.random.default_rng(0).normal(size=len(y)), "y": y})


def test_rows_with_a_target_are_split_by_the_seed():
    table = table_of([np.nan, np.inf, *range(100)])
    split = hold_out(table, NUMBER)
    assert (len(split.test), split.without_target) == (20, 2)
    assert sorted([*split.train, *split.test]) == list(range(2, 102))
    assert list(hold_out(table, NUMBER).test) == list(split.test)
    assert list(hold_out(table, NUMBER, seed=1).test) != list(split.test)


@pytest.mark.parametrize("seed", range(5))
def test_classes_keep_their_shares_and_tiny_ones_are_trained_on(seed):
    table = table_of(["a"] * 200 + ["b"] * 20 + ["c", "c", "d", "e", "f", "g", "h"])
    split = hold_out(table, CLASS, seed)
    counts = table["y"].iloc[split.test].value_counts()
    assert (counts["a"], counts["b"]) == (40, 4)
    assert set(table["y"].iloc[split.train]) == set("abcdefgh")


@pytest.mark.parametrize("times", [2, 5])
@pytest.mark.parametrize(("roles", "y"), [(NUMBER, np.arange(60.0)), (CLASS, ["a", "b"] * 30)])
def test_copies_stay_on_one_side(roles, y, times):
    table = pd.concat([table_of(y)] * times, ignore_index=True)
    split = hold_out(table, roles)
    assert not set(table["x"].iloc[split.train]) & set(table["x"].iloc[split.test])
    assert len(split.test) == 12 * times


@pytest.mark.parametrize("dtype", [str, int])
def test_chance_repeats_are_separate_rows(dtype):
    table = pd.DataFrame(np.random.default_rng(0).integers(4, size=(2000, 3))).astype(dtype)
    assert len(set(copy_groups(table))) == 2000


@pytest.mark.parametrize(
    ("y", "roles", "message"),
    [
        ([1.0] * 30, NUMBER, "same value"),
        (["a"] * 30, CLASS, "same value"),
        ([1.0, 2.0, 3.0], NUMBER, "at least 10 rows"),
        (["a", "b"] * 15, NUMBER, "needs classification"),
        (np.arange(30.0), CLASS, "Use regression"),
        (pd.date_range("2020", periods=30), NUMBER, "holds dates"),
        (np.arange(30.0), Roles("y", (), "regression"), "at least one feature"),
        (np.arange(30.0), Roles("y", ("x", "y"), "regression"), "cannot also be a feature"),
    ],
)
def test_what_cannot_be_trained_on(y, roles, message):
    with pytest.raises(InputError, match=message):
        hold_out(table_of(y), roles)

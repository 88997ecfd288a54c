from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evinam_core.data.copies import copy_groups
from evinam_core.data.roles import Roles
from evinam_core.data.split import classes_left_out, folds, hold_out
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


def visits(patients=30, each=4):
    rng = np.random.default_rng(0)
    return table_of(rng.normal(size=patients * each)).assign(
        who=np.repeat([f"p{n}" for n in range(patients)], each),
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 15, patients * each), "D"),
        w=rng.uniform(1, 3, patients * each),
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_fifth_of_the_groups_is_held_out_whole(seed):
    table = visits()
    split = hold_out(table, replace(NUMBER, groups="who"), seed)
    trained, tested = (set(table["who"].iloc[side]) for side in (split.train, split.test))
    assert (len(trained), len(tested), trained & tested) == (24, 6, set())
    assert "6 of the 30 in 'who'" in split.how


@pytest.mark.parametrize("seed", range(20))
def test_with_groups_every_class_is_trained_on_and_a_huge_group_stays_in_training(seed):
    rng = np.random.default_rng(seed)
    table = table_of(rng.choice(list("abcdef"), 120, p=[0.6, 0.3, 0.04, 0.02, 0.02, 0.02]))
    table["who"] = np.r_[np.zeros(70), rng.integers(1, 25, 45), [np.nan] * 5]
    split = hold_out(table, replace(CLASS, groups="who"), seed)
    assert set(table["y"].iloc[split.train]) == set(table["y"])
    assert not set(table["who"].iloc[split.train].dropna()) & set(table["who"].iloc[split.test])
    assert split.test.min() >= 70


def test_the_latest_rows_are_held_out_with_their_ties_whatever_the_seed_or_group():
    table = visits()
    split = hold_out(table, replace(NUMBER, time="day"))
    first = table["day"].iloc[split.test].min()
    assert table["day"].iloc[split.train].max() < first
    assert len(split.test) == pytest.approx(24, abs=6)
    assert f"from {first:%Y-%m-%d} on" in split.how
    assert list(hold_out(table, replace(NUMBER, time="day", groups="who"), 5).test) == [*split.test]


@pytest.mark.parametrize("role", ["groups", "time"])
def test_a_later_copy_is_not_tested_on_but_a_row_of_another_group_is_no_copy(role):
    table = table_of(np.arange(100.0)).assign(by=np.arange(100) // 5)
    table = pd.concat([table, table.iloc[:20].assign(by=np.arange(20))], ignore_index=True)
    split = hold_out(table, replace(NUMBER, **{role: "by"}))
    apart = table["x" if role == "time" else "by"]
    assert not set(apart.iloc[split.train]) & set(apart.iloc[split.test])


def test_a_class_that_only_the_latest_rows_have_is_named():
    table = table_of(["a", "b"] * 20 + ["new"] * 3).assign(t=range(43))
    roles = replace(CLASS, time="t")
    assert classes_left_out(table, roles, hold_out(table, roles)) == ["new"]


def test_rows_of_weight_zero_are_on_neither_side_and_rows_without_a_target_need_no_weight():
    table = visits()
    table.loc[:9, "w"], table.loc[10, ["y", "w"]] = 0, np.nan
    split = hold_out(table, replace(NUMBER, weights="w"))
    assert sorted([*split.train, *split.test]) == list(range(11, 120))
    assert split.without_target == 1


@pytest.mark.parametrize(
    ("role", "cells", "message"),
    [
        ("groups", ["a", "b", "c"] * 10, "at least 5 of them, and 'by' has 3"),
        ("time", [np.nan, *range(29)], "missing in 1 of the rows"),
        ("time", ["pear", "fig"] * 15, "no order"),
        ("time", [2024] * 30, "same in every row"),
        ("time", [1] * 3 + [2] * 27, "only 3 of the rows to train on"),
        ("time", [1, 2] * 15, "only rows where 'y' is a"),
        ("groups", [*["a", "b"] * 13, "a", "c", "d", "e"], "no rows to test on"),
        ("weights", [-1, -2, *range(28)], "negative in 2 of the rows"),
        ("weights", [np.nan, *range(29)], "missing or infinite in 1"),
        ("weights", ["heavy", "light"] * 15, "must be numbers.*'heavy'"),
        ("weights", [0] * 30, "a weight above 0; the table has 0"),
    ],
)
def test_groups_times_and_weights_that_will_not_do(role, cells, message):
    table = table_of(cells if "no rows" in message else ["a", "b"] * 15).assign(by=cells)
    with pytest.raises(InputError, match=message):
        hold_out(table, replace(CLASS, **{role: "by"}))


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        (replace(NUMBER, weights="x"), "cannot also be a feature"),
        (replace(NUMBER, time="y"), "is the target"),
        (replace(NUMBER, groups="nobody"), "no column called 'nobody'"),
    ],
)
def test_roles_that_clash(roles, message):
    with pytest.raises(InputError, match=message):
        hold_out(visits(), roles)


@pytest.mark.parametrize(("n_features", "n_splits"), [(500, 5), (501, 1)])
def test_a_very_wide_table_is_split_once(n_features, n_splits):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, n_features + 1))).add_prefix("x")
    assert len(folds(table, Roles("x0", tuple(table.columns[1:]), "regression"))) == n_splits

import numpy as np
import pandas as pd
import pytest

from evinam_core.data import roles
from evinam_core.data.roles import Roles, columns_to_leave_out, infer_task, suggest_roles
from evinam_core.errors import InputError

rng = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("customerID", rng.choice(10**6, 100, replace=False), roles.IDENTIFIER),
        ("Column 1", np.arange(100), roles.IDENTIFIER),
        ("anything", rng.permutation(1000), roles.IDENTIFIER),
        ("person", [f"Person {n}" for n in range(100)], roles.IDENTIFIER),
        ("remark", [f"It was a fine day, number {n % 70}" for n in range(100)], roles.FREE_TEXT),
        ("site", ["A"] * 100, roles.CONSTANT),
        ("blank", [np.nan] * 100, roles.EMPTY),
        ("ticked", ["x", None] * 50, None),
        ("price", rng.choice(10**6, 100, replace=False), None),
        ("number of staff", rng.choice(10**6, 100, replace=False), None),
        ("year", np.arange(1900, 2000), None),
        ("dose_mg", np.arange(100), None),
        ("timestamp", 1_700_000_000 + 60 * np.arange(1000), None),
        ("weight", rng.normal(size=100), None),
        ("day", pd.date_range("2020", periods=100), None),
        ("shop_id", [f"S{n}" for n in rng.integers(10_000, size=20_000)], None),
    ],
)
def test_which_columns_are_left_out(name, values, reason):
    assert columns_to_leave_out(pd.DataFrame({name: values})).get(name) == reason


@pytest.mark.parametrize(
    ("name", "values", "task"),
    [
        ("quality", [3, 4, 5, 6], "regression"),
        ("class", [0, 1, 2, 3], "classification"),
        ("died", [0.0, 1.0, np.nan], "classification"),
        ("ok", [True, False], "classification"),
        ("colour", ["a", "b", "c"], "classification"),
    ],
)
def test_task(name, values, task):
    assert infer_task(pd.Series(values, name=name)) == task


def test_the_default_target_is_the_last_predictable_column_or_one_named_so():
    table = pd.DataFrame(rng.normal(size=(30, 3)), columns=["a", "b", "c"]).assign(
        when=pd.date_range("2020", periods=30), who=[f"p{n}" for n in range(30)]
    )
    assert suggest_roles(table) == Roles("c", ("a", "b", "when"), "regression", "who")
    assert suggest_roles(table.rename(columns={"a": "Target"})).target == "Target"
    assert suggest_roles(table, "b").features == ("a", "c", "when")
    with pytest.raises(InputError, match="no column called 'z'"):
        suggest_roles(table, "z")


def test_identifiers_are_found_when_every_row_was_entered_twice():
    people = pd.DataFrame(
        {
            "name": [f"P{n}" for n in range(100)],
            "case no": np.arange(100) * 7,
            "town": [f"T{n % 40}" for n in range(100)],
        }
    )
    twice = pd.concat([people, people], ignore_index=True)
    assert columns_to_leave_out(twice) == dict.fromkeys(["name", "case no"], roles.IDENTIFIER)
    assert not columns_to_leave_out(twice.assign(visit=[1] * 100 + [2] * 100))


def test_an_unnamed_index_is_left_out_in_any_order():
    table = pd.DataFrame({"Column 1": rng.permutation(300)[:100], "age": rng.normal(size=100)})
    assert columns_to_leave_out(table) == {"Column 1": roles.IDENTIFIER}
    assert not columns_to_leave_out(table.rename(columns={"age": "Column 2"}))
    assert not columns_to_leave_out(table.assign(**{"Column 1": np.arange(1900, 2000)}))


@pytest.mark.parametrize(
    ("last", "labels", "target"),
    [
        ("Tenure", ["Freehold", "Leasehold"], "Sale Price"),
        ("Sold", ["Yes", "No"], "Sold"),
        ("Sold", [0, 1], "Sold"),
        ("Loan status", ["paid", "late"], "Loan status"),
    ],
)
def test_a_price_is_the_target_unless_the_last_column_is_an_outcome(last, labels, target):
    table = pd.DataFrame(rng.normal(size=(30, 2)), columns=["Sale Price", "Price/SqFt"])
    assert suggest_roles(table.assign(**{last: labels * 15})).target == target

import numpy as np
import pandas as pd
import pytest

from evinam_core.data.checks.isolated import find_isolated
from evinam_core.data.concerns import Concerns, find_concerns
from evinam_core.data.roles import Roles, infer_task

N = 600
rng = np.random.default_rng(0)
noise, other = rng.normal(size=(2, N))
price = pd.Series(rng.lognormal(5, 0.5, N))
grade = pd.Series(rng.choice(list("abcd"), N))
code = grade.map({"a": 7, "b": 2, "c": 9, "d": 4})
left = pd.Series(rng.random(N) < 0.3)


def concerns(target, **features):
    table = pd.DataFrame({**features, "y": target})
    return find_concerns(table, Roles("y", tuple(features), infer_task(table["y"])))


LEAKS = {
    "copy": (price, price),
    "rescaled and rounded": (price, (price * -0.92).round()),
    "log with blanks": (price, np.log(price).mask(other > 0)),
    "nearly a copy": (price, price + noise),
    "bins": (price, pd.qcut(price, 4, labels=list("zaxb")).astype(str)),
    "threshold": (price, price > 400),
    "missing if dear": (price, pd.Series(noise).mask(price > 200)),
    "any claim": (price * left, left),
    "few scores": (code, code * 10),
    "relabelled": (grade, grade.str.upper()),
    "coded": (grade, code),
    "coarser": (grade, grade.isin(["a", "c"])),
    "finer": (grade, grade + left.astype(str)),
    "a few slips": (grade, grade.mask(np.arange(N) < 4, "a")),
    "class cut from it": (price > 150, price),
    "refund": (left, price * left),
    "missing for a class": (left, price.mask(left)),
    "leaving date": (left, pd.Series(pd.date_range("2020", periods=N)).where(left & (other < 1))),
}
HONEST = {
    "strong line": (price, price + 0.1 * price.std() * noise),
    "strong flag": (10 * left + noise, left),
    "strong label": (10 * code + noise, grade),
    "strong for a class": (left, 3.5 * left + noise),
    "mostly right": (left, left ^ (other > 1.6)),
    "often missing": (left, price.mask(left & (other > 0) | (noise > 1))),
    "nearly unique labels": (left, pd.Series(np.arange(N) % (N - 8)).astype(str)),
    "rare class and rare flag": (pd.Series(np.arange(N) < 2), np.arange(N) == 9),
}


@pytest.mark.parametrize("case", LEAKS)
def test_a_giveaway_is_found(case):
    target, leak = LEAKS[case]
    assert [found.column for found in concerns(target, a=other, b=leak).giveaways] == ["b"]


@pytest.mark.parametrize("case", HONEST)
def test_an_honest_predictor_is_not_accused(case):
    target, feature = HONEST[case]
    assert not concerns(target, a=other, b=feature).giveaways


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("classes", [False, True])
def test_chance_accuses_nothing_in_a_short_wide_table(copies, classes):
    draws = np.tile(np.random.default_rng(1).normal(size=(24, 201)), (copies, 1))
    features = {f"x{at}": draws[:, at] if at % 2 else draws[:, at] > 0 for at in range(200)}
    assert concerns(draws[:, 200] > 0 if classes else draws[:, 200], **features) == Concerns()


def test_a_large_table_still_shows_a_rare_class_and_a_lone_value():
    rare, age = np.arange(100_000) % 10_000 == 0, np.arange(100_000) % 71 + 18
    age[77_777] = 9999
    found = concerns(rare, age=age, fined=np.where(rare, "yes", "no"))
    assert [each.column for each in found.giveaways] == ["fined"]
    assert [each.rows.tolist() for each in found.isolated] == [[77_777]]


def test_alike_features_come_in_groups():
    size = pd.Series(np.exp(noise))
    related = noise + 0.6 * other
    found = concerns(
        price, size=size, grade=grade, cube=-(size**3).mask(left), related=related, code=code
    )
    assert [group.columns for group in found.alike] == [("size", "cube"), ("grade", "code")]


@pytest.mark.parametrize(("odd", "count"), [(9999, 1), (-99, 3), (999, 200), (4000, 2), (200, 1)])
def test_isolated_values_can_be_made_missing(odd, count):
    table = pd.DataFrame({"age": np.r_[np.arange(N) % 72 + 18, [odd] * count]})
    found = find_isolated(table["age"])
    assert found.rows.tolist() == list(range(N, N + count))
    assert found.as_missing(table)["age"].isna().tolist() == [False] * N + [True] * count
    assert table["age"].notna().all()


def test_an_isolated_date():
    days = pd.Series([*pd.date_range("2020", periods=50), pd.Timestamp("1900")], name="day")
    assert "1900-01-01 in row 51" in find_isolated(days).describe()


@pytest.mark.parametrize("values", [price**4, price * left, left * 99, pd.Series(range(100))])
def test_tails_zeros_and_an_honest_99_are_not_isolated(values):
    assert find_isolated(values) is None

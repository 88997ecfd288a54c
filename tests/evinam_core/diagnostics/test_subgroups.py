import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics

from evinam_core import EviNAMClassifier, EviNAMRegressor
from evinam_core.data.roles import Roles
from evinam_core.data.split import folds
from evinam_core.diagnostics.subgroups import grouping, subgroups
from evinam_core.diagnostics.trial import cross_validate
from evinam_core.plots.subgroups import (
    bias_sentence,
    in_numbers,
    in_words,
    range_sentence,
    subgroups_figure,
)


def clinic(rows=900):
    """The site is no feature. The east has higher outcomes, and the isle has eight rows."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=rows), "w": rng.uniform(0.5, 2, rows)})
    table["site"] = rng.choice(["east", "west", None], rows, p=[0.15, 0.75, 0.1])
    table.loc[:7, "site"] = "isle"
    signal = table["x"] + 2 * (table["site"] == "east")
    table["amount"] = signal + rng.normal(size=rows)
    table["ill"] = np.where(rng.random(rows) < special.expit(signal - 2.5), "ill", "well")
    table["stage"] = pd.qcut(table["amount"], 3, labels=[*"abc"]).astype(str)
    return table


def held_out(table, target, **roles):
    is_number = table[target].dtype == float
    roles = Roles(target, ("x",), "regression" if is_number else "classification", **roles)
    model = EviNAMRegressor() if is_number else EviNAMClassifier()
    return cross_validate(model, table, roles, folds(table, roles))


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("target", ["amount", "ill", "stage"])
def test_each_groups_numbers_are_scikit_learns(target, weights):
    table = clinic()
    tested = held_out(table, target, weights=weights)
    found = subgroups(tested, "site")
    numbers = in_numbers(found).set_index("group")
    assert list(numbers.index) == ["east", "isle", "west", "missing"]
    for site in ("east", "west"):
        rows = tested.predictions[table["site"] == site]
        y, w = rows["actual"], table.loc[rows.index, weights] if weights else None
        chances = rows.filter(like="probability")
        if target == "amount":
            said, happened = rows["prediction"], y
            expected = {
                "mae": metrics.mean_absolute_error(y, said, sample_weight=w),
                "coverage": np.average(y.between(rows["lower_90"], rows["upper_90"]), weights=w),
            }
        elif target == "ill":
            said, happened = rows["probability_ill"], y == "ill"
            expected = {
                "cases": happened.sum(),
                "auroc": metrics.roc_auc_score(happened, said, sample_weight=w),
                "brier": 2 * metrics.brier_score_loss(happened, said, sample_weight=w),
            }
        else:
            said, happened = chances.max(axis=1), y == rows["prediction"]
            expected = {
                "accuracy": metrics.accuracy_score(y, rows["prediction"], sample_weight=w),
                "brier": metrics.brier_score_loss(y, chances, sample_weight=w, labels=[*"abc"]),
            }
        expected |= {"rows": len(y), "predicted": np.average(said, weights=w)}
        expected["observed"] = np.average(happened, weights=w)
        assert numbers.loc[site, list(expected)].to_dict() == pytest.approx(expected)
        if target == "amount" and weights is None:
            gap = stats.ttest_rel(happened, said).confidence_interval()
            assert numbers.loc[site, ["gap_low", "gap_high"]].tolist() == pytest.approx(list(gap))
    if target != "stage":
        assert "too low for east" in bias_sentence(found)
    if target == "amount":
        assert range_sentence(found).endswith("for east.")
    assert bias_sentence(found).count("too few rows or cases to tell for isle") == 1
    assert set(in_words(found).iloc[1].filter(like="(")) == {"too few to tell"}
    assert 1 not in subgroups_figure(found).data[0].y


@pytest.mark.parametrize("target", ["amount", "ill", "claims"])
def test_columns_of_noise_seldom_show_a_bias(target):
    rng, table = np.random.default_rng(1), clinic()
    table["claims"] = (table["ill"] == "ill") * rng.lognormal(0, 1, len(table))
    noise = pd.DataFrame(rng.integers(0, 6, (len(table), 40))).add_prefix("noise ")
    tested = held_out(table.join(noise), target)
    alarms = ["beyond chance" in bias_sentence(subgroups(tested, name)) for name in noise]
    assert sum(alarms) <= 5


def test_cases_of_a_target_that_is_mostly_zero_are_the_other_rows():
    table = clinic()
    table["claims"] = (table["ill"] == "ill") * table["w"]
    cases = in_numbers(subgroups(held_out(table, "claims"), "site")).set_index("group")["cases"]
    expected = (table["claims"] > 0).groupby(table["site"].fillna("missing")).sum()
    assert cases.to_dict() == expected.to_dict()


def test_right_answers_follow_the_threshold():
    table = clinic()
    tested = held_out(table, "ill").at_threshold(0.95)
    rows = tested.predictions[table["site"] == "west"]
    right = metrics.accuracy_score(rows["actual"] == "well", rows["probability_well"] >= 0.95)
    west = subgroups(tested, "site").each[2].scores
    low, high = west.intervals["accuracy"]
    assert west.model["accuracy"] == pytest.approx(right)
    assert low < right < high < 0.8


def test_groups_count_once_unless_they_are_what_is_asked_about():
    table = clinic().assign(ward=np.arange(900) % 8, wing=np.arange(900) % 2)
    tested = held_out(table, "amount", groups="ward")
    assert {each.bias for each in subgroups(tested, "wing").each} == {"too few"}
    assert all("mae" in each.scores.intervals for each in subgroups(tested, "ward").each)


@pytest.mark.parametrize(
    ("cells", "labels", "sizes"),
    [
        ([2, 1, 2, np.inf], ["1", "2", "missing"], [1, 2, 1]),
        ([0] * 80 + [*range(1, 21)], ["0", "1 to 20"], [80, 20]),
        ([True, False, True], ["False", "True"], [1, 2]),
        ([np.nan] * 3, ["missing"], [3]),
        ([None] * 3, ["missing"], [3]),
        ([f"id {n}" for n in range(50)], ["(50 other values)"], [50]),
        (pd.Categorical([*"aba"], [*"cba"], ordered=True), ["b", "a"], [1, 2]),
        (
            [*"abcdefghijklmnopqrst"] * 3 + [*"xyz"] * 2,
            [*"abcdefghijklmnopqrst", "(3 other values)"],
            [3] * 20 + [6],
        ),
        (
            pd.date_range("2024-01-01", periods=25),
            [f"2024-01-{day:02} to 2024-01-{day + 4:02}" for day in range(1, 25, 5)],
            [5] * 5,
        ),
    ],
)
def test_any_column_makes_groups(cells, labels, sizes):
    found = grouping(pd.Series(cells))
    assert (found.labels, np.bincount(found.codes).tolist()) == (labels, sizes)

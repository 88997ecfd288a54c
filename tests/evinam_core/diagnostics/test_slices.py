import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evinam_core.data.columns import Column
from evinam_core.diagnostics import slices
from tests.made_up import mixed_features

X = mixed_features(600)
COLUMNS = [Column.of(cells) for _, cells in X.items()]


def misses(kind, seed, weak=False):
    rng = np.random.default_rng(seed + 1000)
    if kind == "wrong answers":
        return (rng.random(len(X)) < np.where(weak, 0.5, 0.08)) * 1.0
    return np.abs(rng.standard_t(2, len(X))) * np.where(weak, 4, 1)


@pytest.mark.parametrize("kind", ["wrong answers", "heavy tails"])
def test_p_values_are_scipys(kind):
    miss = misses(kind, 0)
    tested = slices.tested_slices(COLUMNS[2:3], X[["city"]], miss)
    assert len(tested) == 3
    for level, log_p in zip(COLUMNS[2].levels, tested["log_p"], strict=True):
        here, elsewhere = miss[X["city"] == level], miss[X["city"] != level]
        if kind == "wrong answers":
            table = [[part.sum(), (1 - part).sum()] for part in (here, elsewhere)]
            expected = stats.fisher_exact(table, "greater")
        else:
            expected = stats.mannwhitneyu(here, elsewhere, False, "greater")
        assert np.exp(log_p) == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("kind", ["wrong answers", "heavy tails"])
def test_misses_that_fall_at_random_seldom_make_a_slice(kind):
    alarms = [not slices.weak_slices(COLUMNS, X, misses(kind, seed)).empty for seed in range(60)]
    assert np.mean(alarms) <= 0.05


@pytest.mark.parametrize("kind", ["wrong answers", "heavy tails"])
@pytest.mark.parametrize(
    ("feature", "weak", "words"),
    [
        ("city", X["city"] == "Oslo", "Oslo"),
        ("size", X["size"].isna(), "missing"),
        ("sold", X["sold"] <= X["sold"].quantile(0.2), "2020-01-0"),
    ],
)
def test_a_planted_slice_is_found_once(kind, feature, weak, words):
    miss = misses(kind, 0, weak)
    (found,) = slices.weak_slices(COLUMNS, X, miss).itertuples()
    assert (found.feature, found.rows) == (feature, weak.sum())
    assert found.values.startswith(words)
    assert (found.miss, found.elsewhere) == pytest.approx((miss[weak].mean(), miss[~weak].mean()))


def test_new_levels_are_a_slice_and_a_twin_feature_is_not_listed_again():
    new = np.arange(100) < 20
    table = pd.DataFrame({"a": np.where(new, "new", "old"), "b": np.where(new, "new", "old")})
    columns = [Column(name, "category", ("old",)) for name in table]
    found = slices.weak_slices(columns, table, new * 1.0)
    assert found["values"].tolist() == ["a value new to the model"]


@pytest.mark.parametrize("rows", [2, 600])
def test_no_misses_and_empty_columns_give_no_slices(rows):
    assert slices.weak_slices(COLUMNS, X[:rows].assign(wave=np.nan), np.zeros(rows)).empty

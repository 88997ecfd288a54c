"""Copies count in every mean and add no evidence; small whole weights count cases."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError, load
from evinam_core.baselines import METHODS
from evinam_core.data.copies import copy_groups
from evinam_core.data.roles import Roles
from evinam_core.data.split import hold_out
from evinam_core.data.weights import read_weighting
from evinam_core.diagnostics.trial import fit_and_score
from evinam_core.metrics import coverage, effective_rows
from tests import made_up

PEOPLE = Roles("saved", ("sex", "deck"), "classification", weights="people")


def line(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-2, 2, (n_rows, 2)), columns=["a", "b"])
    return X, X["a"] + rng.normal(size=n_rows)


def assert_same(first, second, X):
    found = (model.predict_uncertainty(X) for model in (first, second))
    pd.testing.assert_frame_equal(*found, check_exact=True)


def test_copies_count_in_the_mean_the_class_rates_and_the_counts():
    X, y = line(400)
    rows = np.repeat(np.arange(400), np.where(y > X["a"], 3, 1))
    X, y = X.iloc[rows], y.iloc[rows]
    model = EviNAMRegressor(interactions=[("a", "b")]).fit(X, y)
    assert model.n_copies_ == len(X) - 400 == load(io.BytesIO(model.to_bytes())).n_copies_
    assert y.mean() > 0.3 and model.predict(X).mean() == pytest.approx(y.mean(), abs=0.06)
    for term in ("a", "a × b"):
        assert model.shape(term)["count"].sum() == pytest.approx(len(X))
    assert EviNAMClassifier().fit(X, y > 0).explain(X[:1]).base == pytest.approx((y > 0).mean())


def test_orders_of_popular_products_all_count():
    rng, popularity = np.random.default_rng(0), 1 / np.arange(1, 301)
    prices = rng.choice(rng.lognormal(3, 1, 300).round(2), 20_000, p=popularity / popularity.sum())
    X = pd.DataFrame({"price": prices, "n": rng.geometric(0.8, 20_000)})
    model = EviNAMRegressor().fit(X, y := (X["price"] * X["n"]).round(2))
    assert model.shape("n")["count"].sum() == pytest.approx(20_000)
    assert model.predict(X).sum() == pytest.approx(y.sum(), rel=0.02)


def test_intervals_stay_honest_when_rows_are_copied_unevenly():
    (new, truth), held = line(2000, seed=99), []
    for seed in range(6):
        X, y = line(300, seed)
        rows = np.repeat(np.arange(300), np.random.default_rng(seed).geometric(0.3, 300))
        model = EviNAMRegressor().fit(X.iloc[rows], y.iloc[rows])
        found = model.predict_uncertainty(new)
        in_band = (found["prediction"] - new["a"]).abs() < 1.645 * found["epistemic"]
        held.append([coverage(truth, model.predict_interval(new)), in_band.mean()])
    intervals, bands = np.mean(held, axis=0)
    assert intervals == pytest.approx(0.9, abs=0.03) and bands > 0.8


def test_a_table_with_copies_entered_twice_gives_the_same_model():
    X, y = line(200)
    rows = np.r_[:200, :50]
    once, twice = (EviNAMRegressor().fit(X.iloc[at], y.iloc[at]) for at in (rows, [*rows, *rows]))
    assert_same(once, twice, X)
    pd.testing.assert_frame_equal(once.column_shifts(X + 0.2), twice.column_shifts(X + 0.2))


def test_a_dominant_row_leaves_the_table_its_worth():
    table = pd.concat(line(3000), axis=1).iloc[np.r_[:3000, [0] * 2000, [1] * 1500]]
    assert effective_rows(np.bincount(copy_groups(table))) > 1000


def test_rows_with_distinct_ids_or_groups_are_never_copies():
    X, y = (pd.concat([part] * 2, ignore_index=True) for part in line(100))
    ids = [f"order {number}" for number in range(200)]
    found = [
        EviNAMRegressor().fit(table, y, **options).n_copies_
        for table, options in [
            (X, {}),
            (X, {"ids": ids[:100] * 2}),
            (X, {"ids": ids[:130] + [None] * 70}),
            (X, {"groups": np.arange(200) // 10}),
            (X.rename_axis("order"), {}),
        ]
    ]
    assert found == [100, 100, 0, 0, 0]
    with pytest.raises(InputError, match="ids has the shape"):
        EviNAMRegressor().fit(X, y, ids="order")


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("estimator", [EviNAMRegressor, EviNAMClassifier])
def test_counts_give_the_model_of_the_repeated_rows(estimator, coarse):
    X, y = (part.round(0 if coarse else 9) for part in line(150))
    y = y > 0 if estimator is EviNAMClassifier else y
    counts = np.random.default_rng(0).integers(0, 6, 150)
    counted, cases = estimator().fit(X, y, counts), X.index.repeat(counts)[::-1]
    assert counted.weighting_ == "counts"
    assert_same(counted, estimator().fit(X.loc[cases], y.loc[cases]), X)


def test_a_two_by_two_table_has_the_binomial_error_unless_read_as_relative():
    X, y = pd.DataFrame({"drug": ["a", "a", "b", "b"]}), [0.0, -1.0, 0.0, -1.0]
    model = EviNAMClassifier().fit(X, y, [300, 200, 200, 300])
    assert model.predict_proba(X)[[0, 2], 1] == pytest.approx([0.6, 0.4], abs=0.01)
    woolf = np.sqrt(2 / 300 + 2 / 200)
    assert 2 * model.shape("drug")["epistemic"][0] == pytest.approx(woolf, rel=0.1)
    with pytest.raises(InputError, match="Too few rows"):
        EviNAMClassifier(weighting="relative").fit(X, y, [300, 200, 200, 300])


@pytest.mark.parametrize(
    ("least", "most", "coarse", "reading"),
    [
        (1, 9, False, "counts"),
        (1, 9, True, "counts"),
        (200, 600, False, "relative"),
        (200, 600, True, "relative"),
        (1000, 9000, True, "relative"),
    ],
)
def test_survey_weights_are_not_taken_for_counts(least, most, coarse, reading):
    table = pd.concat(line(2000), axis=1).round(0 if coarse else 9)
    weights = np.random.default_rng(0).integers(least, most, 2000)
    assert read_weighting(weights, table) == reading
    assert read_weighting(weights + 0.5, table) == "relative"


def test_counts_can_be_asked_for_if_they_are_whole_and_not_too_many():
    table = made_up.frequency_table()
    X, y, people = table[["sex", "deck"]], table["saved"], 20 * table["people"]
    assert EviNAMClassifier().fit(X, y, people).weighting_ == "relative"
    model = EviNAMClassifier(weighting="counts").fit(X, y, people)
    assert model.shape("sex")["count"].sum() == people.sum()
    assert load(io.BytesIO(model.to_bytes())).weighting_ == "counts"
    for weights, message in ((people + 0.5, "80.5 is not a whole"), (people * 1e6, "the limit")):
        with pytest.raises(InputError, match=message):
            model.fit(X, y, weights)


@pytest.mark.parametrize("method", ["evinam", "boosted"])
def test_a_frequency_table_is_tested_on_a_fifth_of_its_cases(method):
    table, make = made_up.frequency_table(), METHODS[method].make
    cases = table.loc[table.index.repeat(table["people"])]
    counted, listed = (
        fit_and_score(make("classification"), rows, roles, hold_out(rows, roles))[0]
        for rows, roles in ((table, PEOPLE), (cases, replace(PEOPLE, weights=None)))
    )
    assert counted.held_out_.rows == round(len(cases) / 5)
    assert counted.held_out_.model == listed.held_out_.model
    assert (counted.weighting_, listed.weighting_) == ("counts", None)

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError
from evinam_core.baselines import METHODS


def two_sources(n=2000):
    """The same rows, with a slope of 2 in one half and of −2 in the other."""
    rng = np.random.default_rng(0)
    X, trusted = pd.DataFrame({"x": rng.uniform(-1, 1, n)}), np.arange(n) % 2 == 0
    return X, np.where(trusted, 2, -2) * X["x"] + rng.normal(0, 0.3, n), trusted


@pytest.mark.parametrize("name", ["evinam", "learned", "namlss", "bnn", "boosted"])
def test_weights_reach_the_loss_and_the_intervals(name):
    X, y, trusted = two_sources()
    weights = np.where(trusted, 1, 1e-4)
    model = METHODS[name].make("regression").fit(X, y, weights)
    assert np.abs(model.predict(X) - 2 * X["x"]).mean() < 0.1
    assert np.diff(model.predict_interval(X)).mean() == pytest.approx(2 * 1.645 * 0.3, rel=0.2)
    classifier = METHODS[name].make("classification").fit(X, y > 0, weights)
    assert classifier.score(X[trusted], y[trusted] > 0) > 0.88


def test_only_the_weights_proportions_matter_and_zero_drops_a_row():
    X, y, trusted = two_sources(400)
    weights = np.random.default_rng(1).uniform(0.2, 5, len(X))

    def answers(*data):
        return EviNAMRegressor().fit(*data).predict_uncertainty(X)

    pd.testing.assert_frame_equal(answers(X, y, weights), answers(X, y, weights * 2**20))
    pd.testing.assert_frame_equal(answers(X, y, 7.0 * trusted), answers(X[trusted], y[trusted]))


def test_weights_reach_the_centring_and_the_evidence_but_not_the_domain():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"side": ["left", "right"] * 500, "x": rng.normal(size=1000)})
    right = (X["side"] == "right").to_numpy()
    y, weights = 3 * right + X["x"] + rng.normal(size=1000), np.where(right, 9.0, 1.0)
    model = EviNAMRegressor(weighting="relative").fit(X, y, weights)
    why = model.explain(X)
    np.testing.assert_allclose(weights @ why.contributions, 0, atol=1e-7)
    assert why.base == pytest.approx(np.average(y, weights=weights), abs=0.03)
    light, heavy = model.predict_uncertainty(X[:2].assign(x=0))["epistemic"]
    assert light > 1.5 * heavy
    assert not model.column_shifts(X)["shifted"].any()
    classifier = EviNAMClassifier().fit(X, y > 1.5, weights)
    assert classifier.explain(X).base == pytest.approx(np.average(y > 1.5, weights=weights))


def patients(seed, n_groups=60, visits=20):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(n_groups), visits)
    X = pd.DataFrame({"age": rng.uniform(-1, 1, n_groups)[groups]})
    X["age"] += rng.normal(0, 0.02, len(X))
    X["dose"] = rng.uniform(-1, 1, len(X))
    own = rng.normal(size=n_groups)[groups]
    return X, 2 * X["age"] + X["dose"] + own + rng.normal(0, 0.3, len(X)), groups


def test_bands_allow_for_groups():
    held = {"apart": [], "grouped": []}
    for seed in range(6):
        X, y, groups = patients(seed)
        for name, given in (("apart", None), ("grouped", groups)):
            shape = EviNAMRegressor().fit(X, y, groups=given).shape("age")
            error = shape["contribution"] - 2 * (shape["value"] - X["age"].mean())
            held[name].append(np.mean(error.abs() < 1.645 * shape["epistemic"]))
    assert np.mean(held["apart"]) < 0.6 < 0.8 < np.mean(held["grouped"])


def test_intervals_are_those_for_a_new_group():
    new, truth, _ = patients(99, n_groups=2000, visits=1)
    held = []
    for seed in range(6):
        X, y, groups = patients(seed, n_groups=40)
        low, high = EviNAMRegressor().fit(X, y, groups=groups).predict_interval(new).T
        held.append(np.mean((low < truth) & (truth < high)))
    assert 0.84 < np.mean(held) < 0.95 and max(held) < 0.99


@pytest.mark.parametrize("kind", ["number", "count", "amount"])
def test_intervals_hold_with_few_groups_that_many_features_describe(kind):
    def draw(rng, n_groups, size):
        groups = np.repeat(np.arange(n_groups), size)
        X = pd.DataFrame(rng.normal(size=(n_groups, 8))[groups]).assign(
            x=rng.normal(size=len(groups))
        )
        X.columns = X.columns.astype(str)
        noise = (rng.normal(size=n_groups)[groups] + rng.normal(size=len(X))) / 2**0.5
        y = 0.6 * X.iloc[:, ::2].sum(axis=1) + noise
        if kind == "count":
            y = rng.poisson(np.exp(1.5 + 0.7 * y))
        elif kind == "amount":
            y = np.exp(0.6 * y) * (rng.random(len(X)) > 0.1)
        return X, y, groups

    held = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        (X, y, groups), (new, truth, _) = draw(rng, 20, 20), draw(rng, 1000, 1)
        model = EviNAMRegressor(link="identity" if kind == "number" else "log", random_state=seed)
        low, high = model.fit(X, y, groups=groups).predict_interval(new).T
        held.append(np.mean((low <= truth) & (truth <= high)))
    assert 0.87 <= np.mean(held) <= 0.93


@pytest.mark.parametrize("seed", range(4))
def test_boosted_trees_train_when_one_group_holds_a_whole_class(seed):
    groups = np.repeat(np.arange(5), 20)
    X = pd.DataFrame({"x": groups + np.random.default_rng(0).random(100)})
    model = METHODS["boosted"].make("classification", random_state=seed)
    assert model.fit(X, groups, groups=groups).score(X, groups) > 0.8


def test_a_group_level_effect_has_the_cluster_robust_error():
    X, y, groups = patients(0, n_groups=200, visits=8)
    X = pd.DataFrame({"treated": groups % 2 == 0})
    y = y + 3 * X["treated"]
    reference = sm.OLS(y, sm.add_constant(X.astype(float)))
    error = reference.fit(cov_type="cluster", cov_kwds={"groups": groups}).bse["treated"]
    shape = EviNAMRegressor().fit(X, y, groups=groups).shape("treated")
    assert 2 * shape["epistemic"][0] == pytest.approx(error, rel=0.15)
    apart, grouped = (
        EviNAMClassifier().fit(X, y > 1.5, groups=given).shape("treated")["epistemic"][0]
        for given in (None, groups)
    )
    assert grouped > 1.7 * apart


def test_groups_are_not_mistaken_for_a_pair():
    X, y, groups = patients(0)
    X["height"] = np.random.default_rng(1).normal(size=60)[groups]
    model = EviNAMRegressor(interactions=3).fit(X, y, groups=groups)
    assert not model.pairs_ and model.rank_pairs(X, y, groups=groups).empty
    assert not model.rank_pairs(X, y).empty
    y += 4 * X["age"] * X["dose"]
    found = EviNAMRegressor(interactions=3).fit(X, y, groups=groups).pairs_
    assert list(found) == ["age × dose"]


def test_groups_that_mean_nothing_change_little():
    X, y, _ = patients(0, n_groups=1500, visits=1)
    settings = {"interactions": [("age", "dose")], "monotone": None}
    apart, grouped = (
        EviNAMRegressor(**settings).fit(X, y, groups=given).predict_uncertainty(X)["epistemic"]
        for given in (None, [None, *np.arange(1499) % 200])
    )
    assert grouped.mean() == pytest.approx(apart.mean(), rel=0.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": [-1, np.nan, *[1] * 18]}, "infinite in 1, and negative in 1 of"),
        ({"sample_weight": ["heavy"] * 20}, "must hold numbers"),
        ({"sample_weight": [1e4, *[1] * 19]}, "the equivalent of 1.0 rows"),
        ({"sample_weight": [0] * 20}, "all zero"),
        ({"sample_weight": [1] * 19}, r"shape \(19,\), for 20 rows"),
        ({"groups": ["a"] * 20}, "All rows are in one group"),
        ({"groups": "patient"}, r"shape \(\), for 20 rows"),
    ],
)
def test_bad_weights_and_groups_are_named(options, message):
    with pytest.raises(InputError, match=message):
        EviNAMRegressor().fit(*two_sources(20)[:2], **options)

import numpy as np
import pandas as pd
import pytest
from scipy import special
from scipy.interpolate import RegularGridInterpolator

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError, load

PAIRS = {frozenset("ab"), frozenset(["c", "shop"])}


def table(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (n, 4)), columns=list("abcd"))
    X["b"] = (X["b"] + 0.6 * X["a"]) / 1.6
    X["shop"] = rng.choice(["north", "south", None], n)
    slope = X["shop"].map({"north": 1.5, "south": -1.5}).fillna(0)
    return X, (np.sin(3 * X["a"]) + 4 * X["a"] * X["b"] + slope * X["c"]).to_numpy(), rng


@pytest.fixture(scope="module")
def regression():
    X, mean, rng = table(3000, 0)
    y = mean + rng.normal(0, 0.3, len(X))
    return EviNAMRegressor(interactions=10).fit(X, y), X, y


@pytest.fixture(scope="module")
def classification():
    X, mean, rng = table(4000, 0)
    y = np.digitize(2 * mean + rng.logistic(size=len(X)), [-1, 2])
    return EviNAMClassifier(interactions=2).fit(X, y), X, y


def test_the_true_pairs_are_found_and_no_others(regression, classification):
    for model, _, _ in (regression, classification):
        assert set(map(frozenset, model.pairs_.values())) == PAIRS
    new, mean, rng = table(2000, 1)
    model = regression[0]
    assert np.abs(model.predict(new) - mean).mean() < 0.06
    low, high = model.predict_interval(new).T
    y = mean + rng.normal(0, 0.3, len(new))
    assert 0.87 < np.mean((low < y) & (y < high)) < 0.93
    doubt = model.predict_uncertainty(new)["epistemic"]
    assert np.mean(np.abs(model.predict(new) - mean) < 1.645 * doubt) > 0.8


def test_pairs_improve_class_probabilities(classification):
    model, X, y = classification
    new, mean, _ = table(2000, 1)
    truth = special.expit(2 * mean - 2)
    errors = [
        np.abs(each.predict_proba(new)[:, 2] - truth).mean()
        for each in (model, EviNAMClassifier().fit(X, y))
    ]
    assert errors[0] < errors[1] / 3


@pytest.mark.parametrize("seed", range(3))
def test_additive_data_get_no_pairs(seed):
    X, _, rng = table(1500, seed)
    y = np.sin(3 * X["a"]) + X["b"] ** 2 + rng.standard_t(3, len(X)) * (0.2 + X["c"] ** 2)
    model = EviNAMRegressor(interactions=10).fit(X, y)
    assert not model.pairs_
    np.testing.assert_array_equal(model.predict(X), EviNAMRegressor().fit(X, y).predict(X))
    assert model.rank_pairs(X, y).empty
    assert model.rank_pairs(pd.concat([X] * 3), pd.concat([y] * 3)).empty


def test_a_pair_holds_nothing_that_a_single_shape_could(regression):
    model, X, _ = regression
    parts = model.explain(X).contributions
    for label, features in model.pairs_.items():
        columns = [
            pd.get_dummies(X[name], dummy_na=True) if name == "shop" else np.vander(X[name], 3)
            for name in features
        ]
        singles = np.column_stack(columns).astype(float)
        held = singles @ np.linalg.lstsq(singles, parts[label])[0]
        assert held.std() < 0.02 * parts[label].std()
        assert abs(parts[label].mean()) < 1e-9


def test_sums_stay_exact(regression, classification):
    new = table(50, 2)[0]
    new.loc[0, "a"], new.loc[1, "b"], new.loc[2, "shop"] = 9, np.nan, "west"
    for model, expected in (
        (regression[0], regression[0].predict(new)),
        (classification[0], classification[0].predict_proba(new)[:, 0]),
    ):
        why, doubts = model.explain(new), model.predict_uncertainty(new)
        assert list(why.contributions) == [*new, *model.pairs_] and why.pairs == model.pairs_
        np.testing.assert_allclose(why.base + why.contributions.sum(axis=1), expected, atol=1e-9)
        power = 1 if hasattr(model, "classes_") else 2
        np.testing.assert_allclose(why.epistemic.total, doubts["epistemic"] ** power)
        np.testing.assert_allclose(why.aleatoric.total, doubts["aleatoric"] ** power)
        assert model.check_domain(new)["flagged"][:3].all()
    unseen = regression[0].explain(new[2:3])
    assert unseen.contributions["c × shop"].item() == 0
    assert unseen.epistemic.terms["c × shop"].item() > 0.1


def test_a_surface_is_what_the_rows_read(regression):
    model, X, _ = regression
    surface = model.surface(("b", "a"))
    between = RegularGridInterpolator((surface.first, surface.second), surface.contribution)
    np.testing.assert_allclose(
        between(X[["a", "b"]]), model.explain(X).contributions[surface.label], atol=1e-9
    )
    assert surface.count.sum() == pytest.approx(len(X))
    empty = surface.count < 0.5
    assert surface.epistemic[empty].mean() > 2 * surface.epistemic[surface.count > 10].mean()
    levels = model.shape("c × shop")["second"].drop_duplicates()
    assert levels[:2].tolist() == ["north", "south"] and pd.isna(levels.iloc[2])
    own = model.explain(X).contributions[surface.label].abs().mean()
    assert model.importance()[surface.label] == pytest.approx(own, rel=0.1)


def test_a_plain_model_foresees_the_gain(regression):
    model, X, y = regression
    plain = EviNAMRegressor().fit(X, y)
    ranked = plain.rank_pairs(X, y)
    assert set(map(frozenset, ranked[["first", "second"]][:2].to_numpy())) == PAIRS
    gained = 1 - np.var(y - model.predict(X)) / np.var(y - plain.predict(X))
    assert ranked["gain"].sum() == pytest.approx(gained, abs=0.1)


def test_labels_of_another_kind_are_refused(classification):
    model, X, y = classification
    with pytest.raises(InputError, match="none of the model's classes"):
        model.rank_pairs(X, y.astype(str))


def test_pairs_survive_saving(regression, tmp_path):
    model, X, _ = regression
    model.save(tmp_path / "pairs.evinam")
    loaded = load(tmp_path / "pairs.evinam")
    pd.testing.assert_frame_equal(loaded.predict_uncertainty(X), model.predict_uncertainty(X))
    pd.testing.assert_frame_equal(loaded.shape("a × b"), model.shape("a × b"))


def test_units_and_column_order_do_not_matter(regression):
    model, X, y = regression
    other = X.iloc[:, ::-1].assign(a=X["a"] * 1e6 + 5)
    again = EviNAMRegressor(interactions=10).fit(other, y * 1e-9)
    np.testing.assert_allclose(again.predict(other) * 1e9, model.predict(X), atol=0.01)


def test_awkward_columns_can_be_paired():
    rng = np.random.default_rng(0)
    n = 600
    X = pd.DataFrame(
        {
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
            "code": rng.integers(0, 200, n).astype(str),
            "flag": np.where(rng.random(n) < 0.5, 1.0, np.nan),
            "wild": np.append(rng.normal(size=n - 1), 1e9),
            "few": rng.integers(0, 2, n),
        }
    )
    pairs = [(a, b) for place, a in enumerate(X) for b in X.columns[place + 1 :]]
    model = EviNAMRegressor(interactions=pairs).fit(X, rng.normal(size=n))
    assert list(model.pairs_.values()) == pairs and model.predict(X).std() < 0.3
    for pair in pairs:
        assert np.isfinite(model.shape(pair)[["contribution", "epistemic"]]).all(axis=None)
    assert model.surface(("day", "code")).second.iloc[-1] == "(other levels)"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"interactions": -1}, "must be a count or like"),
        ({"interactions": ("a", "b")}, "must be a count or like"),
        ({"interactions": 51}, "the limit is 50"),
        ({"interactions": [("a", "z")]}, "names 'z', which is not a feature"),
        ({"interactions": [("a", "a")]}, "not 'a' twice"),
        ({"interactions": [("a", "b")], "monotone": {"a": 1}}, "'a' is monotone"),
        ({"interactions": 2, "evidence": "learned"}, "Use counted evidence"),
    ],
)
def test_bad_settings_are_named(settings, message, regression):
    with pytest.raises(InputError, match=message):
        EviNAMRegressor(**settings).fit(*regression[1:])


@pytest.mark.parametrize("estimator", [EviNAMClassifier, EviNAMRegressor])
def test_rare_events_in_an_additive_table_suggest_no_pair(estimator):
    suggested = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(640, 6)))
        y = rng.poisson(np.exp(X[0] - 3.6))
        y = y if estimator is EviNAMRegressor else y > 0
        suggested += len(estimator().fit(X, y).rank_pairs(X, y)) > 0
    assert suggested <= 2

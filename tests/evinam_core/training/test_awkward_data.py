"""Tables that trip a model up: copies, few rows, odd targets and odd columns."""

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError
from evinam_core.metrics import coverage, r_squared, rmse
from tests import made_up

FRESH = made_up.regression(2000, seed=77)


def error(model, X=FRESH[0]):
    return rmse(made_up.true_mean(FRESH[0]), model.predict(X))


@pytest.mark.parametrize("times", [2, 5])
@pytest.mark.parametrize("n_classes", [0, 3])
def test_a_table_entered_several_times_gives_the_same_model(times, n_classes):
    X, y = made_up.classification(300, n_classes) if n_classes else made_up.regression(300)
    X, estimator = X.assign(name=X.index), EviNAMClassifier if n_classes else EviNAMRegressor
    once, often = (estimator().fit(pd.concat([X] * k), pd.concat([y] * k)) for k in (1, times))
    pd.testing.assert_frame_equal(often.predict_uncertainty(X), once.predict_uncertainty(X))


def test_a_coarse_table_entered_twice_has_the_evidence_of_one():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 4, (600, 3)))
    y = pd.Series(rng.poisson(1 + X[0]))
    once, twice = (EviNAMRegressor().fit(pd.concat([X] * k), pd.concat([y] * k)) for k in (1, 2))
    pd.testing.assert_frame_equal(twice.predict_uncertainty(X), once.predict_uncertainty(X))
    assert (once.n_copies_, twice.n_copies_, twice.shape(0)["count"].sum()) == (0, 600, 1200)


@pytest.mark.parametrize("levels", [2, 6])
def test_rows_that_are_equal_by_chance_all_count(levels):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, levels, (5000, 5)))
    claims = rng.lognormal(size=5000) * (rng.random(5000) < 0.1)
    assert EviNAMRegressor().fit(X, claims).shape(0)["count"].sum() == 5000
    assert EviNAMClassifier().fit(X.astype(str), claims > 0).shape(0)["count"].sum() == 5000


def test_patients_with_the_same_scores_all_count():
    rng = np.random.default_rng(0)
    ill = rng.random(700) < 0.4
    healthy = 1 + (rng.random((700, 9)) < 0.15)
    X = pd.DataFrame(np.where(ill[:, None], rng.integers(1, 11, (700, 9)), healthy))
    assert EviNAMClassifier().fit(X, ill).explain(X[:1]).base == pytest.approx(ill.mean())


@pytest.mark.parametrize("n_rows", [30, 60, 120])
def test_few_rows_still_give_honest_intervals_and_a_useful_fit(n_rows):
    models = [EviNAMRegressor().fit(*made_up.regression(n_rows, seed)) for seed in range(12)]
    assert np.mean([coverage(FRESH[1], m.predict_interval(FRESH[0])) for m in models]) >= 0.85
    assert np.mean([r_squared(FRESH[1], m.predict(FRESH[0])) for m in models]) > 0.55


def skewed(kind, n_rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.uniform(-1, 1, n_rows), "group": rng.choice(list("abc"), n_rows)})
    mean = np.exp(X["x"] + 0.5 * (X["group"] == "a")).to_numpy()
    y = {
        "counts": rng.poisson(0.4 * mean),
        "long tail": mean * rng.lognormal(0, 1.5, n_rows),
        "mostly zero": (rng.random(n_rows) < 0.15 * mean) * rng.gamma(2, 500, n_rows),
        "rare claims": (rng.random(n_rows) < 0.03 * mean) * rng.lognormal(7, 1.3, n_rows),
    }[kind]
    return X, y


@pytest.mark.parametrize("n_rows", [140, 4000])
@pytest.mark.parametrize("kind", ["counts", "long tail", "mostly zero", "rare claims"])
def test_a_skewed_target_adds_up_and_gets_no_negative_bound(kind, n_rows):
    for seed in range(3):
        (X, y), (fresh, truth) = skewed(kind, n_rows, seed), skewed(kind, 2000, 99)
        model = EviNAMRegressor().fit(X, y)
        assert model.predict(X).sum() == pytest.approx(y.sum(), rel=0.15)
        intervals = model.predict_interval(fresh)
        assert intervals.min() >= 0
        assert coverage(truth, intervals) > 0.82


@pytest.mark.parametrize(("scale", "shift"), [(1e12, 0), (1e-9, 0), (1, 1e12), (-3.7, 0)])
def test_the_targets_units_do_not_matter(trained, scale, shift):
    model, X, y = trained(0, "counted")
    other = EviNAMRegressor().fit(X, y * scale + shift)
    np.testing.assert_allclose((other.predict(X) - shift) / scale, model.predict(X), atol=0.03)
    widths = [np.diff(m.predict_interval(X)).mean() for m in (other, model)]
    assert widths[0] / abs(scale) == pytest.approx(widths[1], rel=0.02)


def test_the_columns_units_and_order_do_not_matter(any_model):
    model, X, y = any_model

    def converted(rows):
        changed = rows.assign(
            wave=rows["wave"] * 1e-9,
            size=rows["size"] * 1.8e6 + 32,
            sold=rows["sold"].dt.as_unit("s"),
        )
        return changed.iloc[:, ::-1]

    other = type(model)(evidence=model.evidence).fit(converted(X), y)
    rows = FRESH[0][:200]
    pairs = (model, rows), (other, converted(rows))
    np.testing.assert_allclose(
        *(m.explain(at).contributions[list(X)] for m, at in pairs), atol=2e-3
    )
    np.testing.assert_allclose(
        *(m.predict_uncertainty(at)["epistemic"] for m, at in pairs), rtol=0.01
    )
    np.testing.assert_allclose(*(m.check_domain(at)["p_value"] for m, at in pairs), atol=1e-3)


def test_a_row_scores_the_same_alone_as_in_a_batch(any_model):
    model, X, _ = any_model
    rows = made_up.strange_rows(X)[:12]
    alone = pd.concat([model.predict_uncertainty(rows[i : i + 1]) for i in range(len(rows))])
    pd.testing.assert_frame_equal(alone, model.predict_uncertainty(rows), rtol=1e-10)


@pytest.mark.parametrize("n_rows", [30, 2000])
def test_a_target_without_noise_is_matched(n_rows):
    X = made_up.mixed_features(n_rows).assign(twin=lambda rows: rows["wave"])
    y = 3 * X["wave"] - X["idle"] + X["lift"]
    doubt = EviNAMRegressor().fit(X, y).predict_uncertainty(X)
    assert rmse(y, doubt["prediction"]) < 1e-3
    assert doubt[["aleatoric", "epistemic"]].stack().between(1e-12, 0.01).all()


@pytest.mark.parametrize("share", [0.001, 0.03])
@pytest.mark.parametrize("size", [300, 1e9])
def test_huge_outliers_in_the_target_do_no_harm(share, size):
    X, y = made_up.regression(1500)
    clean = error(EviNAMRegressor().fit(X, y))
    y.iloc[: 1 + int(share * len(y))] = size
    model = EviNAMRegressor().fit(X, y)
    assert error(model) < 1.3 * clean
    assert coverage(FRESH[1], model.predict_interval(FRESH[0])) == pytest.approx(0.91, abs=0.05)


def test_huge_outliers_in_the_features_and_twin_columns_do_no_harm():
    X, y = made_up.regression(1500)
    clean = error(EviNAMRegressor().fit(X, y))
    twins = EviNAMRegressor().fit(X.assign(twin=X["wave"]), y)
    assert error(twins, FRESH[0].assign(twin=FRESH[0]["wave"])) < 1.1 * clean
    X.iloc[:3, 0], X.iloc[3:6, 1] = [1e12, -1e9, 9999], 1e6
    assert error(EviNAMRegressor().fit(X, y)) < 1.3 * clean


@pytest.mark.parametrize("n_features", [90, 300])
def test_more_columns_than_rows(n_features):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1060, n_features))
    y = 3 * X[:, 0] - 2 * X[:, 1] + rng.normal(0, 0.5, len(X))
    model = EviNAMRegressor().fit(X[:60], y[:60])
    assert r_squared(y[60:], model.predict(X[60:])) > 0.8
    assert coverage(y[60:], model.predict_interval(X[60:])) > 0.8
    assert EviNAMClassifier().fit(X[:60], y[:60] > 0).score(X[60:], y[60:] > 0) > 0.75


@pytest.mark.parametrize("column", ["idle", "city"])
def test_being_missing_can_carry_the_signal(column, evidence):
    X, rng = made_up.mixed_features(600), np.random.default_rng(1)
    missing = rng.random(600) < 0.3
    X[column] = X[column].mask(missing)
    assert (
        EviNAMRegressor(evidence=evidence)
        .fit(X, 5 * missing + rng.normal(size=600))
        .score(X, 5 * missing)
        > 0.95
    )
    assert EviNAMClassifier(evidence=evidence).fit(X, missing).score(X, missing) > 0.99


def test_rows_without_a_target_are_counted_and_a_rare_class_is_kept(evidence):
    X, y = made_up.classification(200)
    y.iloc[:2], y.iloc[2:9] = "rare", None
    model = EviNAMClassifier(evidence=evidence).fit(X, y)
    assert model.n_rows_without_target_ == 7
    assert model.classes_.tolist() == ["a", "b", "rare"]


def test_too_many_features_or_classes_are_refused():
    with pytest.raises(InputError, match="2,001 features; the limit"):
        EviNAMRegressor().fit(np.zeros((9, 2001)), range(9))
    with pytest.raises(InputError, match="300 classes; the limit"):
        EviNAMClassifier().fit(np.zeros((300, 1)), range(300))

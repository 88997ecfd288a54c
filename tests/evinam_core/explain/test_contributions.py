import numpy as np
import pytest

from tests import made_up


def test_contributions_add_up_to_the_prediction(any_model):
    model, X, _ = any_model
    rows = made_up.strange_rows(X)
    classes = getattr(model, "classes_", [None])
    expected = model.predict_proba(rows).T if len(classes) > 1 else [model.predict(rows)]
    for target_class, prediction in zip(classes, expected, strict=True):
        why = model.explain(rows, target_class)
        assert list(why.contributions) == list(X)
        assert why.contributions.index.equals(rows.index)
        np.testing.assert_allclose(why.base + why.contributions.sum(axis=1), prediction, atol=1e-12)


def test_shares_add_up_to_both_uncertainties(any_model):
    model, X, _ = any_model
    rows = made_up.strange_rows(X)
    why, doubt = model.explain(rows), model.predict_uncertainty(rows)
    power = 1 if hasattr(model, "classes_") else 2
    for name in ("aleatoric", "epistemic"):
        shares = getattr(why, name)
        total = shares.background + shares.terms.sum(axis=1)
        np.testing.assert_allclose(total, doubt[name] ** power, rtol=1e-9, atol=1e-12)
    assert why.epistemic.terms.iloc[[0, 3]].idxmax(axis=1).tolist() == ["wave", "idle"]


def test_a_regressors_contributions_are_centred_and_are_its_shapes(trained, evidence):
    model, X, y = trained(0, evidence)
    why, wave = model.explain(X), model.shape("wave")
    np.testing.assert_allclose(why.contributions.mean(), 0, atol=1e-9)
    assert why.base == pytest.approx(y.mean(), abs=0.05)
    from_shape = np.interp(X["wave"], wave["value"], wave["contribution"])
    np.testing.assert_allclose(why.contributions["wave"], from_shape, atol=1e-12)
    measured = why.contributions.abs().mean()
    np.testing.assert_allclose(model.importance()[measured.index], measured, atol=0.01)


def test_a_counted_classifier_starts_from_the_class_rate(trained):
    model, X, y = trained(4, "counted")
    assert model.explain(X[:1], "c").base == pytest.approx((y == "c").mean())


def test_a_binary_shape_is_the_change_in_log_odds(trained):
    model, X, _ = trained(2, "counted")
    lift = model.shape("lift", target_class="b").set_index("value")["contribution"]
    without, with_ = (model.predict_proba(X[:1].assign(lift=value))[0] for value in (False, True))
    expected = np.log(with_[1] / with_[0]) - np.log(without[1] / without[0])
    assert lift["True"] - lift["False"] == pytest.approx(expected)


def test_the_noise_is_blamed_on_the_feature_that_drives_it(trained):
    model, X, _ = trained(0, "counted")
    assert model.explain(X).aleatoric.terms.std().idxmax() == "wave"

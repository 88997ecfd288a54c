from types import SimpleNamespace

import numpy as np
import pandas as pd

from evinam_core.diagnostics import outcomes
from evinam_core.diagnostics.hand_off import hand_off_curve, uncertainties_and_errors


def test_hand_off_drops_the_most_uncertain_rows():
    uncertainties, errors = np.random.default_rng(0).random((2, 333))
    curve = hand_off_curve(uncertainties, errors)
    by_uncertainty = errors[np.argsort(uncertainties)]
    expected = [by_uncertainty[: 333 - handed].mean() for handed in curve["rows_handed_off"]]
    np.testing.assert_allclose(curve["error"], expected)
    np.testing.assert_allclose(curve["error_at_random"], errors.mean())


def test_equal_uncertainties_gain_nothing_from_a_sorted_table():
    np.testing.assert_allclose(hand_off_curve(np.ones(50), np.arange(50.0))["error"], 24.5)


def test_a_missing_target_has_no_error_and_a_new_class_is_wrong(monkeypatch):
    monkeypatch.setattr(outcomes, "_BATCH", 2)
    chances = pd.DataFrame([[0.9, 0.1], [0.3, 0.7], [0.4, 0.6], [0.8, 0.2], [0.0, 1.0]])
    model = SimpleNamespace(
        task="classification",
        classes_=np.array(["a", "b"]),
        predict_proba=np.asarray,
        threshold=None,
    )
    found = uncertainties_and_errors(model, chances, pd.Series(["a", "a", None, "new", "b"]))
    np.testing.assert_allclose(found, [[0.1, 0.3, 0.4, 0.2, 0], [0, 1, np.nan, 1, 0]])


def test_a_regressors_errors_are_those_of_the_prediction_beside_its_uncertainty(trained):
    model, X, y = trained(0, "counted")
    X, y = X[:20], y[:20].astype("Float64").mask(np.arange(20) == 3)
    answers = model.predict_uncertainty(X)
    total, errors = uncertainties_and_errors(model, X, y)
    np.testing.assert_allclose(total**2, answers["aleatoric"] ** 2 + answers["epistemic"] ** 2)
    np.testing.assert_allclose(errors, (answers["prediction"] - y.astype(float)).abs())

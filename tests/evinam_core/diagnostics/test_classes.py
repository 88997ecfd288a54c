from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix

from evinam_core.diagnostics import calibration, confusion
from evinam_core.diagnostics.outcomes import outcomes
from evinam_core.plots.confusion import MOST_CLASSES, confusion_figure


def drawn(n_classes, rows=3000, sharpen=1, seed=0):
    """Outcomes of a classifier whose chances are true, unless it sharpens them."""
    rng = np.random.default_rng(seed)
    true = rng.dirichlet(np.full(n_classes, 0.5), rows)
    classes = np.array([f"c{code:03}" for code in range(n_classes)])
    y = pd.Series(classes[(true.cumsum(1)[:, :-1] < rng.random((rows, 1))).sum(1)])
    said = true**sharpen / (true**sharpen).sum(1, keepdims=True)
    model = SimpleNamespace(
        task="classification", classes_=classes, predict_proba=lambda X: said, threshold=None
    )
    return model, y, said, outcomes(model, y.to_frame(), y)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_reliability_is_scikit_learns_calibration_curve(n_classes):
    model, y, said, rows = drawn(n_classes)
    if n_classes == 2:
        happened, chance = y == model.classes_[1], said[:, 1]
    else:
        happened, chance = y == model.classes_[said.argmax(1)], said.max(1)
    observed, promised = calibration_curve(happened, chance, n_bins=10, strategy="quantile")
    curve = calibration.reliability(rows, n_classes)
    np.testing.assert_allclose(curve[["promised", "observed"]], np.c_[promised, observed])
    assert curve["rows"].sum() == len(y)


def test_true_chances_are_seldom_called_miscalibrated_and_overconfident_ones_are():
    def alarms(sharpen):
        tables = (drawn(3, 1000, sharpen, seed)[3] for seed in range(40))
        return sum(
            not calibration.miscalibrated(calibration.reliability(rows, 3)).empty for rows in tables
        )

    assert alarms(1) <= 4
    assert alarms(3) == 40


def test_confusion_is_scikit_learns_and_keeps_a_class_that_training_lacked():
    model, y, said, _ = drawn(4)
    y[:7] = "new"
    rows = outcomes(model, y.to_frame(), y)
    matrix = confusion.confusion(rows, model.classes_)
    labels = [*model.classes_, "new"]
    expected = confusion_matrix(y, model.classes_[said.argmax(1)], labels=labels)
    np.testing.assert_array_equal(matrix, expected[:, :-1])
    mix_ups = confusion.mix_ups(matrix)
    assert mix_ups["rows"].sum() == rows["miss"].sum() == len(y) - np.trace(expected)
    assert mix_ups["rows"].is_monotonic_decreasing


def test_a_hundred_classes_are_cut_down_to_the_most_confused():
    model, _, _, rows = drawn(100)
    matrix = confusion.confusion(rows, model.classes_)
    matrix.loc["c097", "c013"] = 500
    cut = confusion.most_confused(matrix, MOST_CLASSES)
    assert cut.loc["c097", "c013"] == 500
    kept = cut.index[:-1]
    np.testing.assert_array_equal(cut.sum(axis=1)[kept], matrix.sum(axis=1)[kept])
    np.testing.assert_array_equal(cut.sum()[kept], matrix.sum()[kept])
    assert len(confusion_figure(matrix, "y").layout.xaxis.ticktext) == MOST_CLASSES + 1


def test_class_names_stay_text():
    rows = pd.DataFrame({"actual": [0, 1], "predicted": [1, 1]})
    figure = confusion_figure(confusion.confusion(rows, ["<i>a", "%{z}"]), "<i>y")
    assert "<i>" not in str(figure.to_dict())
    assert "%{z}" not in str(figure.to_dict())

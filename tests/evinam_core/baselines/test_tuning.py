from threading import Event

import numpy as np
import pytest

from evinam_core import EviNAMRegressor, InputError, TrainingCancelledError
from evinam_core.baselines import BoostedRegressor, NAMRegressor, tune

x = np.linspace(-3, 3, 200)
X, y = x[:, None], np.sin(2 * x) + np.random.default_rng(0).normal(0, 0.1, 200)


@pytest.mark.parametrize(
    "model",
    [
        NAMRegressor(learning_rate=1e-5, max_steps=60),
        BoostedRegressor(min_samples_leaf=80),
        EviNAMRegressor(evidence="learned", learning_rate=1e-7),
    ],
)
def test_tuning_mends_a_bad_setting(model):
    seen = []
    best = tune(model, X, y, n_trials=3, progress=seen.append)
    assert not hasattr(model, "loss_curve_")
    error = np.abs(best.predict(X) - np.sin(2 * x)).mean()
    assert error < np.abs(model.fit(X, y).predict(X) - np.sin(2 * x)).mean() / 2
    assert seen[0].loss == model.loss_curve_[-1] > seen[-1].loss == best.loss_curve_[-1]
    assert seen[-1].fraction == 1


def test_a_seed_repeats_the_search():
    first, second = (tune(NAMRegressor(max_steps=10), X, y, n_trials=9) for _ in range(2))
    assert first.get_params() == second.get_params() != NAMRegressor(max_steps=10).get_params()


def test_counted_evidence_has_nothing_to_tune():
    with pytest.raises(InputError, match="nothing to tune"):
        tune(EviNAMRegressor(), X, y)


def test_a_search_can_be_cancelled():
    cancel = Event()
    with pytest.raises(TrainingCancelledError):
        tune(NAMRegressor(), X, y, progress=lambda _: cancel.set(), cancel=cancel)

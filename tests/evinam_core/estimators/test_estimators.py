from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from evinam_core import (
    EviNAMClassifier,
    EviNAMRegressor,
    InputError,
    TrainingCancelledError,
    TrainingDivergedError,
)
from tests import made_up


@parametrize_with_checks(
    [
        estimator(evidence=evidence)
        for estimator in (EviNAMRegressor, EviNAMClassifier)
        for evidence in ("counted", "learned")
    ],
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_columns_are_matched_by_name_and_the_index_is_kept(any_model):
    model, X, _ = any_model
    rows = X.iloc[[7, 3, 3]]
    shuffled = rows.iloc[:, ::-1].assign(extra="ignored")
    pd.testing.assert_frame_equal(
        model.predict_uncertainty(shuffled), model.predict_uncertainty(rows)
    )
    assert model.predict_uncertainty(shuffled).index.equals(rows.index)
    with pytest.raises(InputError, match="lacks 'city'"):
        model.predict(rows.drop(columns="city"))


def test_the_nig_parameters_agree_with_the_uncertainties_and_the_interval(trained, evidence):
    model, X, _ = trained(0, evidence)
    rows = made_up.strange_rows(X)
    d = model.predict_uncertainty(rows)
    width = np.sqrt(d["beta"] * (1 + d["nu"]) / (d["alpha"] * d["nu"]))
    assert (d["alpha"] > 1).all()
    np.testing.assert_allclose(d["epistemic"] / d["aleatoric"], d["nu"] ** -0.5)
    if evidence == "learned":
        np.testing.assert_allclose(d["aleatoric"], width)
    else:
        np.testing.assert_allclose(np.hypot(d["aleatoric"], d["epistemic"]), width)
        expected = stats.t.interval(0.8, 2 * d["alpha"], d["gamma"], width)
        np.testing.assert_allclose(model.predict_interval(rows, 0.8).T, expected)


def test_a_seed_repeats_a_fit_while_another_runs(any_model):
    model, X, y = any_model
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: clone(model).fit(X, y).predict_uncertainty(X), range(2))
    pd.testing.assert_frame_equal(first, second, check_exact=True)
    pd.testing.assert_frame_equal(first, model.predict_uncertainty(X), check_exact=True)


def test_progress_rises_to_one(any_model):
    model, X, y = any_model
    points = []
    model = clone(model).fit(X[:400], y[:400], progress=points.append)
    fractions = [point.fraction for point in points]
    assert fractions == sorted(fractions) and fractions[-1] == 1 and len(points) > 3
    assert [point.loss for point in points] == model.loss_curve_
    assert points[-1].loss < points[0].loss


def test_a_cancelled_fit_leaves_the_last_model_in_place(any_model):
    model, X, y = any_model
    model, cancel = clone(model).fit(X[:200], y[:200]), Event()
    before = model.predict_uncertainty(X)
    with pytest.raises(TrainingCancelledError):
        model.fit(X[["wave"]], y, progress=lambda _: cancel.set(), cancel=cancel)
    pd.testing.assert_frame_equal(model.predict_uncertainty(X), before)


@pytest.mark.parametrize("n_classes", [0, 2])
def test_a_diverging_fit_raises(trained, n_classes):
    model, X, y = trained(n_classes, "learned")
    with pytest.raises(TrainingDivergedError, match="diverged"):
        clone(model).set_params(learning_rate=1e30).fit(X, y)


def test_fitting_leaves_the_global_random_state_alone(evidence):
    before = torch.random.get_rng_state()
    with torch.no_grad():
        EviNAMRegressor(evidence=evidence).fit(*made_up.regression(300))
    assert torch.equal(torch.random.get_rng_state(), before)


def test_columns_that_hold_nothing_do_no_harm(any_model):
    model, X, y = any_model
    X = X[:400].assign(one=1.0, empty=np.nan, blank=None, same="x", name=X.index[:400])
    model = clone(model).fit(X, y[:400])
    for name in ("one", "empty", "blank", "same", "name"):
        assert model.importance()[name] == pytest.approx(0, abs=1e-6)
        assert np.isfinite(model.bands(name).frame["contribution"]).all()
    assert np.isfinite(model.predict_uncertainty(X.assign(empty=2.0, blank="a"))["epistemic"]).all()


@pytest.mark.parametrize(
    ("estimator", "y", "message"),
    [
        (EviNAMRegressor(), ["a", "b"] * 5, "'a', which is not a number"),
        (EviNAMRegressor(), [3.0] * 10, "only one value"),
        (EviNAMRegressor(), [1, 2] + [None] * 8, "Too few rows"),
        (EviNAMRegressor(), [1, 2], "10 rows, but the target has 2"),
        (EviNAMClassifier(), ["a"] * 10, "only one class"),
        (EviNAMClassifier(), [0.5, 1.5] * 5, "use regression"),
        (EviNAMRegressor(evidence="guessed"), range(10), "evidence must be"),
        (EviNAMRegressor(device="cuda:99"), range(10), "no such GPU"),
    ],
)
def test_bad_input_is_named(estimator, y, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(pd.DataFrame({"x": range(10)}), list(y))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_cpu(any_model):
    model, X, y = any_model
    cpu, cuda = (clone(model).set_params(device=device).fit(X, y) for device in ("cpu", "cuda"))
    rows = made_up.strange_rows(X)
    # Early stopping can fall on another step when sums round differently.
    np.testing.assert_allclose(
        cuda.explain(rows).contributions, cpu.explain(rows).contributions, atol=0.05
    )
    doubts = [one.predict_uncertainty(rows)[["aleatoric", "epistemic"]] for one in (cuda, cpu)]
    np.testing.assert_allclose(*doubts, rtol=0.2, atol=0.01)
    assert len(cuda.bands("wave").frame) == len(cpu.bands("wave").frame)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_cpu_on_pairs_directions_weights_and_groups():
    X, y = made_up.regression(2000)
    settings = {"interactions": [("wave", "city")], "monotone": {"size": 1}}
    given = {"sample_weight": 1 + np.arange(len(X)) % 3, "groups": np.arange(len(X)) // 10}
    cpu, cuda = (
        EviNAMRegressor(device=device, **settings).fit(X, y, **given).predict_interval(X)
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(cuda, cpu, atol=0.1)

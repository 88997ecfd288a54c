"""Devices, memory, and settings that have no effect."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
import torch

from evinam_core import EviNAMClassifier, EviNAMRegressor, evaluate, load
from evinam_core.errors import (
    DeviceWarning,
    InputError,
    OutOfMemoryError,
    UnusedSettingWarning,
    memory_errors,
)
from evinam_core.model import budgets
from evinam_core.training import devices

RNG = np.random.default_rng(0)
X = pd.DataFrame({"dose": RNG.uniform(0, 3, 120)})
Y = np.exp(X["dose"] + RNG.normal(0, 0.3, 120))


@pytest.fixture
def broken_gpu(monkeypatch):
    """torch sees a GPU, on which a fit fails as it does on a card too old for the build."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    fit, tried = EviNAMRegressor._fit, []

    def fit_or_fail(self, problem):
        tried.append(problem.device.type)
        if problem.device.type == "cuda":
            problem.monitor.report(0.1, 123.0)
            raise RuntimeError("CUDA error: no kernel image is available\nCompile with more.")
        fit(self, problem)

    monkeypatch.setattr(EviNAMRegressor, "_fit", fit_or_fail)
    return tried


def test_a_small_table_does_not_try_the_gpu(broken_gpu):
    model = EviNAMRegressor().fit(X, Y)
    assert (broken_gpu, model.device_, model.device_note_) == (["cpu"], "cpu", "")


def test_a_gpu_that_fails_gives_the_cpus_model_and_a_note(broken_gpu, monkeypatch):
    monkeypatch.setattr(budgets, "CELLS_FOR_GPU", len(X))
    with pytest.warns(DeviceWarning, match=r"CPU was used.*no kernel image is available\.$"):
        model = EviNAMRegressor().fit(X, Y)
    assert (broken_gpu, model.device_) == (["cuda", "cpu"], "cpu")
    assert "no kernel image" in model.device_note_
    plain = EviNAMRegressor(device="cpu").fit(X, Y)
    assert model.predict(X).tolist() == plain.predict(X).tolist()
    assert model.loss_curve_ == plain.loss_curve_


def test_a_large_table_takes_a_gpu_that_works(broken_gpu):
    used = []
    assert devices.run(used.append, "auto", budgets.CELLS_FOR_GPU) == ("cuda", "")
    assert used == [torch.device("cuda")]


def test_bad_input_is_not_blamed_on_the_gpu(broken_gpu):
    def refuse(device):
        raise InputError("No.")

    with pytest.raises(InputError):
        devices.run(refuse, "auto", budgets.CELLS_FOR_GPU)


@pytest.mark.parametrize("allocate", [torch.empty, np.empty])
def test_running_out_of_memory_in_a_fit_gives_our_error(allocate, monkeypatch):
    monkeypatch.setattr(EviNAMRegressor, "_fit", lambda self, problem: allocate(2**55))
    with pytest.raises(OutOfMemoryError, match="This computer ran out of memory"):
        EviNAMRegressor().fit(X, Y)


def test_the_gpus_memory_is_told_apart_and_other_errors_pass():
    with pytest.raises(OutOfMemoryError, match="The GPU"), memory_errors():
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
    with pytest.raises(RuntimeError, match="shapes"), memory_errors():
        raise RuntimeError("shapes differ")


@pytest.mark.parametrize(
    "settings",
    [
        {"regularisation": 0.1},
        {"regulariser": "amini"},
        {"learning_rate": 0.01},
        {"link_at": "sum"},
        {"activation": "exp", "learning_rate": 0.1},
        {"weighting": "counts"},
    ],
)
def test_settings_without_effect_are_warned_of_once(settings):
    with pytest.warns(UnusedSettingWarning) as caught:
        model = EviNAMRegressor(**settings).fit(X, Y)
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert all(f"{name} has no effect" in str(caught[0].message) for name in settings)
    assert model.predict(X).tolist() == EviNAMRegressor().fit(X, Y).predict(X).tolist()


def test_cross_validation_warns_once_too():
    with pytest.warns(UnusedSettingWarning, match="link has no effect for a classifier") as caught:
        evaluate(EviNAMClassifier(link="identity"), X, Y > 5)
    assert len(caught) == 1


def test_settings_in_use_bring_no_warning():
    with warnings.catch_warnings(record=True, action="always") as caught:
        EviNAMRegressor(weighting="relative").fit(X, Y, np.arange(1, 121))
        EviNAMRegressor(evidence="learned", regulariser="amini", activation="exp").fit(X, Y)
    assert not caught


def test_settings_changed_after_a_fit_change_no_answer():
    model = EviNAMRegressor(link="log").fit(X, Y)

    def answers(model):
        nll = model.predictive(X).nll(Y.to_numpy())
        return model.score(X, Y), nll.tolist(), model.link_, model.evidence_

    before = answers(model)
    model.set_params(link="identity", evidence="learned")
    assert answers(model) == before == answers(load(io.BytesIO(model.to_bytes())))

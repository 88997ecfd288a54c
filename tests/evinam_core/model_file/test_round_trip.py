"""A loaded model is the model that was saved."""

import datetime
import io
from dataclasses import fields, is_dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import torch

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError, load
from evinam_core.metrics import Scores
from evinam_core.model_file import archive
from tests import made_up


def reloaded(model):
    return load(io.BytesIO(model.to_bytes()))


def assert_same(one, other):
    assert type(one) is type(other)
    if isinstance(one, pd.DataFrame):
        pd.testing.assert_frame_equal(one, other, check_exact=True)
    elif isinstance(one, pd.Series):
        pd.testing.assert_series_equal(one, other, check_exact=True)
    elif is_dataclass(one):
        for field in fields(one):
            assert_same(getattr(one, field.name), getattr(other, field.name))
    else:
        np.testing.assert_array_equal(one, other, strict=True)


def test_every_method_gives_the_same_bits(any_model, tmp_path):
    model, X, y = any_model
    model.save(tmp_path / "m.evinam")
    again, odd = load(tmp_path / "m.evinam"), made_up.strange_rows(X)
    own = ["predict_proba"] if hasattr(model, "classes_") else ["predict_interval"]
    shared = ["predict", "predict_uncertainty", "explain", "check_domain", "column_shifts"]
    calls = [(name, odd) for name in own + shared] + [("importance",)]
    calls += [("predict_exceedance", odd, 1.0)] * (not hasattr(model, "classes_"))
    for name in X:
        calls += [("shape", name), ("bands", name), ("partial_residuals", odd, y[:40], name)]
    for method, *arguments in calls:
        assert_same(getattr(again, method)(*arguments), getattr(model, method)(*arguments))
    assert vars(again).keys() == vars(model).keys() - {"_kept_rows"}  # No file has the rows.
    for name in vars(again).keys() - {"fitted_", "_domain"}:
        assert_same(getattr(again, name), getattr(model, name))
    assert again.to_bytes() == (tmp_path / "m.evinam").read_bytes()


LABELS = {
    "text": ["a", "ü $"],
    "int": [-3, 2**60 + 1],
    "bool": [False, True],
    "float": [1.0, 2.0],
    "mixed": [1, "a"],
    "interval": [pd.Interval(0, 0.5), pd.Interval(0.5, 1)],
    "timestamp": [pd.Timestamp("2020-01-01"), pd.Timestamp("2021-01-01 10:00")],
    "date": [datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)],
    "decimal": [Decimal("0.1"), Decimal(2)],
}


@pytest.mark.parametrize("kind", LABELS)
def test_classes_keep_their_type(kind):
    X = np.arange(20.0)[:, None]
    model = EviNAMClassifier().fit(X, np.repeat(np.array(LABELS[kind], dtype=object), 10))
    again = reloaded(model)
    assert_same(again.predict(X), model.predict(X))
    assert [*map(type, again.classes_)] == [*map(type, model.classes_)]
    assert not again.by_name_


@pytest.mark.parametrize("names", [[0, 1], [1, "1"], [("a", 1), ("a", 2)], ["../x", 0.5]], ids=str)
def test_column_names_keep_their_type(names):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=names)
    model = EviNAMRegressor().fit(X, X.sum(axis=1))
    again = reloaded(model)
    assert again.fitted_.names == names
    assert_same(again.predict(X.iloc[:, ::-1]), model.predict(X))


@pytest.mark.parametrize("estimator", [EviNAMRegressor, EviNAMClassifier])
def test_awkward_columns_pass_the_checks(estimator, evidence):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "empty": np.nan,
            "constant": 7.0,
            "one label": "a",
            "id": [f"id {i}" for i in range(400)],
            "many": [f"m {i // 2}" for i in range(400)],
            "huge": rng.normal(size=400) * 1e150,
            "wild": np.append(rng.random(399), 9999),
            "ordered": pd.Categorical(rng.choice(["b", "a"], 400), ["b", "c", "a"], ordered=True),
        }
    )
    y = rng.integers(0, 2, 400)
    model = estimator(evidence=evidence).fit(X, y)
    assert_same(reloaded(model).predict_uncertainty(X), model.predict_uncertainty(X))


@pytest.fixture
def small():
    X = pd.DataFrame({"x": np.arange(20.0)})
    return EviNAMRegressor(random_state=np.random.RandomState(0)).fit(X, X["x"] ** 2)


def test_scores_are_carried_even_where_undefined(small):
    assert reloaded(small).held_out_ is None
    scores = dict.fromkeys(["mae", "rmse", "coverage", "width", "nll", "crps"], np.float64(0.1))
    small.held_out_ = Scores(scores | {"r2": np.nan}, scores | {"r2": -np.inf}, 4, 0.9)
    np.testing.assert_equal(vars(reloaded(small).held_out_), vars(small.held_out_))


def test_a_model_set_to_a_gpu_loads_on_the_cpu(small):
    again = reloaded(small.set_params(device=torch.device("cuda:7")))
    assert (again.fitted_.device.type, again.device) == ("cpu", "cuda:7")


def test_the_file_holds_no_rows(trained):
    model, X, y = trained(0, "counted")
    data = model.to_bytes()
    assert not any(value.tobytes() in data for value in y.to_numpy()[:300])
    assert sum(value.tobytes() in data for value in X["wave"].to_numpy()[:300]) < 15
    assert b"row 1" not in data


def test_a_model_that_cannot_be_saved_leaves_the_old_file(small, tmp_path, monkeypatch):
    (path := tmp_path / "m.evinam").write_bytes(b"old")
    with pytest.raises(InputError, match="not been trained"):
        EviNAMRegressor().save(path)
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match=r"not saved.*limit"):
        small.save(path)
    with pytest.raises(InputError, match="cannot hold"):
        small.set_params(regulariser=object()).save(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])

"""Explanations and shapes agree with asking the model itself what if, for every kind of model."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError, load
from tests import made_up
from tests.evinam_core.model_file.write_fixtures import path_of

PAIRS = {"interactions": [("wave", "city"), ("size", "wave")]}
KINDS = {
    "numbers": (0, PAIRS),
    "floored": (0, {"link": "identity"}),
    "counts": (0, {"exposure": "years", **PAIRS}),
    "learned numbers": (0, {"evidence": "learned"}),
    "learned log": (0, {"evidence": "learned", "link": "log"}),
    "two classes": (2, {"monotone": {"idle": 1}}),
    "four classes": (4, PAIRS),
    "learned classes": (3, {"evidence": "learned"}),
}


@cache
def fitted(kind):
    n_classes, settings = KINDS[kind]
    X, y = made_up.classification(1500, n_classes) if n_classes else made_up.regression(1500)
    rng = np.random.default_rng(0)
    X["years"] = rng.uniform(0.5, 2, len(X))
    if kind in ("floored", "learned log", "counts"):
        y = np.exp(y / 2) if kind != "counts" else rng.poisson(X["years"] * np.exp(y / 2))
    return (EviNAMClassifier if n_classes else EviNAMRegressor)(**settings).fit(X, y), X


def answer(model, X):
    return model.predict(X) if model.task == "regression" else model.predict_proba(X)[:, 1]


def explained(model, X, row):
    return model.explain(X, "b" if model.task == "classification" else None, relative_to=row)


@pytest.mark.parametrize("start", [0, 1, 2, 9])
@pytest.mark.parametrize("kind", KINDS)
def test_the_difference_from_a_row_adds_up_and_equal_values_get_exactly_zero(kind, start):
    model, X = fitted(kind)
    rows, rng = made_up.strange_rows(X), np.random.default_rng(start)
    reference = rows.iloc[[start]]
    same = pd.DataFrame(rng.random(rows.shape) < 0.5, rows.index, rows.columns)
    rows = rows.mask(same, reference.iloc[[0] * len(rows)].set_axis(rows.index))
    why = explained(model, rows, reference.iloc[0])
    assert why.base == pytest.approx(answer(model, reference).item())
    np.testing.assert_allclose(
        why.base + why.contributions.sum(axis=1), answer(model, rows), 1e-7, 1e-12
    )
    assert (why.contributions[list(X)].to_numpy()[same] == 0).all()
    if why.factors is not None:
        np.testing.assert_allclose(why.base * why.factors.prod(axis=1), answer(model, rows))


@pytest.mark.parametrize(
    ("name", "values"),
    [("wave", [-2, 0.3, 9, None]), ("city", ["Oslo", "Quito"]), ("years", [0.1, 7])],
)
@pytest.mark.parametrize("kind", KINDS)
def test_a_single_changed_value_gets_the_whole_change(kind, name, values):
    model, X = fitted(kind)
    rows = X.iloc[[5] * len(values)].assign(**{name: values})
    why = explained(model, rows, X.iloc[5].to_dict())
    change = answer(model, rows) - answer(model, X.iloc[[5]])
    np.testing.assert_allclose(why.contributions[name], change, 1e-7, 1e-12)
    assert not why.contributions.drop(columns=name).any(axis=None)


def test_a_reference_is_one_row_in_any_form():
    X = np.random.default_rng(0).normal(size=(60, 2))
    model = EviNAMRegressor().fit(X, X[:, 0])
    for row in (X[3], X[3:4], X[3].tolist(), {"x1": X[3, 1], "x0": X[3, 0]}):
        assert model.explain(X, relative_to=row).base == pytest.approx(model.predict(X)[3])
    with pytest.raises(InputError, match="one row, not 2"):
        model.explain(X, relative_to=X[:2])


@pytest.mark.parametrize("name", ["wave", "size", "city"])
@pytest.mark.parametrize("kind", ["two classes", "four classes", "learned classes"])
def test_a_shapes_chance_is_the_average_what_if(kind, name):
    model, X = fitted(kind)
    shape = model.shape(name, "b")
    shape = shape.iloc[np.linspace(0, len(shape) - 1, 4).astype(int)]
    asked = [answer(model, X.assign(**{name: value})).mean() for value in shape["value"]]
    np.testing.assert_allclose(shape["chance"], asked, atol=0.012)
    band = model.bands(name, "b").frame.dropna(subset="chance_low")
    assert ((band["chance_low"] >= 0) & (band["chance_low"] <= band["chance"] + 1e-12)).all()
    assert ((band["chance"] <= band["chance_high"] + 1e-12) & (band["chance_high"] <= 1)).all()


def test_beyond_the_range_the_chance_fades_as_the_what_if_does():
    model, X = fitted("two classes")
    last = model.bands("wave", "b").frame.iloc[-1]
    assert last["chance"] == pytest.approx(
        answer(model, X.assign(wave=last["value"])).mean(), abs=0.012
    )


def test_a_model_of_format_1_has_no_chance_but_explains_differences():
    model, X = load(path_of("classifier-counted", version=1)), made_up.mixed_features(5)
    assert "chance" not in model.shape("wave")
    assert not model.explain(X, relative_to=X.iloc[0]).contributions.iloc[0].any()

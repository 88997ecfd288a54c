"""The methods that the benchmarks compare, behind one interface. Peers are imported on use."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

from evinam_core import EviNAMClassifier, EviNAMRegressor, baselines
from evinam_core.baselines.forecasts import GAUSSIAN_DF
from evinam_core.model.families.calibration import Calibration
from evinam_core.model.families.student import StudentT
from evinam_core.model.protocols import (
    Model,
    Predictive,
    RegressionModel,
    is_classifier,
    is_regressor,
)
from evinam_core.training.learned.loop import STEPS_PER_REPORT


class Forecast(NamedTuple):
    mean: np.ndarray
    distribution: Predictive


Predictor = Callable[[pd.DataFrame], Any]
"""From rows to a ``Forecast``, or to the probabilities of the classes 0, 1, 2 and so on."""


class Fit(NamedTuple):
    predict: Predictor
    steps: float = math.nan
    """Gradient steps, of an untuned network."""


class NotSupportedError(Exception):
    """The method cannot do this task, or gave up on this table."""


def estimator(task: str, **settings: Any) -> EviNAMRegressor | EviNAMClassifier:
    return (EviNAMRegressor if task == "regression" else EviNAMClassifier)(**settings)


def numeric_encoder(labels: Any = None) -> ColumnTransformer:
    """Standardised numbers and, by default, one-hot labels, for methods that take nothing else."""
    labels = labels or OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    as_text = FunctionTransformer(lambda frame: frame.astype(object).map(str))
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (make_pipeline(as_text, labels), make_column_selector(dtype_exclude="number")),
    )


def _gaussian(location: np.ndarray, scale: np.ndarray | float) -> Forecast:
    scale, alpha = np.broadcast_to(scale, len(location)), np.full(len(location), GAUSSIAN_DF / 2)
    return Forecast(location, StudentT(location, scale, alpha, Calibration.none()))


def _constant_noise(predict: Predictor, X: pd.DataFrame, y: np.ndarray) -> Predictor:
    """A method that gives only a mean gets a Gaussian as wide as its training errors."""
    scale = float(np.std(y - predict(X)))
    return lambda rows: _gaussian(predict(rows), scale)


def _ebm(task: str, X: pd.DataFrame, y: np.ndarray, **settings: Any) -> Predictor:
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingRegressor if task == "regression" else ExplainableBoostingClassifier
    # Its default leaves one core idle; n_jobs changes nothing but the time.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = kind(n_jobs=-1, **settings).fit(X, y)
    return _constant_noise(model.predict, X, y) if task == "regression" else model.predict_proba


def _pygam(task: str, X: pd.DataFrame, y: np.ndarray) -> Predictor:
    import pygam

    if task != "regression" and y.max() > 1:
        raise NotSupportedError
    commonest = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    encoder = numeric_encoder(make_pipeline(commonest, FunctionTransformer(np.abs))).fit(X)
    points = encoder.transform(X)
    first_label = encoder.output_indices_["pipeline-1"].stop
    terms = [(pygam.s if j < first_label else pygam.f)(j) for j in range(points.shape[1])]
    kind = pygam.LinearGAM if task == "regression" else pygam.LogisticGAM
    with warnings.catch_warnings(action="ignore"):
        try:
            model = kind(pygam.terms.TermList(*terms)).fit(points, y)
        except pygam.utils.OptimizationError as error:
            raise NotSupportedError from error
    if task == "regression":
        return _constant_noise(lambda rows: model.predict(encoder.transform(rows)), X, y)
    return lambda rows: np.column_stack(
        [1 - (p := model.predict_proba(encoder.transform(rows))), p]
    )


def _ngboost(task: str, X: pd.DataFrame, y: np.ndarray) -> Predictor:
    import ngboost

    encoder = numeric_encoder().fit(X)
    if task == "regression":
        model = ngboost.NGBRegressor(verbose=False, random_state=0).fit(encoder.transform(X), y)
        return lambda rows: _gaussian(*model.pred_dist(encoder.transform(rows)).params.values())
    classes = ngboost.distns.k_categorical(y.max() + 1)
    model = ngboost.NGBClassifier(Dist=classes, verbose=False, random_state=0)
    model.fit(encoder.transform(X), y)
    return lambda rows: model.predict_proba(encoder.transform(rows))


_OTHER_LIBRARIES: dict[str, Callable[..., Predictor]] = {
    "ebm": partial(_ebm, interactions=0),
    "ebm-pairs": _ebm,
    "pygam": _pygam,
    "ngboost": _ngboost,
}
_VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "pairs": ("evinam", {"interactions": 10}),
    "learned-sum": ("learned", {"link_at": "sum"}),
    "namlss-feature": ("namlss", {"link_at": "feature"}),
}
CHOOSE_A_LINK = ("evinam", "pairs")
METHODS = (*baselines.METHODS, *_VARIANTS, *_OTHER_LIBRARIES)


def train(method: str, task: str, X: pd.DataFrame, y: Any, random_state: int, trials: int) -> Model:
    """One of our own estimators, tuned over ``trials`` if it has anything to tune."""
    name, settings = _VARIANTS.get(method, (method, {}))
    if not baselines.METHODS[name].supports(task):
        raise NotSupportedError
    model = baselines.METHODS[name].make(task, random_state=random_state, **settings)
    if trials and model.search_space():
        return baselines.tune(model, X, y, n_trials=trials)
    return model.fit(X, y)


def fit(
    method: str, task: str, X: pd.DataFrame, y: np.ndarray, random_state: int = 0, trials: int = 0
) -> Fit:
    """Train any of ``METHODS``. Other libraries keep their defaults."""
    if method in _OTHER_LIBRARIES:
        return Fit(_OTHER_LIBRARIES[method](task, X, y))
    model = train(method, task, X, y, random_state, trials)
    steps = math.nan if trials else _steps(model)
    if is_classifier(model):
        return Fit(model.predict_proba, steps)
    assert is_regressor(model)
    return Fit(partial(_forecast, model), steps)


def _forecast(model: RegressionModel, rows: pd.DataFrame) -> Forecast:
    return Forecast(model.predict(rows), model.predictive(rows))


def _steps(model: Model) -> float:
    if getattr(model, "evidence", None) == "learned":
        # The curve's last two points are not steps.
        return STEPS_PER_REPORT * (len(model.loss_curve_) - 2)
    return getattr(model, "n_steps_", math.nan)

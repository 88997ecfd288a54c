"""A batch's error, bias and coverage, and whether they differ from what the model was tested at.

A change counts if it is beyond the sampling error of both sides, and large enough to matter.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from evinam_core import metrics
from evinam_core.diagnostics import constants
from evinam_core.diagnostics.comparison import critical_value
from evinam_core.diagnostics.intervals import Interval, Sample, score_intervals
from evinam_core.diagnostics.outcomes import class_codes
from evinam_core.diagnostics.scoring import Forecasts
from evinam_core.domain.screening import CONFIDENCE_LEVEL, class_labels
from evinam_core.model.protocols import ClassificationModel, RegressionModel

Name = Literal["error", "brier", "bias", "coverage", "calibration"]
Change = Literal["worse", "better", "slight", "within chance"]

# The model's own expectation is averaged over so many rows, at so many quantiles of each.
_MOST_ROWS, _QUANTILES = 2000, 100
# A standard error that has a floor from testing is not as unsure as a few clusters would make it.
_LEAST_DF = 6


@dataclass(frozen=True)
class Measure:
    """One score of a batch, with its 95% interval, beside the ``reference`` that it should have.

    ``error`` is the mean absolute error, or the share of wrong answers. ``bias`` is the mean of
    predicted less true; for classes, that of the chance of ``target_class``. A ``slight`` change is
    beyond chance, but too small to matter.
    """

    name: Name
    value: float
    interval: Interval | None
    reference: float
    change: Change
    target_class: str | None = None


class Estimate(NamedTuple):
    """A score and its 95% interval, from so many rows."""

    value: float
    interval: Interval
    rows: float


class _Level(NamedTuple):
    """The rows on which the model's own level rests, and how many of them are independent."""

    rows: float
    independent: float


class _Scale(NamedTuple):
    """On which a score's sampling error hardly depends on its size, and higher is worse."""

    of: Callable[[float], float]
    matters: Callable[[float, float], bool]


def _arcsine(share: float) -> float:
    return math.asin(math.sqrt(min(max(share, 0.0), 1.0)))


def _by_a_ratio(new: float, old: float) -> bool:
    return max(new, old) > (1 + constants.LEAST_ERROR_CHANGE) * min(new, old)


def _by_points(new: float, old: float) -> bool:
    return abs(new - old) > constants.LEAST_SHARE_CHANGE


_SIZE = _Scale(lambda size: math.log(max(size, 1e-300)), _by_a_ratio)
_WRONG = _Scale(_arcsine, _by_a_ratio)
_INSIDE = _Scale(lambda share: -_arcsine(share), _by_points)
_GAP = _Scale(float, _by_points)


def expected_error(model: RegressionModel, X: pd.DataFrame) -> float:
    """The mean absolute error, if the model's own distributions are right."""
    if len(X) > _MOST_ROWS:
        X = X.sample(_MOST_ROWS, random_state=0)
    draws = model.predictive(X).quantiles((np.arange(_QUANTILES) + 0.5) / _QUANTILES)
    return float(np.abs(draws - model.predict(X)[:, None]).mean())


def expected_wrong(chances: np.ndarray, threshold: float | None) -> float:
    """The share of wrong answers, if the chances are right."""
    return float(1 - chances[np.arange(len(chances)), metrics.decisions(chances, threshold)].mean())


def of_numbers(
    model: RegressionModel,
    X: pd.DataFrame,
    y: np.ndarray,
    predicted: np.ndarray,
    sample: Sample,
    trained_on: float,
    multiplies: bool,
) -> list[Measure]:
    """``trained_on`` counts the training rows, and ``multiplies`` tells of the log link."""
    tested, errors = model.held_out_, predicted - y
    level = CONFIDENCE_LEVEL if tested is None else tested.confidence_level
    inside = metrics.inside(y, model.predict_interval(X, level))
    if tested is None:
        size = expected_error(model, X)
        error, spread = _of_size(size, trained_on), size * math.sqrt(math.pi / 2)
        coverage = _of_share(level, trained_on)
    else:
        error, spread = _tested(tested, "mae", _of_size), tested.model["rmse"]
        coverage = _tested(tested, "coverage", _of_share)

    mean, bias = float(predicted.mean()), 0.0
    if tested is not None and tested.model.get("total_ratio", 0) > 0:
        bias = mean * (1 - 1 / tested.model["total_ratio"])
    least = constants.LEAST_BIAS * (min(spread, mean) if multiplies else spread)
    misses, n = np.abs(errors), len(y)
    found = Estimate(float(misses.mean()), sample.of_ratio(misses), n)
    held = Estimate(float(inside.mean()), sample.of_hits(inside), n)
    return [
        _compare("error", found, error, _SIZE, sample),
        _bias(errors, bias, spread, _level(tested, trained_on), least, sample),
        _compare("coverage", held, coverage, _INSIDE, sample),
    ]


def of_classes(
    model: ClassificationModel,
    y: np.ndarray,
    chances: np.ndarray,
    sample: Sample,
    trained_on: float,
) -> list[Measure]:
    """The bias is that of the second of two classes, and otherwise of the one most amiss."""
    tested, codes, n = model.held_out_, class_codes(model, y), len(y)
    scores = {
        "accuracy": metrics.accuracy(codes, chances, None, model.threshold),
        "brier": metrics.brier(codes, chances),
        "calibration_error": metrics.calibration_error(codes, chances),
        "auroc": math.nan,
    }
    ends = score_intervals(Forecasts(codes, chances, chances), scores, sample, model.threshold)
    right, brier, gap = (
        Estimate(scores[name], ends.get(name, (math.nan, math.nan)), n)
        for name in ("accuracy", "brier", "calibration_error")
    )
    if tested is None:
        was_right = _of_share(1 - expected_wrong(chances, model.threshold), trained_on)
        was_brier = _of_size(float(1 - (chances**2).sum(1).mean()), trained_on)
        was_gap = _of_gap(0.0, trained_on)
    else:
        was_right = _tested(tested, "accuracy", _of_share)
        was_brier = _tested(tested, "brier", _of_size)
        was_gap = _tested(tested, "calibration_error", _of_gap)

    labels, level, biases = class_labels(model.classes_), _level(tested, trained_on), []
    outputs = range(1, 2) if len(labels) == 2 else range(len(labels))
    for code in outputs:
        chance = chances[:, code]
        share, spread = float(chance.mean()), math.sqrt(np.mean(chance * (1 - chance)))
        least = min(constants.LEAST_SHARE_CHANGE, constants.LEAST_BIAS * min(share, 1 - share))
        # Chances that were off by so much when tested may be off by as much now.
        least = max(least, was_gap.interval[0])
        errors, label = chance - (codes == code), labels[code]
        biases.append(_bias(errors, 0.0, spread, level, least, sample, label, len(outputs)))
    return [
        _compare("error", _complement(right), _complement(was_right), _WRONG, sample),
        _compare("brier", brier, was_brier, _SIZE, sample),
        max(biases, key=lambda each: (each.change == "worse", abs(each.value))),
        _compare("calibration", gap, was_gap, _GAP, sample),
    ]


def _compare(name: Name, new: Estimate, old: Estimate, scale: _Scale, sample: Sample) -> Measure:
    """Each side's standard error is read from the end of its interval that faces the other."""
    change = scale.of(new.value) - scale.of(old.value)

    def reach(estimate: Estimate, upward: bool) -> float:
        low, high = sorted(map(scale.of, estimate.interval))
        return abs((high if upward else low) - scale.of(estimate.value))

    of_old = reach(old, change > 0) / critical_value(old.rows)
    # A few rows often understate their own scatter, so it is at least what testing implies.
    of_new = max(
        reach(new, change < 0) / critical_value(_clusters(sample)),
        of_old * math.sqrt(old.rows / new.rows),
    )
    found: Change = "within chance"
    df = max(_clusters(sample) - 1, _LEAST_DF)
    if _beyond_chance(change, math.hypot(of_new, of_old), df):
        matters = scale.matters(new.value, old.value)
        found = "slight" if not matters else "worse" if change > 0 else "better"
    return Measure(name, new.value, _finite(new.interval), old.value, found)


def _bias(
    errors: np.ndarray,
    usual: float,
    spread: float,
    level: _Level,
    least: float,
    sample: Sample,
    target_class: str | None = None,
    tests: int = 1,
) -> Measure:
    """``spread`` is that of one usual error."""
    bias, of_model = float(errors.mean()), spread / math.sqrt(level.independent)
    own = sample.margin(errors) / critical_value(_clusters(sample))
    if deviation := float(errors.std()):
        # What makes these errors alike made the training rows' alike, and its level less sure.
        of_model = max(of_model, spread * own / deviation * math.sqrt(len(errors) / level.rows))
    error = math.hypot(max(own, spread / math.sqrt(len(errors))), of_model)
    found: Change = "within chance"
    if _beyond_chance(bias - usual, error, _clusters(sample) - 1, 2 * tests):
        matters = abs(bias - usual) > least
        found = "slight" if not matters else "worse" if abs(bias) > abs(usual) else "better"
    return Measure("bias", bias, _finite(sample.of_mean(errors)), usual, found, target_class)


def _beyond_chance(change: float, error: float, df: float, tests: int = 1) -> bool:
    level = constants.BATCH_FALSE_ALARM_RATE / tests
    return bool(abs(change) > stats.t.isf(level, df) * error)


def _clusters(sample: Sample) -> float:
    """Kish's effective number of them."""
    return metrics.effective_rows(np.bincount(sample.clusters))


def _level(tested: metrics.Scores | None, trained_on: float) -> _Level:
    if tested is None:
        return _Level(trained_on, trained_on)
    return _Level(tested.rows, tested.groups or tested.rows)


def _tested(
    scores: metrics.Scores, name: str, usual: Callable[[float, float], Estimate]
) -> Estimate:
    """A held-out score. If it came without an interval, it gets the ``usual`` one."""
    if name in scores.intervals:
        return Estimate(scores.model[name], scores.intervals[name], scores.rows)
    return usual(scores.model[name], scores.rows)


def _of_size(size: float, rows: float) -> Estimate:
    """As if single errors were exponential, with a standard deviation equal to their mean."""
    factor = math.exp(critical_value(rows) / math.sqrt(rows))
    return Estimate(size, (size / factor, size * factor), rows)


def _of_share(share: float, rows: float) -> Estimate:
    margin = critical_value(rows) / math.sqrt(4 * rows)
    low, high = np.sin(np.clip(_arcsine(share) + np.array([-margin, margin]), 0, math.pi / 2)) ** 2
    return Estimate(share, (float(low), float(high)), rows)


def _of_gap(gap: float, rows: float) -> Estimate:
    margin = critical_value(rows) / math.sqrt(4 * rows)
    return Estimate(gap, (max(gap - margin, 0.0), gap + margin), rows)


def _complement(share: Estimate) -> Estimate:
    return Estimate(1 - share.value, (1 - share.interval[1], 1 - share.interval[0]), share.rows)


def _finite(interval: Interval) -> Interval | None:
    return (float(interval[0]), float(interval[1])) if np.isfinite(interval).all() else None

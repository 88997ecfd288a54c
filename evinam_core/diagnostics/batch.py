"""The verdict on a batch of new rows: has the model got worse, and what has changed?"""

import json
import math
from collections.abc import Collection, Hashable
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from evinam_core.data.examples import groups_in
from evinam_core.data.serial import lag_one_effect
from evinam_core.diagnostics import batch_scores, constants
from evinam_core.diagnostics.batch_scores import Measure
from evinam_core.diagnostics.intervals import Sample
from evinam_core.diagnostics.outcomes import UNSEEN, class_codes
from evinam_core.domain.constants import FEWEST_ROWS_FOR_SHIFT, SMALLEST_SHIFT
from evinam_core.domain.ranking import Ranking
from evinam_core.domain.screened import Screened
from evinam_core.domain.screening import CONFIDENCE_LEVEL, class_labels
from evinam_core.errors import InputError
from evinam_core.model.protocols import GlassBox, is_classifier, is_regressor
from evinam_core.model.results import AverageChange

Status = Literal["worse", "shifted", "fine", "too few"]


@dataclass(frozen=True)
class ColumnShift:
    """A row of the model's ``column_shifts``."""

    name: str
    shift: float
    shifted: bool
    description: str


@dataclass(frozen=True)
class BatchVerdict:
    """What `judge_batch` found.

    Attributes
    ----------
    rows, targets : int
        The batch's rows, and those of them with a true value.
    flagged : int
        The rows that are flagged at ``false_alarm_rate``.
    false_alarm_rate : float
    too_many_flags : bool
        Whether that is clearly more than chance explains.
    measures : tuple of Measure
        ``error``, ``bias`` and ``coverage``; for classes ``error``, ``brier``, ``bias`` and
        ``calibration``. Each has a ``value``, its ``interval``, the ``reference`` and the
        ``change``. There are none without enough true values.
    tested_error : float or None
        The error in ``held_out_``. If the model has none, the measures' references are what its
        own uncertainty expects.
    expected_error : float
        The mean absolute error, or share of wrong answers, that its uncertainty expects here.
    confidence_level : float
        Of the intervals whose coverage is measured.
    columns : tuple of ColumnShift
        Each feature's shift, the shifted ones first.
    average : AverageChange
        The change in the average prediction, and what each column accounts for.
    unseen_class_rows : int
        Rows of a class that training lacked. They count as wrong.

    Examples
    --------
    >>> from evinam_core import EviNAMRegressor
    >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
    >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
    >>> verdict = judge_batch(EviNAMRegressor().fit(X, y), X, y + 3)
    >>> verdict.status, round(verdict.measure("bias").value)
    ('worse', -3)
    """

    rows: int
    targets: int
    flagged: int
    false_alarm_rate: float
    too_many_flags: bool
    measures: tuple[Measure, ...]
    tested_error: float | None
    expected_error: float
    confidence_level: float
    columns: tuple[ColumnShift, ...]
    average: AverageChange
    unseen_class_rows: int = 0

    @property
    def status(self) -> Status:
        """The first that holds: a measure is worse; the rows have shifted; they are too few."""
        if any(each.change == "worse" for each in self.measures):
            return "worse"
        # A few odd rows are for the flags. A shift takes as many rows as it does in a column.
        many = self.flagged / self.rows > self.false_alarm_rate + SMALLEST_SHIFT
        if self.shifted or (many and self.too_many_flags):
            return "shifted"
        unscored = self.targets and not self.measures
        return "too few" if self.rows < FEWEST_ROWS_FOR_SHIFT or unscored else "fine"

    @property
    def shifted(self) -> list[ColumnShift]:
        """The columns that have shifted."""
        return [each for each in self.columns if each.shifted]

    def measure(self, name: batch_scores.Name) -> Measure | None:
        """One of the ``measures``, if the batch has it."""
        return next((each for each in self.measures if each.name == name), None)

    def at_rate(self, ranking: Ranking, false_alarm_rate: float) -> "BatchVerdict":
        """The same verdict, with the flags of these rows' ``ranking`` at another rate."""
        return replace(
            self,
            flagged=ranking.flagged(false_alarm_rate),
            false_alarm_rate=false_alarm_rate,
            too_many_flags=ranking.by_chance(false_alarm_rate)[1],
        )

    def expecting(self, features: Collection[Hashable]) -> "BatchVerdict":
        """The same verdict, except that a change in these ``features`` is no shift."""
        names = set(map(str, features))
        columns = (replace(c, shifted=False) if c.name in names else c for c in self.columns)
        return replace(self, columns=tuple(columns))

    def as_json(self) -> str:
        """The ``status`` and every field. A number that is not finite is null."""
        fields = _finite({"status": self.status, **asdict(self)})
        return json.dumps(fields, indent=2, allow_nan=False)


def judge_batch(
    model: GlassBox, X: Any, y: Any = None, groups: Any = None, false_alarm_rate: float = 0.01
) -> BatchVerdict:
    """Say whether a model has got worse on new rows, and how they differ from its training rows.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted model. It is compared with its ``held_out_`` scores, if it has them.
    X : DataFrame or array of shape (rows, features)
        A DataFrame's columns are matched by name, and others in it are ignored.
    y : array of shape (rows,), optional
        The true values. Some or all may be missing.
    groups : array of shape (rows,), optional
        Labels the rows that belong together, which are less evidence than separate rows. By
        default it is the column ``groups_name_``, if ``X`` has it.
    false_alarm_rate : float, default 0.01
        About this share of ordinary rows is flagged.

    Returns
    -------
    BatchVerdict
        Its ``status`` is "worse", "shifted", "too few" or "fine".

    Examples
    --------
    >>> from evinam_core import EviNAMRegressor
    >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
    >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
    >>> model = EviNAMRegressor().fit(X, y)
    >>> [judge_batch(model, *batch).status for batch in [(X, y), (X, 2 * y), (X[40:],)]]
    ['fine', 'worse', 'shifted']
    """
    # Imported here because it loads scikit-learn, which the pages must not wait for.
    from evinam_core.estimators import inputs

    inputs.check_share("false_alarm_rate", false_alarm_rate)
    values = model._features(X).set_axis([column.name for column in model.columns_], axis=1)
    if values.empty:
        raise InputError("The batch has no rows.")
    if groups is None and isinstance(X, pd.DataFrame):
        groups = groups_in(X, model.groups_name_)
    if y is not None:
        y = pd.Series(np.asarray(y).ravel() if np.ndim(y) > 1 else y)
        if len(y) != len(values):
            raise InputError(f"X has {len(values):,} rows, but y has {len(y):,}.")
        if is_regressor(model) and y.notna().any():
            y = pd.Series(inputs.numeric_target(y))
    screened = Screened.of(model, values, groups=inputs.as_groups(groups, len(values)))
    return judge_screened(screened, y, false_alarm_rate)


@np.errstate(over="ignore", invalid="ignore")  # An absurd true value leaves no interval.
def judge_screened(
    screened: Screened, y: pd.Series | None = None, false_alarm_rate: float = 0.01
) -> BatchVerdict:
    """`judge_batch` for rows that have been screened. ``y`` goes with them row for row."""
    model, X, tested = screened.model, screened.values, screened.model.held_out_
    truth = np.full(len(X), np.nan) if y is None else y.to_numpy(object, na_value=np.nan)
    known, trained_on = ~pd.isna(truth), model.shape(model.columns_[0].name)["count"].sum()
    measures: list[Measure] = []
    labels, unseen = [], 0
    if is_classifier(model):
        chances, labels = model.predict_proba(X), class_labels(model.classes_)
        expected = batch_scores.expected_wrong(chances, model.threshold)
        tested_error = None if tested is None else 1 - tested.model["accuracy"]
        codes = class_codes(model, truth[known])
        unseen = int(np.sum(codes == UNSEEN))
        errors = chances[known] - (codes[:, None] == np.arange(len(labels)))
        if unseen < len(codes) and (sample := _sample(screened, known, errors)):
            measures = batch_scores.of_classes(
                model, truth[known], chances[known], sample, trained_on
            )
    else:
        assert is_regressor(model)
        expected, truth = batch_scores.expected_error(model, X), truth.astype(float)
        tested_error, known = None if tested is None else tested.model["mae"], np.isfinite(truth)
        predicted = model.predict(X[known]) if known.any() else np.empty(0)
        if sample := _sample(screened, known, predicted - truth[known]):
            measures = batch_scores.of_numbers(
                model, X[known], truth[known], predicted, sample, trained_on, model.link_ == "log"
            )
    columns = tuple(
        ColumnShift(str(name), float(row["shift"]), bool(row["shifted"]), row["description"])
        for name, row in screened.shifts.iterrows()
    )
    return BatchVerdict(
        rows=len(X),
        targets=int(known.sum()),
        flagged=screened.ranking.flagged(false_alarm_rate),
        false_alarm_rate=false_alarm_rate,
        too_many_flags=screened.ranking.by_chance(false_alarm_rate)[1],
        measures=tuple(measures),
        tested_error=tested_error,
        expected_error=expected,
        confidence_level=CONFIDENCE_LEVEL if tested is None else tested.confidence_level,
        columns=columns,
        average=model._average_change(X, labels),
        unseen_class_rows=unseen,
    )


def _sample(screened: Screened, known: np.ndarray, errors: np.ndarray) -> Sample | None:
    """The ``known`` rows in independent clusters: groups or blocks of time. None if too few."""
    if (n := len(errors)) < constants.FEWEST_BATCH_TARGETS:
        return None
    groups = screened.groups
    options = [np.arange(n) if groups is None else pd.factorize(groups[known])[0]]
    if options[0].max() + 1 < constants.FEWEST_BATCH_GROUPS:
        return None
    for column in screened.model.columns_:
        if column.kind == "date":
            times = column.encode(screened.values[column.name][known])
            if lag_one_effect(times, errors) > 1:
                before = np.searchsorted(np.sort(times), times)
                options.append(pd.factorize(before * constants.BATCH_TIME_BLOCKS // n)[0])
    samples = [
        Sample(np.full(n, 1 / n), clusters)
        for clusters in options
        if clusters.max() + 1 >= constants.FEWEST_BATCH_GROUPS
    ]
    return max(samples, key=lambda sample: sum(map(sample.margin, errors.reshape(n, -1).T)))


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value

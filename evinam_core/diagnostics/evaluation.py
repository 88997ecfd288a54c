"""What the folds of a cross-validation predicted, pooled into one set of held-out rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from evinam_core.data.columns import Column
from evinam_core.data.copies import first_of_each
from evinam_core.data.examples import Examples
from evinam_core.data.roles import Roles, kind_of
from evinam_core.data.split import Split, held_out_cases, how_tested, training_side
from evinam_core.data.weights import as_weights
from evinam_core.diagnostics import calibration, chance, scoring, serial
from evinam_core.diagnostics.comparison import Difference, difference, difference_in_rmse
from evinam_core.diagnostics.intervals import Sample, outside_commonest, score_intervals
from evinam_core.diagnostics.outcomes import UNSEEN, outcomes
from evinam_core.diagnostics.scoring import Forecasts
from evinam_core.diagnostics.thresholds import with_threshold
from evinam_core.domain.screening import CONFIDENCE_LEVEL, LOWER, UPPER, class_labels
from evinam_core.estimators.inputs import class_codes
from evinam_core.metrics import COMMON_SHARE, Scores, effective_rows
from evinam_core.model.protocols import ClassificationModel, Model, RegressionModel, threshold_of
from evinam_core.text.formatting import format_value
from evinam_core.text.quality import main_error


@dataclass(frozen=True, eq=False)
class Fold:
    """A model of one side of a split, and what it said of the ``positions`` on the other."""

    model: Model
    split: Split
    seconds: float
    positions: np.ndarray
    forecasts: Forecasts
    outcomes: pd.DataFrame

    @classmethod
    def of(
        cls, model: Model, table: pd.DataFrame, roles: Roles, split: Split, seconds: float
    ) -> "Fold":
        positions, train = held_out_cases(table, roles, split), training_side(table, roles, split)
        X, y, weights, *_ = _cases_at(table, roles, positions)
        train_weights = as_weights(train.weights, len(train.y))
        forecasts = scoring.forecast(
            model,
            X,
            np.asarray(y),
            train.X,
            np.asarray(train.y),
            CONFIDENCE_LEVEL,
            weights,
            train_weights,
        )
        return cls(model, split, seconds, positions, forecasts, outcomes(model, X, y, weights))


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The result of `evaluate`: every tested row, as predicted by a fit that did not see it.

    Attributes
    ----------
    scores : evinam_core.metrics.Scores
        Those of all tested rows together, with their ``intervals`` and the ``verdict``.
    predictions : DataFrame
        The tested rows, in the table's order and on its index: ``actual``, ``prediction``, then
        ``lower_90`` and ``upper_90`` or ``probability_<class>``, and the ``fold``. Where weights
        count cases, a row comes once for each.
    better_than_chance : bool
        False also if there are too few cases to tell.
    table, roles, folds
        The data, and each fold's model and split.

    Examples
    --------
    >>> from evinam_core import EviNAMClassifier, evaluate
    >>> X = pd.DataFrame({"calls": np.linspace(0, 9, 100)})
    >>> result = evaluate(EviNAMClassifier(), X, np.where(X["calls"] > 6, "leaves", "stays"))
    >>> list(result.predictions)
    ['actual', 'prediction', 'probability_leaves', 'probability_stays', 'fold']
    >>> result.scores.verdict, result.scores.cases
    ('better', 33)
    """

    table: pd.DataFrame
    roles: Roles
    folds: tuple[Fold, ...]

    def __repr__(self) -> str:
        return f"Evaluation(better_than_chance={self.better_than_chance}, scores={self.scores})"

    @property
    def better_than_chance(self) -> bool:
        return self.scores.verdict == "better"

    @property
    def threshold(self) -> float | None:
        return threshold_of(self.folds[0].model)

    def at_threshold(self, threshold: float | None) -> "Evaluation":
        """The same fits of two classes, deciding at another threshold."""

        def decide(fold: Fold) -> Fold:
            model = with_threshold(fold.model, threshold)
            X, y, weights, *_ = _cases_at(self.table, self.roles, fold.positions)
            return replace(fold, model=model, outcomes=outcomes(model, X, y, weights))

        return replace(self, folds=tuple(map(decide, self.folds)))

    @cached_property
    def scores(self) -> Scores:
        found, (_, _, weights, groups, _) = self.forecasts, self.rows
        train = training_side(self.table, self.roles, self.folds[0].split)
        skewed = not found.of_classes and scoring.favours_the_median(
            train.y.to_numpy(float), train.weights
        )
        scores = scoring.scores_of(found, CONFIDENCE_LEVEL, weights, skewed, self.threshold)
        shares = np.ones(len(found.y)) if weights is None else weights
        sample = Sample(shares / shares.sum(), self.clusters)
        counted, case_class = self._cases(scores)
        scores = replace(
            scores,
            how=self._how(),
            intervals=score_intervals(found, scores.model, sample, self.threshold),
            cases=len(np.unique(self.copies[counted])),
            case_class=case_class,
            groups=0 if groups is None else len(np.unique(groups[counted])),
        )
        return replace(scores, verdict=chance.verdict(found, scores, sample, self.fold_of_row))

    @cached_property
    def predictions(self) -> pd.DataFrame:
        said, predicted = self.forecasts.ours, self.outcomes["predicted"].to_numpy()
        if len(self.classes):
            predicted, labels = self.classes[predicted], class_labels(self.classes)
            spread = {f"probability_{label}": said[:, at] for at, label in enumerate(labels)}
        else:
            spread = {LOWER: said[:, 1], UPPER: said[:, 2]}
        columns = {"actual": self.rows.y.array, "prediction": predicted, **spread}
        frame = pd.DataFrame(columns | {"fold": self.fold_of_row}, self.rows.y.index)
        return frame.iloc[np.argsort(self.positions, kind="stable")]

    # Each of the arrays and frames below has the tested rows of one fold after another's.

    @cached_property
    def positions(self) -> np.ndarray:
        """Each tested row's position in the table."""
        return np.concatenate([fold.positions for fold in self.folds])

    @cached_property
    def fold_of_row(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.folds)), [len(fold.positions) for fold in self.folds])

    @cached_property
    def rows(self) -> Examples:
        return _cases_at(self.table, self.roles, self.positions)

    @cached_property
    def classes(self) -> np.ndarray:
        """The classes that any fold's model knows. A regressor has none."""
        if self.roles.task == "regression":
            return np.empty(0)
        trained_on = np.unique(np.concatenate([fold.split.train for fold in self.folds]))
        return class_codes(self.table[self.roles.target].iloc[trained_on])[0]

    @cached_property
    def forecasts(self) -> Forecasts:
        """With chances and codes by `classes`."""
        if not len(self.classes):
            return Forecasts.joined([fold.forecasts for fold in self.folds])
        ours, trivial = np.zeros((2, len(self.positions), len(self.classes)))
        for number, fold in enumerate(self.folds):
            cells = np.ix_(self.fold_of_row == number, self._codes_of(fold))
            ours[cells], trivial[cells] = fold.forecasts.ours, fold.forecasts.trivial
        return Forecasts(self.outcomes["actual"].to_numpy(), ours, trivial)

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """As `evinam_core.diagnostics.outcomes.outcomes`, with codes by `classes`."""
        parts = [fold.outcomes for fold in self.folds]
        if len(self.classes):
            for number, fold in enumerate(self.folds):
                codes = np.append(self._codes_of(fold), UNSEEN)
                parts[number] = fold.outcomes.assign(
                    **{name: codes[fold.outcomes[name]] for name in ("actual", "predicted")}
                )
        return pd.concat(parts)

    @cached_property
    def copies(self) -> np.ndarray:
        """A number for each row, which its copies share."""
        return self.rows.copies()

    @cached_property
    def blocks_of_time(self) -> np.ndarray | None:
        """Each row's block of time, if the errors run on."""
        table, roles = self.table, self.roles
        dates = [name for name in roles.features if kind_of(table[name]) == "date"]
        names = dict.fromkeys(dates if roles.time is None else [roles.time, *dates])
        times = [Column.of(table[name]).encode(table[name].iloc[self.positions]) for name in names]
        if times and self.threshold is not None:
            # Or else moving the threshold could change the verdict, though no chance has changed.
            return self.at_threshold(None).blocks_of_time
        return serial.blocks_of_time(times, self.outcomes, self.rows.groups)

    @cached_property
    def clusters(self) -> np.ndarray:
        """Numbers the rows that are not independent: by time, else by group, else as copies."""
        groups = self._groups
        if groups is None:
            return self.copies
        return groups[np.unique(self.copies, return_index=True)[1][self.copies]]

    @property
    def distinct(self) -> tuple[Examples, pd.DataFrame]:
        """The `rows` and `outcomes`, merged with their copies. Blocks of time stand as groups."""
        rows = self.rows._replace(groups=self._groups).merged(self.copies)
        found = self.outcomes[first_of_each(self.copies)]
        return rows, found if rows.weights is None else found.assign(weight=rows.weights)

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """A regressor's coverage curve, or a classifier's reliability curve."""
        (X, y, weights, groups, _), found = self.distinct
        if len(self.classes):
            return calibration.reliability(found, len(self.classes), groups=groups)
        models = [cast(RegressionModel, fold.model) for fold in self.folds]
        folds = self.fold_of_row[first_of_each(self.copies)]
        return calibration.coverage_of_folds(models, folds, X, y, weights=weights, groups=groups)

    def predicted(self, positions: np.ndarray, target_class: object = None) -> np.ndarray:
        """The held-out predictions, or chances of a class, of these tested rows of the table."""
        tested, first = np.unique(self.positions, return_index=True)
        said = self.forecasts.ours[first[np.searchsorted(tested, positions)]]
        if not len(self.classes):
            return said[:, 0]
        return said @ np.array([label == target_class for label in self.classes], dtype=float)

    def shared_with(self, *others: "Evaluation") -> "Evaluation":
        """Only the folds that the ``others`` have too, so that all are scored on the same rows."""
        shared = tuple(
            fold
            for fold in self.folds
            if all(fold.split in [its.split for its in each.folds] for each in others)
        )
        return self if len(shared) == len(self.folds) else replace(self, folds=shared)

    def compare(self, first: "Evaluation", second: "Evaluation") -> Difference:
        """Two models' misses on the rows that all three share, in the measure that suits these."""
        ours = self.shared_with(first, second)
        both = first.shared_with(ours), second.shared_with(ours)
        sampling = ours.clusters, ours.rows.weights
        if self.scores.judged_by_brier:
            a, b = (each.forecasts.squared_errors()[0] for each in both)
            return difference(a, b, *sampling)._replace(brier=True)
        a, b = (each.outcomes["miss"].to_numpy() for each in both)
        test = difference_in_rmse if main_error(self.scores) == "rmse" else difference
        return test(a, b, *sampling)

    @property
    def _groups(self) -> np.ndarray | None:
        return self.rows.groups if self.blocks_of_time is None else self.blocks_of_time

    def _codes_of(self, fold: Fold) -> np.ndarray:
        """Where in `classes` each of a fold's own is."""
        own = pd.Index(cast(ClassificationModel, fold.model).classes_, dtype=object)
        return pd.Index(self.classes, dtype=object).get_indexer(own)

    def _cases(self, scores: Scores) -> tuple[np.ndarray, str]:
        """Mark the rows that carry the evidence, and give their target in words if it is one."""
        y = self.forecasts.y
        if len(self.classes) == 2 and not scores.unseen_class_rows:
            rarer = outside_commonest(y)
            return rarer, format_value(self.classes[1 - y[~rarer][0]])
        if scores.has_rare_class:
            return outside_commonest(y), ""
        if not len(self.classes) and np.mean(y == 0) > COMMON_SHARE:
            return y != 0, "not 0"
        return np.ones(len(y), dtype=bool), ""

    def _how(self) -> str:
        how = how_tested(self.table, self.roles, [fold.split for fold in self.folds])
        if n_copies := len(self.copies) - 1 - int(self.copies.max()):
            how += f" Copies of other held-out rows make up {n_copies:,} of the rows."
        if (weights := self.rows.weights) is not None:
            how += (
                f" The rows are weighted by {self.roles.weights!r}, which makes them worth about "
                f"{effective_rows(weights):,.0f} equal ones."
            )
        if self.blocks_of_time is not None:
            how += " Rows close in time have similar errors, which the intervals allow for."
        return how


def _cases_at(table: pd.DataFrame, roles: Roles, positions: np.ndarray) -> Examples:
    """Where weights count cases, each has a position of its own, and so needs no weight."""
    rows = Examples.of(table, roles, positions)
    return rows._replace(weights=None) if roles.weighting == "counts" else rows

"""What EviNAM and the baselines share: taking tables and targets as users have them."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from threading import Event
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from evinam_core.data.columns import Column, encode, match_columns
from evinam_core.data.read.options import Corrections
from evinam_core.data.roles import Weighting
from evinam_core.errors import InputError, UnusedSettingWarning, memory_errors
from evinam_core.estimators import inputs, settings
from evinam_core.metrics import Scores, decisions
from evinam_core.model.protocols import Task
from evinam_core.progress import Monitor, Progress
from evinam_core.training import devices, threads
from evinam_core.training.observations import observations
from evinam_core.training.problem import Problem

SearchSpace = dict[str, tuple[float, float]]
"""The range of each setting worth tuning, searched on a log scale; whole numbers stay whole."""


class TableEstimator(BaseEstimator):
    task: ClassVar[Task]
    weighting: str = "auto"
    random_state: int | np.random.RandomState | None

    @memory_errors()
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        ids: Any = None,
        progress: Callable[[Progress], None] | None = None,
        cancel: Event | None = None,
    ) -> Self:
        """Train on a table. Rows without a target are left out.

        Copies of a row count in every average, but add no evidence. A fit that fails leaves the
        estimator as it was.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            Numbers, dates and labels, with missing values as they are.
        y : array of shape (rows,)
            The target, matched with the rows by position.
        sample_weight : array of shape (rows,), optional
            Small whole numbers are counts of cases, and other weights are relative. 0 leaves a row
            out.
        groups : array of shape (rows,), optional
            Labels the rows that belong together, such as one patient's visits, which tell less
            than separate rows would.
        ids : array of shape (rows,), optional
            Rows with different ids, or groups, are never taken for copies. By default it is the
            index of ``X``, if that has a name.
        progress : callable, optional
            Called with a :class:`evinam_core.progress.Progress` at each point of the loss curve.
        cancel : threading.Event, optional
            Setting it raises :class:`TrainingCancelledError`.

        Returns
        -------
        self

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> EviNAMRegressor().fit(X, y, groups=np.arange(60) % 20).feature_names_in_.tolist()
        ['dose']
        """
        settings.check(self.get_params())
        frame = inputs.as_frame(X)
        inputs.check_names(frame)
        y = inputs.as_target(y, len(frame))
        rows, weights, weighting = inputs.weighted_rows(frame, y, sample_weight, self.weighting)
        groups_name = groups.name if isinstance(groups, pd.Series) else None
        groups, ids = inputs.as_groups(groups, len(frame)), inputs.as_ids(ids, frame)
        target, known, classes = self._read_target(y if weighting is None else y.iloc[rows])
        n_classes = 0 if classes is None else len(classes)
        inputs.check_size(frame.shape[1], n_classes)
        rows, target = rows[known], target[known]
        if weighting is not None or not known.all():
            frame = frame.iloc[rows]
        weights = None if weights is None else weights[known]
        groups, ids = (None if labels is None else labels[rows] for labels in (groups, ids))
        columns, encoded, first, sizes = observations(
            frame, target, classes is not None, [weights, groups, ids]
        )
        target, monitor = target[first], Monitor(progress, cancel)
        seed = check_random_state(self.random_state).randint(2**31 - 1)

        def fit_on(device: torch.device) -> None:
            monitor.losses.clear()
            # A generator of its own, since torch's global one is shared with other threads' fits.
            generator = torch.Generator().manual_seed(seed)
            problem = Problem(columns, encoded, target, n_classes, generator, device, monitor)
            if weights is not None:
                problem = problem.weighted(weights[first])
            problem = problem.with_copies(sizes)
            self._fit(problem if groups is None else problem.grouped(groups[first]))

        n_cells, wanted = len(target) * len(columns), getattr(self, "device", "cpu")
        with threads.suited_to(n_cells):
            self.device_, self.device_note_ = devices.run(fit_on, wanted, n_cells)
        self._warn_of_unused(weighted=sample_weight is not None)

        self.loss_curve_ = monitor.finish()
        self.held_out_: Scores | None = None
        self.corrections_: Corrections = {}
        self.units_: dict[str, str] = {}
        self.target_name_ = "target" if y.name is None else str(y.name)
        self.n_rows_without_target_ = int((~known).sum())
        self.weighting_: Weighting | None = weighting
        self.n_copies_ = len(rows) - len(sizes)
        self.groups_name_ = groups_name if isinstance(groups_name, str) else None
        self.by_name_ = inputs.has_names(X)
        if classes is not None:
            self.classes_ = classes
        return self

    def search_space(self) -> SearchSpace:
        """What :func:`evinam_core.baselines.tune` searches. Empty if there is nothing to tune."""
        raise NotImplementedError

    def _unused(self) -> dict[str, str]:
        """The settings that can have no effect with the others, each with the reason."""
        return {}

    def _warn_of_unused(self, weighted: bool) -> dict[str, Any]:
        """Give one warning for all such settings that were changed. Returns their defaults."""
        reasons = self._unused() | ({} if weighted else {"weighting": "without weights"})
        now, defaults = self.get_params(), type(self)().get_params()
        changed = [name for name in reasons if now.get(name) != defaults.get(name)]
        if changed:
            message = " ".join(f"{name} has no effect {reasons[name]}." for name in changed)
            warnings.warn(message, UnusedSettingWarning, stacklevel=4)
        return {name: defaults[name] for name in changed}

    @property
    def _fits_quickly(self) -> bool:
        """Whether a fit is quick enough to be repeated for each fold. Networks are not."""
        return False

    @property
    def columns_(self) -> tuple[Column, ...]:
        """The features' names, types and levels."""
        raise NotImplementedError

    @property
    def n_features_in_(self) -> int:
        """The number of features."""
        return len(self.columns_)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The features' names, if training had a DataFrame whose columns are named by strings."""
        names = [column.name for column in self.columns_]
        if not (self.by_name_ and all(isinstance(name, str) for name in names)):
            raise AttributeError("The model was not trained on columns named by strings.")
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(tags.input_tags, allow_nan=True, string=True)
        return tags

    def _features(self, X: Any) -> pd.DataFrame:
        """The columns of ``X`` that the model was trained on, in that order."""
        check_is_fitted(self)
        frame, names = inputs.as_frame(X), [column.name for column in self.columns_]
        if inputs.has_names(X) and (self.by_name_ or set(names) <= set(frame)):
            positions = match_columns(names, list(frame.columns))
            return frame if positions == list(range(frame.shape[1])) else frame.iloc[:, positions]
        if frame.shape[1] != len(names):
            raise InputError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{len(names)} features as input."
            )
        return frame

    def _encode(self, X: Any) -> tuple[list[np.ndarray], pd.Index]:
        """New rows in the training columns' terms, and their index."""
        frame = self._features(X)
        return encode(self.columns_, frame), frame.index

    def _fit(self, problem: Problem) -> None:
        """Set the fitted attributes, last of all. The last loss reported judges the fit."""
        raise NotImplementedError

    def _read_target(self, y: pd.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The encoded target, which rows have one, and the classes if there are any."""
        raise NotImplementedError

    def _output(self, target_class: Any) -> tuple[int, Any]:
        """The column of the tables that ``target_class`` asks for, and that class."""
        raise NotImplementedError


class Regressor(RegressorMixin, TableEstimator):
    task = "regression"

    def _read_target(self, y: pd.Series) -> tuple[np.ndarray, np.ndarray, None]:
        target = inputs.numeric_target(y)
        return target, inputs.rows_to_train_on(target, "value"), None

    def _output(self, target_class: Any) -> tuple[int, None]:
        if target_class is not None:
            raise InputError("A regressor has no classes: leave target_class out.")
        return 0, None


class Classifier(ClassifierMixin, TableEstimator):
    task = "classification"
    threshold: float | None = None
    predict_proba: Callable[..., np.ndarray]

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class; or with a ``threshold``, the second where its chance reaches that.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.

        Returns
        -------
        array of shape (rows,)
            Labels from ``classes_``.

        Examples
        --------
        >>> from evinam_core import EviNAMClassifier
        >>> X = pd.DataFrame({"calls": np.arange(200) % 10})
        >>> model = EviNAMClassifier().fit(X, np.where(X["calls"] > 5, "leaves", "stays"))
        >>> new = pd.DataFrame({"calls": [1, 8]})
        >>> model.predict(new).tolist()
        ['stays', 'leaves']
        """
        codes = self._decisions(self.predict_proba(X))
        return self.classes_[codes]

    def _decisions(self, probabilities: np.ndarray) -> np.ndarray:
        # The threshold may be set after training, since no fit depends on it.
        settings.check_threshold(self.threshold, len(self.classes_))
        return decisions(probabilities, self.threshold)

    def _read_target(self, y: pd.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        classes, codes = inputs.class_codes(y)
        return codes, inputs.rows_to_train_on(codes, "class"), classes

    def _output(self, target_class: Any) -> tuple[int, Any]:
        classes = self.classes_.tolist()
        if target_class is None:
            target_class = classes[len(classes) == 2]
        if target_class not in classes:
            listed = ", ".join(map(repr, classes[:20]))
            raise InputError(f"{target_class!r} is not one of the model's classes: {listed}.")
        return classes.index(target_class), target_class

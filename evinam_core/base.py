"""What the regressor and the classifier have in common."""

import os
from collections.abc import Callable, Hashable
from dataclasses import replace
from threading import Event
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from evinam_core import inputs
from evinam_core.data.columns import Column, encode, match_columns
from evinam_core.errors import InputError
from evinam_core.explain import bands, contributions, domain, shapes, shifts
from evinam_core.explain.results import Bands, Explanation
from evinam_core.metrics import Scores
from evinam_core.progress import Monitor, Progress
from evinam_core.training import learned, threads
from evinam_core.training.fit import fit


class EviNAM(BaseEstimator):
    """The shared methods of :class:`EviNAMRegressor` and :class:`EviNAMClassifier`."""

    def __init__(
        self,
        *,
        evidence: str = "counted",
        regularisation: float = 0.01,
        regulariser: str = "meinert",
        learning_rate: float = 0.04,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.evidence = evidence
        self.regularisation = regularisation
        self.regulariser = regulariser
        self.learning_rate = learning_rate
        self.device = device
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        progress: Callable[[Progress], None] | None = None,
        cancel: Event | None = None,
    ) -> Self:
        """Train on a DataFrame or array. Copies, and rows without a target, are left out.

        ``progress`` is called with each point of the loss curve. Setting ``cancel`` raises
        :class:`TrainingCancelledError`. A fit that fails leaves the estimator as it was.
        """
        settings, device, frame = self._settings(), self._device(), inputs.as_frame(X)
        if len(twice := frame.columns[frame.columns.duplicated()]):
            raise InputError(f"Two columns are named {twice[0]!r}. Rename or drop one.")
        y = inputs.as_target(y, len(frame))
        target, known, classes = self._read_target(y)
        n_classes = 0 if classes is None else len(classes)
        inputs.check_size(frame.shape[1], n_classes)
        if not known.all():
            frame, target = frame[known], target[known]
        columns, encoded, target = inputs.distinct_rows(frame, target, classes is not None)
        monitor = Monitor(progress, cancel)
        # A generator of its own, since torch's global one is shared with fits in other threads.
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        generator = torch.Generator().manual_seed(seed)
        with threads.suited_to(frame.size):
            fitted = fit(columns, encoded, target, n_classes, settings, generator, device, monitor)
        monitor.report(1.0, monitor.losses[-1])

        self.fitted_, self.loss_curve_ = fitted, monitor.losses
        self.target_name_ = "target" if y.name is None else str(y.name)
        self.n_rows_without_target_ = int((~known).sum())
        self.by_name_ = isinstance(X, pd.DataFrame)
        self.held_out_: Scores | None = None
        if classes is not None:
            self.classes_ = classes
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with any scores set as ``held_out_``, for :func:`evinam_core.load`."""
        from evinam_core import model_file

        model_file.save(self, path)

    @property
    def columns_(self) -> tuple[Column, ...]:
        """The features' names, types and levels."""
        return tuple(term.column for term in self.fitted_.layout.terms)

    @property
    def n_features_in_(self) -> int:
        return len(self.columns_)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not (self.by_name_ and all(isinstance(name, str) for name in self.fitted_.names)):
            raise AttributeError("The model was not trained on columns named by strings.")
        return np.array(self.fitted_.names, dtype=object)

    def explain(self, X: Any, target_class: Any = None) -> Explanation:
        """Split each row's prediction, and both of its uncertainties, over the features.

        A classifier explains the probability of ``target_class``: by default the second of two
        classes, and otherwise the first.
        """
        values, index = self._encode(X)
        return contributions.explain(self.fitted_, values, index, *self._output(target_class))

    def shape(self, feature: Hashable, target_class: Any = None) -> pd.DataFrame:
        """One feature's effect at each of its knots or levels; a missing ``value`` comes last.

        ``aleatoric`` is the mean over the training rows near the value, ``epistemic`` the
        standard deviation of the ``contribution``, and ``count`` the number of those rows. The
        two ``_share`` columns are the feature's own parts, as in the paper's Figure 2.
        """
        check_is_fitted(self)
        return shapes.shape(
            self.fitted_, self.fitted_.index(feature), self._output(target_class)[0]
        )

    def bands(
        self,
        feature: Hashable,
        target_class: Any = None,
        confidence_level: float = 0.9,
        span: float = 0.3,
    ) -> Bands:
        """The shape with bands smoothed by LOWESS over ``span`` of the training rows."""
        check_is_fitted(self)
        inputs.check_share("confidence_level", confidence_level)
        if not 0 < span <= 1:
            raise InputError(f"span must be above 0 and at most 1, not {span!r}.")
        index, (output, target_class) = self.fitted_.index(feature), self._output(target_class)
        return bands.bands(self.fitted_, index, output, target_class, confidence_level, span)

    def importance(self, target_class: Any = None) -> pd.Series:
        """Each feature's mean absolute contribution, largest first, on the scale of ``shape``.

        For a classifier the default is the mean over the classes.
        """
        check_is_fitted(self)
        everything = range(len(getattr(self, "classes_", [0])))
        outputs = everything if target_class is None else [self._output(target_class)[0]]
        return shapes.importance(self.fitted_, outputs)

    def partial_residuals(
        self, X: Any, y: Any, feature: Hashable, target_class: Any = None
    ) -> pd.Series:
        """Each row's contribution from ``feature`` plus its error, on the scale of ``shape``."""
        (values, rows), output = self._encode(X), self._output(target_class)[0]
        index = self.fitted_.index(feature)
        errors = self._errors(X, inputs.as_target(y, len(rows)), output)
        partial = shapes.partial_residuals(self.fitted_, index, values[index - 1], errors, output)
        return pd.Series(partial, index=rows, name="partial_residual")

    def check_domain(self, X: Any, false_alarm_rate: float = 0.01) -> pd.DataFrame:
        """Find the rows that are unlike the training rows, on which the model cannot be trusted.

        ``score`` ranks the rows, oddest highest. ``p_value`` is the share of ordinary rows that
        would look as odd, and is 0 for a value beyond the range or in a gap, a new category, or a
        missing value where training had none. A row is ``flagged`` if that is at most
        ``false_alarm_rate``. ``feature`` is the one most responsible, and a flagged row has a
        ``reason``.

        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"age": np.arange(18, 78)})
        >>> model = EviNAMRegressor().fit(X, np.sqrt(X["age"]))
        >>> model.check_domain(pd.DataFrame({"age": [40, 140]}))["reason"].tolist()
        ['', 'age is 140, above the training range of 18 to 77.']
        """
        inputs.check_share("false_alarm_rate", false_alarm_rate)
        cells = self._features(X)
        return domain.check_domain(
            self.fitted_, encode(self.columns_, cells), cells, false_alarm_rate
        )

    def column_shifts(self, X: Any) -> pd.DataFrame:
        """Compare each feature's spread in ``X`` with its spread in training, most changed first.

        ``shift`` is the share of the rows that would have to move for the two to match. A feature
        has ``shifted`` if that is over a tenth and, among 20 rows or more, beyond chance.
        """
        values, _ = self._encode(X)
        return shifts.column_shifts(self.fitted_, values)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(tags.input_tags, allow_nan=True, string=True)
        return tags

    def _features(self, X: Any) -> pd.DataFrame:
        """The columns of ``X`` that the model was trained on, in that order."""
        check_is_fitted(self)
        frame, names = inputs.as_frame(X), self.fitted_.names
        if isinstance(X, pd.DataFrame) and (self.by_name_ or set(names) <= set(X)):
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

    def _settings(self) -> learned.Settings | None:
        for name, choices in (
            ("evidence", ("counted", "learned")),
            ("regulariser", ("meinert", "amini")),
        ):
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} must be {choices[0]!r} or {choices[1]!r}, not {value!r}.")
        if not (self.regularisation >= 0 and self.learning_rate > 0):
            raise InputError("regularisation must be at least 0, and learning_rate above 0.")
        if self.evidence == "counted":
            return None
        return learned.Settings(self.regularisation, self.regulariser, self.learning_rate)

    def _device(self) -> torch.device:
        name = str(self.device)
        if name == "auto":
            name = "cuda" if torch.cuda.is_available() else "cpu"
        kind, _, number = name.partition(":")
        if kind not in ("cpu", "cuda") or not (number or "0").isdecimal():
            raise InputError(f"device must be 'auto', 'cpu' or 'cuda', not {self.device!r}.")
        if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
            raise InputError(
                f"device is {name!r}, but torch finds no such GPU. Use 'auto' or 'cpu'."
            )
        return torch.device(name)

    def _read_target(self, y: pd.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The encoded target, which rows have one, and the classes if there are any."""
        raise NotImplementedError

    def _output(self, target_class: Any) -> tuple[int, Any]:
        """The column of the tables that ``target_class`` asks for, and that class."""
        raise NotImplementedError

    def _errors(self, X: Any, y: pd.Series, output: int) -> np.ndarray:
        raise NotImplementedError

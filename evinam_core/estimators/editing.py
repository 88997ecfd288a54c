"""The estimators' methods with which an expert corrects a shape."""

import copy
import datetime
import math
from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from evinam_core.data.weights import as_weights
from evinam_core.errors import InputError
from evinam_core.estimators.explaining import ExplainingMixin
from evinam_core.estimators.kept_rows import KeptRows
from evinam_core.metrics import Scores
from evinam_core.model import editing
from evinam_core.model.edits import ACTIONS, Action, Edit
from evinam_core.model.profile import TrainingRows, can_be_edited


class EditingMixin(ExplainingMixin):
    """Edits of a fitted EviNAM. Each method returns a new model."""

    _kept_rows = KeptRows()
    _unedited_scores: Scores | None = None

    @property
    def edits_(self) -> tuple[Edit, ...]:
        """The edits, in the order in which they were made."""
        return editing.edits_of(self.fitted_)

    def edit(
        self,
        feature: Hashable,
        action: Action,
        *,
        between: tuple[Any, Any] | None = None,
        levels: Iterable[Any] | None = None,
        value: float | None = None,
        reason: str = "",
        X: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """A new model in which one shape is corrected, on a range or at some levels.

        Elsewhere only the intercept moves, so that the average prediction over the training rows
        stays. The square of the change joins the epistemic variance. The new model has no
        ``held_out_``. It needs counted evidence, and a number or two classes to predict.

        Parameters
        ----------
        feature : str, or a pair
            A feature, a cycle of a date, or a pair. A pair can only be removed.
        action : {"flat", "line", "rising", "falling", "set", "remove"}
            ``"flat"`` takes the mean of the rows there, and ``"line"`` joins the two ends.
            ``"rising"`` and ``"falling"`` take the nearest such shape. ``"remove"`` sets it to 0.
        between : tuple, optional
            The ends of a range, which belong to it. None is an open end. On a cycle it may wrap
            round, as from November to February. With no ``levels`` either, all the shape is meant.
        levels : list, optional
            Some levels or values. None stands for missing values.
        value : float, optional
            For ``"set"``: the contribution, on ``shape_scale``. Log-odds are the second class's.
        reason : str
            Why, for whoever reads the model later.
        X : DataFrame or array of shape (rows, features), optional
            The training rows. A model from a file or a very large table does not have them, and
            without them keeps its average only nearly.
        sample_weight : array of shape (rows,), optional
            The weights of those rows.

        Returns
        -------
        estimator
            This one is left as it was.

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> edited = model.edit("dose", "flat", between=(1, None), reason="It saturates")
        >>> edited.predict(pd.DataFrame({"dose": [1, 2, 3]})).round()
        array([4., 4., 4.])
        """
        asked: Any = levels
        edit = Edit(feature, action, between, asked, value, reason)
        return self.with_edits([edit], X=X, sample_weight=sample_weight)

    def with_edits(
        self, edits: Iterable[Edit], *, X: Any = None, sample_weight: Any = None
    ) -> Self:
        """A new model with these edits after its own, such as those made before retraining.

        Parameters
        ----------
        edits : list of Edit
            Another model's ``edits_``. Each is worked out anew on this model's shapes.
        X, sample_weight : optional
            As for ``edit``.

        Returns
        -------
        estimator

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> old = EviNAMRegressor().fit(X, X["dose"] ** 2).edit("dose", "rising")
        >>> EviNAMRegressor().fit(X, X["dose"].abs()).with_edits(old.edits_).edits_[0].action
        'rising'
        """
        check_is_fitted(self)
        added = [self._proper(edit) for edit in edits]
        return self._with_exactly([*self.edits_, *added], X, sample_weight)

    def without_edit(self, position: int = -1, *, X: Any = None, sample_weight: Any = None) -> Self:
        """A new model, as if one of the edits had never been made.

        Parameters
        ----------
        position : int
            In ``edits_``. By default the last. With none left, ``held_out_`` comes back.
        X, sample_weight : optional
            As for ``edit``. They matter only to the edits after this one.

        Returns
        -------
        estimator

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> model = EviNAMRegressor().fit(X, X["dose"] ** 2)
        >>> undone = model.edit("dose", "remove").without_edit(0)
        >>> np.array_equal(undone.predict(X), model.predict(X))
        True
        """
        check_is_fitted(self)
        edits = list(self.edits_)
        if not isinstance(position, Integral) or not -len(edits) <= position < len(edits):
            raise InputError(f"There is no edit at {position!r}: the model has {len(edits)}.")
        del edits[position]
        return self._with_exactly(edits, X, sample_weight)

    def _with_exactly(self, edits: Sequence[Edit], X: Any, sample_weight: Any) -> Self:
        model = copy.copy(self)
        if tuple(edits) == self.edits_:
            return model
        fitted = self._kept_rows.with_profile(self.fitted_)
        model.fitted_ = editing.with_edits(fitted, edits, self._rows(X, sample_weight))
        scores = self._unedited_scores if self.edits_ else self.held_out_
        if edits:
            model.held_out_, model._unedited_scores = None, scores
        else:
            # The threshold may have been moved since.
            current = scores is not None and scores.threshold == self.get_params()["threshold"]
            model.held_out_, model._unedited_scores = scores if current else None, None
        return model

    def _rows(self, X: Any, sample_weight: Any) -> TrainingRows | None:
        if X is None:
            if sample_weight is not None:
                raise InputError("sample_weight weighs the rows of X, so give X too.")
            return self._kept_rows.rows
        values, index = self._encode(X)
        weights = as_weights(sample_weight, len(index))
        return TrainingRows(values, np.ones(len(index)) if weights is None else weights)

    def _proper(self, edit: Edit) -> Edit:
        """The edit with the model's own name for its feature, and values that a file can hold."""
        fitted = self.fitted_
        if not can_be_edited(fitted):
            raise InputError(
                "Only a model with counted evidence, of a number or of two classes, can be edited."
            )
        _check(edit)
        feature: Any = edit.feature
        is_pair = isinstance(feature, tuple | list) or feature in self.pairs_
        if is_pair and feature not in fitted.names:
            feature = self.surface(feature).label
        else:
            feature = fitted.names[fitted.index(feature) - 1]
        between = None if edit.between is None else _two_ends(edit.between)
        levels = None if edit.levels is None else _some_levels(edit.levels)
        value = None if edit.value is None else float(edit.value)
        return Edit(feature, edit.action, between, levels, value, str(edit.reason or ""))


def _check(edit: Any) -> None:
    if not isinstance(edit, Edit):
        raise InputError(f"edits must be like a model's edits_, not {edit!r}.")
    if edit.action not in ACTIONS:
        raise InputError(f"action must be one of {', '.join(ACTIONS)}, not {edit.action!r}.")
    if edit.between is not None and edit.levels is not None:
        raise InputError("Give between or levels, not both.")
    value: Any = edit.value
    if edit.action == "set" and not (isinstance(value, Real) and abs(float(value)) < 1e100):
        raise InputError(f"'set' needs a number as its value, not {value!r}.")
    if edit.action != "set" and value is not None:
        raise InputError(f"Only 'set' takes a value, and {edit.action!r} does not.")


def _two_ends(between: Any) -> tuple[Any, Any]:
    if not pd.api.types.is_list_like(between) or len(ends := list(between)) != 2:
        raise InputError(f"between must be two values, like (80, 95), not {between!r}.")
    low, high = (
        None if isinstance(end, float) and end == side * math.inf else end
        for side, end in zip((-1, 1), map(_plain, ends), strict=True)
    )
    return low, high


def _some_levels(levels: Any) -> tuple[Any, ...]:
    if not pd.api.types.is_list_like(levels) or not (given := [*map(_plain, levels)]):
        raise InputError(f"levels must be a list of one or more, like ['north'], not {levels!r}.")
    return tuple(None if pd.isna(level) else level for level in given)


def _plain(value: Any) -> Any:
    """A value as a model file can hold it. A time of day becomes text."""
    if not (value is None or pd.api.types.is_scalar(value)):
        raise InputError(f"{value!r} is not a single value.")
    if isinstance(value, datetime.time):
        return value.isoformat()
    if isinstance(value, np.datetime64):
        return pd.Timestamp(value)
    if isinstance(value, np.timedelta64 | datetime.timedelta):
        return pd.Timedelta(value)
    return value.item() if isinstance(value, np.generic) else value

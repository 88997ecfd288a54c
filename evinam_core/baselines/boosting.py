"""The black box to compare with: scikit-learn's gradient-boosted trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.preprocessing import OrdinalEncoder

from evinam_core.baselines.answers import ChanceClassifier, StudentRegressor
from evinam_core.baselines.docstrings import with_settings
from evinam_core.baselines.forecasts import GAUSSIAN_DF
from evinam_core.data.columns import Column
from evinam_core.estimators.tabular import SearchSpace, TableEstimator
from evinam_core.training.learned.loop import validation_rows
from evinam_core.training.problem import Problem

# The most that scikit-learn's trees take. Rarer levels are pooled.
_MOST_LEVELS = 255
# The rounds after which a fit reports, and can be cancelled.
_STAGES = (10, 30, 70, 150, 300, 600, 1000)


@dataclass(eq=False, repr=False, kw_only=True)
class _Boosted(TableEstimator):
    learning_rate: float = 0.1
    max_leaf_nodes: int = 31
    min_samples_leaf: int = 10
    random_state: int | np.random.RandomState | None = 0

    @property
    def columns_(self) -> tuple[Column, ...]:
        """The features' names, types and levels."""
        return self._columns

    def search_space(self) -> SearchSpace:
        """What :func:`evinam_core.baselines.tune` searches.

        Returns
        -------
        dict
            The lowest and highest value of each setting.

        Examples
        --------
        >>> BoostedRegressor().search_space()["max_leaf_nodes"]
        (3, 64)
        """
        return {
            "learning_rate": (0.03, 0.3),
            "max_leaf_nodes": (3, 64),
            "min_samples_leaf": (2, 50),
        }

    @property
    def _fits_quickly(self) -> bool:
        return True

    def _fit(self, problem: Problem) -> None:
        y, monitor = problem.y, problem.monitor
        held = validation_rows(torch.tensor(y), problem.generator, problem.groups).numpy()
        if problem.n_classes and not np.isin(y[held], y[~held]).all():
            # The validation groups hold a whole class, which the trees would then never see.
            held = validation_rows(torch.tensor(y), problem.generator).numpy()
        weights = np.ones(len(y)) if problem.weights is None else problem.weights.numpy()
        if problem.n_classes:
            held &= np.isin(y, y[~held])
        points = np.column_stack(problem.values)
        # The trees cannot bin a column that has no value at all.
        points[:, np.isnan(points[~held]).all(0)] = 0
        is_level = np.array([column.kind == "category" for column in problem.columns])
        levels = OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=_MOST_LEVELS
        )
        pooling = (is_level, levels.fit(points[:, is_level])) if is_level.any() else None
        points = _pooled(points, pooling)
        # The trees' own tolerances and single-precision gradients assume a target of order one.
        centre, unit = (0.0, 1.0) if problem.n_classes else (y.mean(), y.std())
        y = (y - centre) / unit

        kind = (
            HistGradientBoostingClassifier if problem.n_classes else HistGradientBoostingRegressor
        )
        trees = kind(
            **self.get_params(), categorical_features=is_level, early_stopping=True, warm_start=True
        )
        for stage, rounds in enumerate(_STAGES, start=1):
            trees.set_params(max_iter=rounds)
            trees.fit(
                points[~held],
                y[~held],
                None if problem.weights is None else weights[~held],
                X_val=points[held],
                y_val=y[held],
                sample_weight_val=weights[held],
            )
            monitor.report(stage / len(_STAGES), loss := -float(trees.validation_score_[-1]))
            if trees.n_iter_ < rounds:
                break
        self._columns, self._pooling, self._trees = problem.columns, pooling, trees
        # A regressor's loss is half its mean squared error.
        self._units = centre, unit, unit * max((2 * loss) ** 0.5, 1e-6)

    def _points(self, X: Any) -> tuple[np.ndarray, pd.Index]:
        values, index = self._encode(X)
        return _pooled(np.column_stack(values), self._pooling), index


def _pooled(points: np.ndarray, pooling: tuple[np.ndarray, OrdinalEncoder] | None) -> np.ndarray:
    if pooling is not None:
        is_level, levels = pooling
        points[:, is_level] = levels.transform(points[:, is_level])
    return points


@with_settings
class BoostedRegressor(StudentRegressor, _Boosted):
    """Gradient-boosted trees. The intervals, from the validation errors, have one width.

    Examples
    --------
    >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
    >>> BoostedRegressor().fit(X, y).score(X, y) > 0.9
    True
    """

    def _forecast(self, X: Any) -> pd.DataFrame:
        points, index = self._points(X)
        centre, unit, noise = self._units
        student = {"location": centre + unit * self._trees.predict(points), "scale": noise}
        rest = {"df": GAUSSIAN_DF, "aleatoric": np.nan, "epistemic": np.nan}
        return pd.DataFrame(student | rest, index=index)


@with_settings
class BoostedClassifier(ChanceClassifier, _Boosted):
    """Gradient-boosted trees for classes.

    Examples
    --------
    >>> X, y = [[x] for x in range(100)], ["low"] * 50 + ["high"] * 50
    >>> BoostedClassifier().fit(X, y).predict([[5], [95]]).tolist()
    ['low', 'high']
    """

    def _forecast(self, X: Any) -> list[np.ndarray]:
        points, _ = self._points(X)
        chances = np.zeros((len(points), len(self.classes_)))
        chances[:, self._trees.classes_.astype(int)] = self._trees.predict_proba(points)
        return [chances, 1 - (chances**2).sum(1), np.full(len(points), np.nan)]

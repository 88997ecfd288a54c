"""What the regressor and the classifier have in common."""

import os
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from evinam_core import inputs
from evinam_core.data.columns import Column, encode
from evinam_core.errors import InputError
from evinam_core.explain import bands, contributions, domain, shapes, shifts
from evinam_core.explain.results import Bands, Explanation, Scale
from evinam_core.metrics import Scores
from evinam_core.model.activations import ActivationName
from evinam_core.tabular import SearchSpace, TableEstimator
from evinam_core.training import learned
from evinam_core.training.fit import fit
from evinam_core.training.problem import Problem


class EviNAM(TableEstimator):
    """The shared methods of :class:`EviNAMRegressor` and :class:`EviNAMClassifier`."""

    def __init__(
        self,
        *,
        evidence: str = "counted",
        regularisation: float = 0.01,
        regulariser: str = "meinert",
        learning_rate: float = 0.04,
        link_at: str = "feature",
        activation: ActivationName = "softplus",
        device: str = "auto",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.evidence = evidence
        self.regularisation = regularisation
        self.regulariser = regulariser
        self.learning_rate = learning_rate
        self.link_at = link_at
        self.activation = activation
        self.device = device
        self.random_state = random_state

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with any scores set as ``held_out_``, for :func:`evinam_core.load`."""
        from evinam_core import model_file

        model_file.save(self, path)

    @property
    def columns_(self) -> tuple[Column, ...]:
        return tuple(term.column for term in self.fitted_.layout.terms)

    @property
    def shape_scale(self) -> Scale:
        """What the shapes are measured in."""
        return shapes.scale_of(self.fitted_)

    def search_space(self) -> SearchSpace:
        if self.evidence == "counted":
            return {}
        return {"learning_rate": (0.005, 0.15), "regularisation": (1e-4, 0.3)}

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

    def _fit(self, problem: Problem) -> None:
        self.fitted_ = fit(problem, self._settings())
        self.held_out_: Scores | None = None

    def _settings(self) -> learned.Settings | None:
        if self.evidence == "counted":
            return None
        forwarded = self.link_at == "feature"
        return learned.Settings(
            self.regularisation, self.regulariser, self.learning_rate, forwarded, self.activation
        )

    def _errors(self, X: Any, y: pd.Series, output: int) -> np.ndarray:
        raise NotImplementedError

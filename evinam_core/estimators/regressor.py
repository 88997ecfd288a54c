"""The regressor."""

from typing import Any

import numpy as np
import pandas as pd

from evinam_core.errors import InputError
from evinam_core.estimators import inputs
from evinam_core.estimators.base import EviNAM
from evinam_core.estimators.tabular import Regressor
from evinam_core.model.families.base import NumberFamily, RowParameters
from evinam_core.model.protocols import Predictive


class EviNAMRegressor(Regressor, EviNAM):
    """Predict a number as a sum of one shape per feature, with both kinds of uncertainty.

    Parameters
    ----------
    evidence : {"counted", "learned"}
        ``"counted"`` takes ν from the training rows that support a prediction, and has nothing to
        tune. ``"learned"`` is the paper's model, in which networks output all four parameters.
    interactions : int or list of pairs of feature names
        The most pairwise terms to look for, or the ones to fit. Needs counted evidence.
    monotone : dict, optional
        1 for each feature whose shape may only rise, and -1 if it may only fall. Needs counted
        evidence. Such a feature is in no pair.
    link : {"identity", "log"}
        With ``"log"``, effects multiply. Every target must be above zero.
    regularisation : float
        With learned evidence, λ of the paper's Eq. 3.
    regulariser : {"meinert", "amini"}
        With learned evidence, the penalty of Eq. 3, or the plain error times the evidence.
    learning_rate : float
        With learned evidence, Adam's first rate.
    link_at : {"feature", "sum"}
        With learned evidence, where the link stands: before the sum (Eq. 8), or after it (Eq. 6),
        where no feature has a share of the uncertainties.
    activation : {"softplus", "exp", "elu"}
        With learned evidence, that link.
    device : {"auto", "cpu", "cuda"}
    random_state : int, RandomState or None

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"size": rng.uniform(30, 90, 500), "lift": rng.choice(["yes", None], 500)})
    >>> y = 2 * X["size"] + 10 * (X["lift"] == "yes") + rng.normal(0, 3, 500)
    >>> model = EviNAMRegressor().fit(X, y)
    >>> flat = pd.DataFrame({"size": [50], "lift": ["yes"]})
    >>> model.predict(flat).round(), model.predict_interval(flat).round()
    (array([110.]), array([[105., 115.]]))
    >>> why = model.explain(flat)
    >>> round(why.base + why.contributions.sum(axis=1).item())
    110
    """

    def predict(self, X: Any) -> np.ndarray:
        """The base plus every term's contribution."""
        values, tables = self._encode(X)[0], self.fitted_.tables
        return self._family.mean(*self.fitted_.evaluate(values, lambda rows: [tables.mean(rows)]))

    def predictive(self, X: Any) -> Predictive:
        """Each row's distribution, from which intervals, exceedance and scores all come."""
        return self._family.predictive(self._parameters(self._encode(X)[0]))

    def predict_interval(self, X: Any, confidence_level: float = 0.9) -> np.ndarray:
        """The lower and upper end, (rows, 2), of a central interval for the target.

        It is the row's Student-t interval, corrected where held-out errors contradict that
        distribution, and it does not cross zero if no training target did.
        """
        inputs.check_share("confidence_level", confidence_level)
        return self.predictive(X).interval(confidence_level)

    def predict_distribution(self, X: Any) -> pd.DataFrame:
        """The ``location``, ``scale`` and ``df`` of the Student-t that each target follows.

        With the log link, it is the target's log that follows it.
        """
        return self.predictive(X).parameters.set_axis(inputs.as_frame(X).index)

    def predict_exceedance(self, X: Any, limit: float) -> np.ndarray:
        """The chance that the target is above ``limit``, on the footing of ``predict_interval``."""
        if np.ndim(limit) or np.isnan(limit):
            raise InputError("The limit must be a number, the same for all rows.")
        return self.predictive(X).exceedance(limit)

    def predict_uncertainty(self, X: Any) -> pd.DataFrame:
        """The prediction, both uncertainties in the target's units, and the NIG's parameters.

        ``epistemic / aleatoric`` is ``nu ** -0.5``, the paper's Eq. 4. With the log link, the
        parameters are those of the target's log.
        """
        values, index = self._encode(X)
        rows = self._parameters(values)
        aleatoric, epistemic = self._family.uncertainties(rows)
        columns = {"prediction": self._family.mean(rows.total)} | rows._asdict()
        columns |= {"aleatoric": aleatoric, "epistemic": epistemic}
        return pd.DataFrame(columns, index=index).drop(columns="total")

    @property
    def _family(self) -> NumberFamily:
        assert isinstance(self.fitted_.family, NumberFamily)
        return self.fitted_.family

    def _parameters(self, values: list[np.ndarray]) -> RowParameters:
        tables = self.fitted_.tables
        return RowParameters(
            *self.fitted_.evaluate(values, lambda at: (tables.mean(at), *tables.distribution(at)))
        )

    def _errors(self, X: Any, y: pd.Series) -> np.ndarray:
        rows = self._parameters(self._encode(X)[0])
        return self._family.residuals(inputs.numeric_target(y), rows)[:, None]

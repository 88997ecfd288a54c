"""The two scikit-learn estimators."""

from typing import Any

import numpy as np
import pandas as pd

from evinam_core import inputs
from evinam_core.base import EviNAM
from evinam_core.errors import InputError
from evinam_core.model.calibration import Calibration
from evinam_core.model.nig import NIG, median
from evinam_core.tabular import Classifier, Regressor
from evinam_core.training import learned

# Keeps both ends of an interval finite and above zero.
_MOST_LOG = 700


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
        return self._predict(self._encode(X)[0])

    def predict_interval(self, X: Any, confidence_level: float = 0.9) -> np.ndarray:
        """The lower and upper end, (rows, 2), of a central interval for the target.

        It is the row's Student-t interval, corrected where held-out errors contradict that
        distribution, and it does not cross zero if no training target did.
        """
        inputs.check_share("confidence_level", confidence_level)
        gamma, width, alpha = self._student(X)
        ends = gamma[:, None] + width[:, None] * self._calibration.reach(confidence_level, alpha)
        if self.fitted_.is_log:
            return np.exp(ends.clip(-_MOST_LOG, _MOST_LOG))
        return ends.clip(*self._calibration.bounds)

    def predict_distribution(self, X: Any) -> pd.DataFrame:
        """The ``location``, ``scale`` and ``df`` of the Student-t that each target follows.

        With the log link, it is the target's log that follows it.
        """
        gamma, width, alpha = self._student(X)
        columns = {"location": gamma, "scale": width, "df": 2 * alpha}
        return pd.DataFrame(columns, index=inputs.as_frame(X).index)

    def predict_exceedance(self, X: Any, limit: float) -> np.ndarray:
        """The chance that the target is above ``limit``, on the footing of ``predict_interval``."""
        if np.ndim(limit) or np.isnan(limit):
            raise InputError("The limit must be a number, the same for all rows.")
        gamma, width, alpha = self._student(X)
        lowest, highest = self._calibration.bounds
        limit = float(self._linked(np.array(limit)))
        if not lowest < limit < highest and not limit == lowest == 0:
            return np.full(len(gamma), float(limit <= lowest))
        return self._calibration.chance_above((limit - gamma) / width, alpha)

    def predict_uncertainty(self, X: Any) -> pd.DataFrame:
        """The prediction, both uncertainties in the target's units, and the NIG's parameters.

        ``epistemic / aleatoric`` is ``nu ** -0.5``, the paper's Eq. 4. With the log link, the
        parameters are those of the target's log.
        """
        values, index = self._encode(X)
        parts = self.fitted_.evaluate(values, self.fitted_.tables.distribution)
        columns = dict(zip(NIG._fields, parts, strict=True))
        prediction = columns["gamma"]
        if self.fitted_.is_log:
            prediction = self._predict(values)
            columns |= {name: columns[name] * prediction for name in ("aleatoric", "epistemic")}
        return pd.DataFrame({"prediction": prediction, **columns}, index=index)

    def _predict(self, values: list[np.ndarray]) -> np.ndarray:
        (total,) = self.fitted_.evaluate(values, lambda rows: [self.fitted_.tables.mean(rows)])
        return np.exp(total) if self.fitted_.is_log else total

    def _linked(self, target: np.ndarray) -> np.ndarray:
        """On the scale of γ. What has no log is below every value."""
        if not self.fitted_.is_log:
            return target
        with np.errstate(divide="ignore"):
            return np.log(target.clip(min=0))

    @property
    def _calibration(self) -> Calibration:
        assert self.fitted_.noise is not None
        return self.fitted_.noise.calibration

    def _student(self, X: Any) -> list[np.ndarray]:
        """Each row's centre, scale and α."""
        values, _ = self._encode(X)
        distribution = self.fitted_.tables.distribution
        return self.fitted_.evaluate(
            values, lambda rows: ((nig := distribution(rows)).gamma, nig.width, nig.alpha)
        )

    def _errors(self, X: Any, y: pd.Series) -> np.ndarray:
        tables = self.fitted_.tables
        (gamma,) = self.fitted_.evaluate(self._encode(X)[0], lambda rows: [median(tables, rows)])
        errors = self._linked(inputs.numeric_target(y)) - gamma
        return np.where(np.isinf(errors), np.nan, errors)[:, None]


class EviNAMClassifier(Classifier, EviNAM):
    """Predict one of two or more classes, with probabilities that split exactly by feature.

    Takes the parameters of :class:`EviNAMRegressor`. Counted evidence adds the features' log-odds.
    Learned evidence adds their votes (the paper's Eq. 9), which is much less accurate with more
    than two classes; ``regularisation`` then weighs the KL term, and ``regulariser`` is unused.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"calls": rng.integers(0, 10, 500)})
    >>> y = np.where(X["calls"] + rng.normal(0, 1, 500) > 5, "leaves", "stays")
    >>> model = EviNAMClassifier().fit(X, y)
    >>> customers = pd.DataFrame({"calls": [1, 8, 80]})
    >>> model.predict(customers[:2]).tolist()
    ['stays', 'leaves']
    >>> model.predict_uncertainty(customers)["epistemic"].round(1).tolist()
    [0.0, 0.0, 1.0]
    """

    def predict_proba(self, X: Any) -> np.ndarray:
        """The Dirichlet's mean, (rows, classes), in the order of ``classes_``."""
        values, _ = self._encode(X)
        return self.fitted_.evaluate(
            values, lambda rows: [self.fitted_.tables.probabilities(rows)]
        )[0]

    def predict_uncertainty(self, X: Any) -> pd.DataFrame:
        """The most probable class and both uncertainties, each between 0 and 1.

        ``aleatoric`` is the chance that two rows just like this one differ in class.
        ``epistemic`` is the share of the Dirichlet's strength that no evidence supplies.
        """
        values, index = self._encode(X)
        distribution = self.fitted_.tables.distribution
        best, aleatoric, epistemic = self.fitted_.evaluate(
            values, lambda rows: ((whole := distribution(rows))[0].argmax(1), *whole[1:])
        )
        columns = {
            "prediction": self.classes_[best],
            "aleatoric": aleatoric,
            "epistemic": epistemic,
        }
        return pd.DataFrame(columns, index=index)

    def _settings(self) -> learned.Settings | None:
        if self.link_at == "sum":
            raise InputError(
                'With link_at="sum" class probabilities would not split by feature. '
                "For that, use evinam_core.baselines.NAMClassifier."
            )
        return super()._settings()

    def _errors(self, X: Any, y: pd.Series) -> np.ndarray:
        inputs.check_labels(y, self.classes_)
        hits = np.column_stack([y.isin([label]) for label in self.classes_])
        return np.where(y.isna().to_numpy()[:, None], np.nan, hits) - self.predict_proba(X)

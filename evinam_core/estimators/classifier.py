"""The classifier."""

from typing import Any

import numpy as np
import pandas as pd

from evinam_core.errors import InputError
from evinam_core.estimators import inputs
from evinam_core.estimators.base import EviNAM
from evinam_core.estimators.tabular import Classifier
from evinam_core.training.learned.fit import Settings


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

    def _settings(self) -> Settings | None:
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

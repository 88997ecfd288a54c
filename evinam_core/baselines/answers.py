"""The answers that every baseline gives, under the names that EviNAM uses."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from evinam_core.estimators import inputs
from evinam_core.estimators.tabular import Classifier, Regressor
from evinam_core.model.families.calibration import Calibration
from evinam_core.model.families.student import StudentT


class StudentRegressor(Regressor):
    """A regressor's answers, from the columns that ``_forecast`` gives."""

    def predict(self, X: Any) -> np.ndarray:
        return self._forecast(X)["location"].to_numpy(copy=True)

    def predict_distribution(self, X: Any) -> pd.DataFrame:
        """The ``location``, ``scale`` and ``df`` of the Student-t that each target follows."""
        return self._forecast(X)[["location", "scale", "df"]]

    def predictive(self, X: Any) -> StudentT:
        """Each row's distribution, from which its scores come."""
        location, scale, df = self.predict_distribution(X).to_numpy().T
        return StudentT(location, scale, df / 2, Calibration.none())

    def predict_interval(self, X: Any, confidence_level: float = 0.9) -> np.ndarray:
        """The lower and upper end, (rows, 2), of a central interval for the target."""
        inputs.check_share("confidence_level", confidence_level)
        location, scale, df = self.predict_distribution(X).to_numpy().T
        distinct, positions = np.unique(df, return_inverse=True)
        half_width = scale * stats.t.ppf((1 + confidence_level) / 2, distinct)[positions]
        return np.column_stack([location - half_width, location + half_width])

    def predict_uncertainty(self, X: Any) -> pd.DataFrame:
        """The prediction and both uncertainties in the target's units; NaN where there is none."""
        frame = self._forecast(X).drop(columns=["scale", "df"])
        return frame.rename(columns={"location": "prediction"})

    def _forecast(self, X: Any) -> pd.DataFrame:
        raise NotImplementedError


class ChanceClassifier(Classifier):
    """A classifier's answers, from what ``_forecast`` gives."""

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes), in the order of ``classes_``."""
        return self._forecast(X)[0]

    def predict_uncertainty(self, X: Any) -> pd.DataFrame:
        """The most probable class and both uncertainties, in 0..1: NaN if the method has none."""
        chances, aleatoric, epistemic = self._forecast(X)
        best = self.classes_[chances.argmax(1)]
        columns = {"prediction": best, "aleatoric": aleatoric, "epistemic": epistemic}
        return pd.DataFrame(columns, index=inputs.as_frame(X).index)

    def _forecast(self, X: Any) -> list[np.ndarray]:
        """The probabilities, the aleatoric and the epistemic uncertainty."""
        raise NotImplementedError

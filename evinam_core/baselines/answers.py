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
        """Predict the target.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)

        Returns
        -------
        array of shape (rows,)

        Examples
        --------
        >>> from evinam_core.baselines import BoostedRegressor
        >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
        >>> model = BoostedRegressor().fit(X, y)
        >>> np.sign(model.predict([[-30], [30]]))
        array([-1.,  1.])
        """
        return self._forecast(X)["location"].to_numpy(copy=True)

    def predict_distribution(self, X: Any) -> pd.DataFrame:
        """The ``location``, ``scale`` and ``df`` of the Student-t that each target follows.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> from evinam_core.baselines import BoostedRegressor
        >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
        >>> model = BoostedRegressor().fit(X, y)
        >>> model.predict_distribution(X).columns.tolist()
        ['location', 'scale', 'df']
        """
        return self._forecast(X)[["location", "scale", "df"]]

    def predictive(self, X: Any) -> StudentT:
        """Each row's distribution, from which its scores come.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)

        Returns
        -------
        Predictive
            As from :meth:`evinam_core.EviNAMRegressor.predictive`.

        Examples
        --------
        >>> from evinam_core.baselines import BoostedRegressor
        >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
        >>> model = BoostedRegressor().fit(X, y)
        >>> model.predictive([[-30], [30]]).exceedance(0).round()
        array([0., 1.])
        """
        location, scale, df = self.predict_distribution(X).to_numpy().T
        return StudentT(location, scale, df / 2, Calibration.none())

    def predict_interval(self, X: Any, confidence_level: float = 0.9) -> np.ndarray:
        """A central interval for each row's target.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
        confidence_level : float
            The share of the targets that the intervals should hold, between 0 and 1.

        Returns
        -------
        array of shape (rows, 2)
            The lower and the upper end.

        Examples
        --------
        >>> from evinam_core.baselines import BoostedRegressor
        >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
        >>> model = BoostedRegressor().fit(X, y)
        >>> model.predict_interval(X, confidence_level=0.8).shape
        (100, 2)
        """
        inputs.check_share("confidence_level", confidence_level)
        location, scale, df = self.predict_distribution(X).to_numpy().T
        distinct, positions = np.unique(df, return_inverse=True)
        half_width = scale * stats.t.ppf((1 + confidence_level) / 2, distinct)[positions]
        return np.column_stack([location - half_width, location + half_width])

    def predict_uncertainty(self, X: Any) -> pd.DataFrame:
        """The prediction and both uncertainties in the target's units; NaN where there is none.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> from evinam_core.baselines import BoostedRegressor
        >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
        >>> model = BoostedRegressor().fit(X, y)
        >>> model.predict_uncertainty(X).columns.tolist()
        ['prediction', 'aleatoric', 'epistemic']
        """
        frame = self._forecast(X).drop(columns=["scale", "df"])
        return frame.rename(columns={"location": "prediction"})

    def _forecast(self, X: Any) -> pd.DataFrame:
        raise NotImplementedError


class ChanceClassifier(Classifier):
    """A classifier's answers, from what ``_forecast`` gives."""

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)

        Returns
        -------
        array of shape (rows, classes)
            In the order of ``classes_``.

        Examples
        --------
        >>> from evinam_core.baselines import BoostedClassifier
        >>> X, y = [[x] for x in range(100)], ["low"] * 50 + ["high"] * 50
        >>> model = BoostedClassifier().fit(X, y)
        >>> model.predict_proba([[95]]).round()
        array([[1., 0.]])
        """
        return self._forecast(X)[0]

    def predict_uncertainty(self, X: Any) -> pd.DataFrame:
        """The most probable class and both uncertainties, in 0..1: NaN if the method has none.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> from evinam_core.baselines import BoostedClassifier
        >>> X, y = [[x] for x in range(100)], ["low"] * 50 + ["high"] * 50
        >>> model = BoostedClassifier().fit(X, y)
        >>> model.predict_uncertainty(X).columns.tolist()
        ['prediction', 'aleatoric', 'epistemic']
        """
        chances, aleatoric, epistemic = self._forecast(X)
        best = self.classes_[self._decisions(chances)]
        columns = {"prediction": best, "aleatoric": aleatoric, "epistemic": epistemic}
        return pd.DataFrame(columns, index=inputs.as_frame(X).index)

    def _forecast(self, X: Any) -> list[np.ndarray]:
        """The probabilities, the aleatoric and the epistemic uncertainty."""
        raise NotImplementedError

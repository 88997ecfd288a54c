"""The estimators' methods that compare new rows with the training rows."""

import copy
from collections.abc import Collection, Hashable
from typing import Any, Self

import pandas as pd

from evinam_core.data.columns import encode
from evinam_core.data.examples import groups_in
from evinam_core.domain import check, shifts
from evinam_core.domain.model import Domain
from evinam_core.estimators import inputs
from evinam_core.estimators.tabular import TableEstimator
from evinam_core.model.fitted import Fitted


class DomainCheckMixin(TableEstimator):
    """The domain check of a fitted EviNAM."""

    fitted_: Fitted
    domain_: Domain

    def check_domain(
        self, X: Any, false_alarm_rate: float = 0.01, *, with_partner: bool = False
    ) -> pd.DataFrame:
        """Find the rows that are unlike the training rows, on which the model cannot be trusted.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.
        false_alarm_rate : float
            A row is ``flagged`` if its ``p_value`` is at most this.
        with_partner : bool
            Add the column ``partner``: the other feature of a flagged combination.

        Returns
        -------
        DataFrame
            ``score`` ranks the rows, oddest highest. ``p_value`` is the share of ordinary rows that
            would look as odd, and is 0 for a value beyond the range or in a gap, a new category, or
            a missing value where training had none. ``feature`` is the one most responsible, and a
            ``flagged`` row has a ``reason``.

        Examples
        --------
        >>> import numpy as np
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> model.check_domain(pd.DataFrame({"dose": [1, 40]}))["reason"].tolist()
        ['', 'dose is 40, above the training range of −3 to 3.']
        """
        inputs.check_share("false_alarm_rate", false_alarm_rate)
        cells = self._features(X)
        values = encode(self.columns_, cells)
        found = check.check_domain(self.fitted_, self.domain_, values, cells, false_alarm_rate)
        return found if with_partner else found.drop(columns="partner")

    def column_shifts(self, X: Any, groups: Any = None) -> pd.DataFrame:
        """Compare each feature's spread in ``X`` with its spread in training, most changed first.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.
        groups : array of shape (rows,), optional
            Labels the rows that belong together, which are less evidence of a shift than separate
            rows. By default it is the column ``groups_name_``, if ``X`` has it.

        Returns
        -------
        DataFrame
            ``shift`` is the share of the rows that would have to move for the two to match. A
            feature has ``shifted`` if that is over a tenth and, among 20 rows or more, beyond
            chance.

        Examples
        --------
        >>> import numpy as np
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> [model.column_shifts(rows)["shifted"].item() for rows in (X, X + 2)]
        [False, True]
        """
        values, _ = self._encode(X)
        if groups is None and inputs.has_names(X):
            groups = groups_in(inputs.as_frame(X), self.groups_name_)
        groups = inputs.as_groups(groups, len(values[0]))
        return shifts.column_shifts(self.fitted_, self.domain_, values, self.n_copies_, groups)

    def expecting_new(self, features: Collection[Hashable]) -> Self:
        """A twin that does not flag a row merely for a new value of these ``features``.

        Its predictions and uncertainties are the same, and a missing value is flagged as before.
        In a combination, a value beyond the range counts as its nearest end, which adds some
        false alarms.

        Parameters
        ----------
        features : collection of str
            Those in which new values are normal, such as a date.

        Returns
        -------
        estimator
            A shallow copy. This model is unchanged.

        Examples
        --------
        >>> import numpy as np
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> new = pd.DataFrame({"dose": [9]})
        >>> [m.check_domain(new)["flagged"].item() for m in (model, model.expecting_new(["dose"]))]
        [True, False]
        """
        twin, names = copy.copy(self), self.fitted_.names
        positions = [index for index, name in enumerate(names) if name in features]
        twin.domain_ = self.domain_.expecting_new(positions)
        return twin

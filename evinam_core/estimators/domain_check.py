"""The estimators' methods that compare new rows with the training rows."""

import copy
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import Any, Self

import pandas as pd

from evinam_core.data.columns import encode, match_columns
from evinam_core.data.examples import groups_in
from evinam_core.domain import check, declared, shifts
from evinam_core.domain.lazy import LazyDomain
from evinam_core.domain.model import Domain
from evinam_core.estimators import inputs
from evinam_core.estimators.tabular import TableEstimator
from evinam_core.model.fitted import Fitted


class DomainCheckMixin(TableEstimator):
    """The domain check of a fitted EviNAM."""

    fitted_: Fitted
    _domain: LazyDomain

    @property
    def domain_(self) -> Domain:
        """The domain check, which is fitted at its first use."""
        return self._domain.get()

    def _set_domain(self, domain: Domain) -> None:
        self._domain = LazyDomain(self.fitted_, domain)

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
            Add the columns ``partner``, the other feature of a flagged combination, and ``named``,
            a tuple of the features in all of the row's faults.

        Returns
        -------
        DataFrame
            ``score`` ranks the rows, oddest highest. ``p_value`` is the share of ordinary rows that
            would look as odd, and is 0 for a value that was declared invalid. ``feature`` is the
            one most responsible, and a ``flagged`` row has a ``reason`` that lists its faults.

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
        found = check.check_domain(
            self.fitted_.layout, self.domain_, values, cells, false_alarm_rate
        )
        return found if with_partner else found.drop(columns=["partner", "named"])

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
        A new value takes no part in the row's combinations.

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
        twin._set_domain(self.domain_.expecting_new(positions))
        return twin

    def declaring(self, valid: Mapping[Hashable, Any]) -> Self:
        """A twin that goes by what you know to be valid, instead of by the training values.

        Any other value of such a feature is always flagged, and no valid one is flagged for being
        new. This is saved with the model, and changes no prediction.

        Parameters
        ----------
        valid : dict
            For a number or a date ``(lowest, highest)``, where training still judges an end
            that is None. For a category, a list of labels. None takes an earlier declaration away.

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
        >>> model = EviNAMRegressor().fit(X, y).declaring({"dose": (0, 10)})
        >>> model.check_domain(pd.DataFrame({"dose": [-1, 9]}))["reason"].tolist()
        ['dose is −1, outside its valid range of 0 to 10.', '']
        """
        columns, rules = self.columns_, list(self.domain_.rules)
        names = [column.name for column in columns]
        for name, each in valid.items():
            (at,) = match_columns([name], names, "The model has no feature {}.")
            rules[at] = declared.declare(rules[at], columns[at], each)
        twin = copy.copy(self)
        twin._set_domain(replace(self.domain_, rules=tuple(rules)))
        return twin

    @property
    def declared_(self) -> dict[Hashable, Any]:
        """What `declaring` has been given, by feature."""
        pairs = zip(self.domain_.rules, self.columns_, strict=True)
        return {
            each.name: declared.as_declared(rule, each) for rule, each in pairs if rule.declared
        }

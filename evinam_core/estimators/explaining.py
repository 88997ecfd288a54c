"""The estimators' methods that say what drives a prediction."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from evinam_core.data.columns import encode
from evinam_core.data.examples import Examples
from evinam_core.errors import InputError
from evinam_core.estimators import inputs, settings
from evinam_core.estimators.tabular import TableEstimator
from evinam_core.explain import bands, contributions, effects, shapes, surfaces
from evinam_core.explain.averages import average_change
from evinam_core.model import budgets
from evinam_core.model.fitted import Fitted
from evinam_core.model.results import AverageChange, Bands, Explanation, Scale, Surface
from evinam_core.training.counted.pairs import search


class ExplainingMixin(TableEstimator):
    """Contributions, shapes, pairs and importance of a fitted EviNAM."""

    fitted_: Fitted

    @property
    def shape_scale(self) -> Scale:
        """What the shapes are measured in."""
        return self.fitted_.scale

    @property
    def pairs_(self) -> dict[str, tuple[Hashable, Hashable]]:
        """The two features of each pairwise term, by its label."""
        return {label: self.fitted_.features_of(pair) for label, pair in self.fitted_.pairs.items()}

    def explain(self, X: Any, target_class: Any = None, *, relative_to: Any = None) -> Explanation:
        """Split each row's prediction, and both of its uncertainties, over the features.

        A classifier explains the probability of ``target_class``.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.
        target_class : label, optional
            For a classifier: by default the second of two classes, and otherwise the first.
        relative_to : Series, dict, or one row of a DataFrame or array, optional
            Explain the difference from this row, whose prediction is then the ``base``. A value
            that equals this row's gets exactly zero. A pair gets a part only if both of its
            features differ. The uncertainties are still each row's own.

        Returns
        -------
        Explanation
            Its ``base`` and a row's ``contributions`` add up to that row's ``prediction``.

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> why = model.explain(X)
        >>> np.allclose(why.base + why.contributions.sum(axis=1), model.predict(X))
        True
        >>> model.explain(X[:1], relative_to={"dose": -3}).contributions["dose"].item()
        0.0
        """
        (values, index), (output, target_class) = self._encode(X), self._output(target_class)
        reference = None if relative_to is None else self._encode(inputs.as_row(relative_to))[0]
        return contributions.explain(self.fitted_, values, index, output, target_class, reference)

    def _average_change(self, X: Any, classes: Sequence[str]) -> AverageChange:
        return average_change(self.fitted_, self._encode(X)[0], classes)

    def shape(self, feature: Hashable, target_class: Any = None) -> pd.DataFrame:
        """One feature's effect at each of its knots or levels, on ``shape_scale``.

        Parameters
        ----------
        feature : str, or a pair
            For a pair, the result is the ``frame`` of its ``surface``.
        target_class : label, optional
            For a classifier: by default the second of two classes, and otherwise the first.

        Returns
        -------
        DataFrame
            A row for each ``value``, a missing one last. ``aleatoric`` is the mean over the
            training rows near the value, ``epistemic`` the standard deviation of the
            ``contribution``, and ``count`` the number of those rows. The two ``_share`` columns
            are the feature's own parts, as in the paper's Figure 2. A classifier's ``chance`` is
            the class's mean chance over the training rows, had they all this value.

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> model.shape("dose")[["value", "contribution"]].iloc[-1].round().tolist()
        [3.0, 6.0]
        """
        check_is_fitted(self)
        is_pair = isinstance(feature, tuple | list) or feature in self.pairs_
        if is_pair and feature not in self.fitted_.names:
            return self.surface(feature, target_class).frame
        index, output = self.fitted_.index(feature), self._output(target_class)[0]
        return shapes.shape(self.fitted_, index, output).drop(
            columns="chance_slope", errors="ignore"
        )

    def effects(
        self,
        reference: Mapping[Hashable, Any] | None = None,
        target_class: Any = None,
        confidence_level: float = 0.9,
    ) -> pd.DataFrame:
        """Each feature's effect against a reference value, with the others held as they are.

        Effects are odds ratios for a counted classifier, ratios under the log link, and otherwise
        differences. Pairs and an exposure are left out.

        Parameters
        ----------
        reference : dict, optional
            The value to compare with, by feature. By default it is the commonest level, or a round
            number near the median.
        target_class : label, optional
            For a classifier: by default the second of two classes, and otherwise the first.
        confidence_level : float
            The level of the intervals, between 0 and 1.

        Returns
        -------
        DataFrame
            ``feature``, ``value``, ``effect``, and the interval's ``low`` and ``high``. It lists
            all levels, and of a curve five values from about its 5th to 95th percentile. The
            reference's own interval has no width. With learned evidence the others are NaN.

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"smoker": ["no", "yes"] * 200})
        >>> y = 3 * (X["smoker"] == "yes") + np.random.default_rng(0).normal(0, 0.1, 400)
        >>> EviNAMRegressor().fit(X, y).effects(reference={"smoker": "no"}).round(1)
          feature value  effect  low  high
        0  smoker    no     0.0  0.0   0.0
        1  smoker   yes     3.0  3.0   3.0
        """
        check_is_fitted(self)
        inputs.check_share("confidence_level", confidence_level)
        if not isinstance(reference, Mapping | None):
            raise InputError(f"reference must be like {{'smoker': 'no'}}, not {reference!r}.")
        output = self._output(target_class)[0]
        return effects.effects(self.fitted_, reference or {}, output, confidence_level)

    def surface(self, pair: Any, target_class: Any = None) -> Surface:
        """A pairwise term: the part of two features' effect that their own shapes cannot hold.

        Parameters
        ----------
        pair : str or tuple
            A label in ``pairs_``, or the two features in either order.
        target_class : label, optional
            For a classifier: by default the second of two classes, and otherwise the first.

        Returns
        -------
        Surface

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor
        >>> rng = np.random.default_rng(0)
        >>> X = pd.DataFrame(rng.uniform(-1, 1, (300, 2)), columns=["a", "b"])
        >>> y = X["a"] * X["b"] + rng.normal(0, 0.1, 300)
        >>> model = EviNAMRegressor(interactions=[("a", "b")]).fit(X, y)
        >>> model.surface(("a", "b")).frame.columns.tolist()
        ['first', 'second', 'contribution', 'epistemic', 'count']
        """
        check_is_fitted(self)
        wanted = set(pair) if isinstance(pair, tuple | list) else None
        for label, features in self.pairs_.items():
            if set(features) == wanted or label == pair:
                return surfaces.surface(self.fitted_, label, *self._output(target_class))
        known = ", ".join(self.pairs_) or "none"
        raise InputError(f"The model has no pair {pair!r}. Its pairs: {known}.")

    def rank_pairs(
        self, X: Any, y: Any, most: int = 10, sample_weight: Any = None, groups: Any = None
    ) -> pd.DataFrame:
        """The pairs for which the model's errors on these rows show evidence, best first.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.
        y : array of shape (rows,)
            The observed target.
        most : int
            The most pairs to list.
        sample_weight, groups : array of shape (rows,), optional
            As in ``fit``.

        Returns
        -------
        DataFrame
            The ``first`` and ``second`` feature, and the ``gain``: roughly the share of the
            squared error that the pair would remove.

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor
        >>> rng = np.random.default_rng(0)
        >>> X = pd.DataFrame(rng.uniform(-1, 1, (300, 2)), columns=["a", "b"])
        >>> y = X["a"] * X["b"] + rng.normal(0, 0.1, 300)
        >>> sorted(EviNAMRegressor().fit(X, y).rank_pairs(X, y).loc[0, ["first", "second"]])
        ['a', 'b']
        """
        settings.check({"most": most})
        frame = self._features(X)
        y, groups = inputs.as_target(y, len(frame)), inputs.as_groups(groups, len(frame))
        rows, weights, _ = inputs.weighted_rows(frame, y, sample_weight, self.weighting)
        sample = np.random.default_rng(0).permutation(len(rows))[: budgets.PAIR_SEARCH_ROWS]
        used = Examples(frame, y, None, groups, inputs.as_ids(None, frame)).take(rows[sample])
        used = used._replace(weights=np.ones(len(sample)) if weights is None else weights[sample])
        # A copy of a row would agree with it in every cell, and so look like evidence.
        used = used.merged(used.copies())
        errors, variances = self._working_residuals(used.X, used.y)
        used = used.take(np.flatnonzero(known := np.isfinite(errors).all(1)))
        variances = None if variances is None else variances[known]
        values = encode(self.columns_, used.X)
        assert used.weights is not None
        found = search.rank(
            self.fitted_, values, errors[known], variances, used.weights, used.groups, most
        )
        names = self.fitted_.names
        ranked = [(names[a - 1], names[b - 1], gain) for (a, b), gain, _ in found]
        return pd.DataFrame(ranked, columns=["first", "second", "gain"])

    def bands(
        self,
        feature: Hashable,
        target_class: Any = None,
        confidence_level: float = 0.9,
        span: float = 0.3,
        *,
        beyond: bool = True,
    ) -> Bands:
        """A feature's shape with bands of both uncertainties, smoothed by LOWESS.

        Parameters
        ----------
        feature : str
            The name of a feature.
        target_class : label, optional
            For a classifier: by default the second of two classes, and otherwise the first.
        confidence_level : float
            The level of the bands, between 0 and 1.
        span : float
            The share of the training rows in each LOWESS window: above 0, and at most 1.
        beyond : bool
            Whether a curve goes on past both ends of the training range.

        Returns
        -------
        Bands

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> frame = model.bands("dose").frame
        >>> bool((frame["epistemic_low"] < frame["epistemic_high"]).all())
        True
        """
        check_is_fitted(self)
        inputs.check_share("confidence_level", confidence_level)
        if not 0 < span <= 1:
            raise InputError(f"span must be above 0 and at most 1, not {span!r}.")
        index, (output, target_class) = self.fitted_.index(feature), self._output(target_class)
        return bands.bands(
            self.fitted_, index, output, target_class, confidence_level, span, beyond
        )

    def importance(self, target_class: Any = None) -> pd.Series:
        """Each feature's and pair's mean absolute contribution over the training rows.

        Parameters
        ----------
        target_class : label, optional
            For a classifier. The default is the mean over the classes.

        Returns
        -------
        Series
            By name, on ``shape_scale``, largest first.

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> model.importance().round().to_dict()
        {'dose': 3.0}
        """
        check_is_fitted(self)
        everything = range(len(self.classes_) if self.task == "classification" else 1)
        outputs = everything if target_class is None else [self._output(target_class)[0]]
        return shapes.importance(self.fitted_, outputs)

    def term_values(self, X: Any) -> pd.DataFrame:
        """Each row's value of everything that has a shape: the features, and the dates' cycles.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.

        Returns
        -------
        DataFrame
            A column for each of ``terms_``. A season is a date in the year 2000, and a time of
            day is the time since midnight.

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=100)})
        >>> y = 5 * (X["day"].dt.day_of_week > 4) + np.random.default_rng(0).normal(size=100)
        >>> EviNAMRegressor().fit(X, y).term_values(X[:1])
                 day day (weekday)
        0 2024-01-01        Monday
        """
        cells, layout = self._features(X), self.fitted_.layout
        values = layout.with_cycles(encode(self.columns_, cells))
        shown = [
            term.column.decode(own).set_axis(cells.index)
            if term.part or term.column.period
            else cells.iloc[:, position]
            for position, (term, own) in enumerate(zip(layout.terms, values, strict=True))
        ]
        names = pd.Index(self.fitted_.names, dtype=object, tupleize_cols=False)
        return pd.concat(shown, axis=1).set_axis(names, axis=1)

    def partial_residuals(
        self, X: Any, y: Any, feature: Hashable, target_class: Any = None, *, predicted: Any = None
    ) -> pd.Series:
        """Each row's contribution from ``feature`` plus its error, on the scale of ``shape``.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.
        y : array of shape (rows,)
            The observed target.
        feature : str
            The name of a feature.
        target_class : label, optional
            For a classifier: by default the second of two classes, and otherwise the first.
        predicted : array of shape (rows,), optional
            Take the errors of these predictions, or chances of ``target_class``, instead of the
            model's own. For training rows, pass those of :func:`evinam_core.evaluate`.

        Returns
        -------
        Series
            With the index of ``X``. Under a good fit they scatter evenly around the shape.

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> float(model.partial_residuals(X, y, "dose").corr(y).round(2))
        1.0
        """
        (values, rows), output = self._encode(X), self._output(target_class)[0]
        index = self.fitted_.index(feature)
        errors = self._errors(X, inputs.as_target(y, len(rows)))[:, output]
        if predicted is not None:
            inputs.check_one_each("predicted", predicted, len(rows))
            errors = errors + self._excess_over(X, np.asarray(predicted, dtype=float), output)
        own = self.fitted_.layout.with_cycles(values)[index - 1]
        partial = shapes.partial_residuals(self.fitted_, index, own, errors, output)
        return pd.Series(partial, index=rows, name="partial_residual")

    def _working_residuals(self, X: Any, y: pd.Series) -> tuple[np.ndarray, np.ndarray | None]:
        """The errors that pairs are looked for in; and for events, each row's expected square."""
        raise NotImplementedError

    def _excess_over(self, X: Any, predicted: np.ndarray, output: int) -> np.ndarray:
        """The model's predictions less the ``predicted`` ones, on the scale of `_errors`."""
        raise NotImplementedError

    def _errors(self, X: Any, y: pd.Series) -> np.ndarray:
        """(rows, outputs): what the model missed by. NaN where there is no target."""
        raise NotImplementedError

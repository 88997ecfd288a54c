"""The regressor."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.errors import InputError
from evinam_core.estimators import inputs
from evinam_core.estimators.base import EviNAM
from evinam_core.estimators.tabular import Regressor
from evinam_core.model.families.base import NumberFamily, RowParameters
from evinam_core.model.protocols import Predictive
from evinam_core.model.results import LinkReason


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
    link : {"auto", "identity", "log"}
        With ``"identity"`` effects add, and with ``"log"`` they multiply, which needs a target of
        zero or more. ``"auto"`` takes the log for counts, for amounts with many zeros and for
        skewed positive amounts; with learned evidence it is the identity.
    exposure : feature name, optional
        A column of ``X``, such as years insured, to which the prediction is proportional. It
        brings the log link, and needs counted evidence.
    threshold
        A setting of :class:`EviNAMClassifier`. Leave it as it is.
    weighting : {"auto", "counts", "relative"}
        Whether ``sample_weight`` counts cases, or only its ratios matter. ``"auto"`` takes small
        whole numbers for counts.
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
        Where to train. ``"auto"`` takes a GPU for a large table, and the CPU if that fails.
    random_state : int, RandomState or None
        Seeds all that is random in training.

    Attributes
    ----------
    task : "regression"
    link_ : {"identity", "log"}
        The link in use.
    link_reason_ : str
        Why: ``"given"``, or what ``"auto"`` found. For the log that is ``"exposure"``,
        ``"counts"``, ``"zeros"`` or ``"skewed"``. For the identity it is ``"signed"`` (negative
        targets), ``"even"`` (no skew) or ``"adds"`` (a trial of both found adding better).
    exposure_ : feature name or None
    predicts_mean_ : bool
        False if the prediction is only a typical value, as with learned evidence under the
        identity link, or in a model from a file of format 1.
    n_outliers_ : int
        Training targets so far from all others that they were left out of the mean.
    shape_scale : {"target", "log"}
        What the shapes are measured in: the target's units, or their log.
    columns_ : tuple of Column
        The features' names, types and levels.
    terms_ : tuple of Column
        Everything that has a shape: the features, and then the cycles of any dates.
    cycles_ : dict
        For each cycle, by its name: its date, and ``"season"``, ``"weekday"`` or ``"hour"``.
    n_features_in_ : int
    feature_names_in_ : array of str
        Only if training had a DataFrame whose columns are named by strings.
    by_name_ : bool
        Whether training had a DataFrame, so that columns are matched by name.
    target_name_ : str
    n_rows_without_target_ : int
        The rows that training left out for that reason.
    n_copies_ : int
        The rows treated as copies of others: they count in every average, but add no evidence.
    groups_name_ : str or None
        The name of the groups, if they were a named Series. ``column_shifts`` looks for it.
    weighting_ : {"counts", "relative"} or None
        How the weights were read, if there were any.
    pairs_ : dict
        The two features of each pairwise term, by its label.
    directions_ : dict
        1 for each feature whose shape was held to rise, and -1 for each held to fall.
    evidence_ : {"counted", "learned"}
        The kind that was fitted.
    device_ : str
        Where the model was trained and now is. A model from a file is on ``"cpu"``.
    device_note_ : str
        Why a GPU that ``"auto"`` tried was given up. Otherwise empty.
    declared_ : dict
        The valid ranges and labels that were given to ``declaring``.
    edits_ : tuple of Edit
        What ``edit`` has done, in order. An edited model has no ``held_out_`` until it is set.
    loss_curve_ : list of float
    held_out_ : Scores or None
        None after ``fit``. Scores that are set here, as
        :func:`evinam_core.diagnostics.trial.fit_and_score` does, are saved with the model.
    corrections_, units_ : dict
        Empty after ``fit``. Set them to the ``corrections`` that the training table was read with
        and to its ``Reading.units``, and they are saved with the model.
        :func:`evinam_core.domain.screening.read_for` makes the same corrections in new tables.
    fitted_, domain_
        The model's tables and its domain check, for the library's own use.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"size": rng.uniform(30, 90, 500), "lift": rng.choice(["yes", None], 500)})
    >>> y = 2 * (X["size"] - 60) + 10 * (X["lift"] == "yes") + rng.normal(0, 3, 500)
    >>> model = EviNAMRegressor().fit(X, y)
    >>> flat = pd.DataFrame({"size": [50], "lift": ["yes"]})
    >>> model.predict(flat).round(), model.predict_interval(flat).round()
    (array([-10.]), array([[-15.,  -5.]]))
    >>> why = model.explain(flat)
    >>> round(why.base + why.contributions.sum(axis=1).item())
    -10
    """

    @property
    def link_reason_(self) -> LinkReason:
        """Why the model has its link."""
        return self.fitted_.link_reason

    @property
    def predicts_mean_(self) -> bool:
        """Whether ``predict`` gives the mean, and not only a typical value."""
        return self.fitted_.predicts_mean

    @property
    def n_outliers_(self) -> int:
        """The training targets that were taken for wrong values."""
        return self.fitted_.n_outliers

    def predict(self, X: Any) -> np.ndarray:
        """Predict the target's mean: the base plus every term's contribution.

        With counted evidence it is never negative if no training target was.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.

        Returns
        -------
        array of shape (rows,)

        Examples
        --------
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> model.predict(pd.DataFrame({"dose": [1]})).round()
        array([2.])
        """
        values, tables = self._encode(X)[0], self.fitted_.tables
        return self._family.mean(*self.fitted_.evaluate(values, lambda rows: [tables.mean(rows)]))

    def predictive(self, X: Any) -> Predictive:
        """Each row's distribution, from which quantiles, exceedance and scores all come.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.

        Returns
        -------
        Predictive
            With ``parameters``, ``quantiles(levels)``, ``interval(confidence_level)``,
            ``exceedance(limit)``, ``nll(y)`` and ``crps(y)``. Each has a result for every row.

        Examples
        --------
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> model.predictive(X).crps(y.to_numpy()).shape
        (60,)
        """
        return self._family.predictive(self._parameters(self._encode(X)[0]))

    def predict_quantile(self, X: Any, quantile: float = 0.5) -> np.ndarray:
        """The value that each row's target stays at or below with this chance.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.
        quantile : float
            Between 0 and 1. The default gives the median.

        Returns
        -------
        array of shape (rows,)

        Examples
        --------
        >>> rng = np.random.default_rng(0)
        >>> X = pd.DataFrame({"age": rng.uniform(20, 80, 2000)})
        >>> model = EviNAMRegressor().fit(X, rng.poisson(0.5, 2000))
        >>> row = pd.DataFrame({"age": [50]})
        >>> model.predict(row).round(1), model.predict_quantile(row, 0.5)
        (array([0.5]), array([0.]))
        """
        inputs.check_share("quantile", quantile)
        return self.predictive(X).quantiles(np.array([quantile]))[:, 0]

    def predict_interval(self, X: Any, confidence_level: float = 0.9) -> np.ndarray:
        """A central interval for each row's target.

        Its ends are two of ``predict_quantile``, and do not cross zero if no training target did.
        For counts they are whole numbers, and so hold somewhat more than the share asked for.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.
        confidence_level : float
            The share of the targets that the intervals should hold, between 0 and 1.

        Returns
        -------
        array of shape (rows, 2)
            The lower and the upper end.

        Examples
        --------
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> model.predict_interval(pd.DataFrame({"dose": [1]})).round()
        array([[1., 3.]])
        """
        inputs.check_share("confidence_level", confidence_level)
        return self.predictive(X).interval(confidence_level)

    def predict_distribution(self, X: Any) -> pd.DataFrame:
        """The main parameters of each row's distribution. ``predictive`` gives the whole of it.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.

        Returns
        -------
        DataFrame
            The ``location``, ``scale`` and ``df`` of the Student-t at its core, which with the log
            link is that of the target's log. For a target with zeros under the log link:
            ``chance_above_zero``, ``mean_if_positive`` and ``dispersion``.

        Examples
        --------
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> model.predict_distribution(pd.DataFrame({"dose": [1]}))["location"].round().item()
        2.0
        """
        return self.predictive(X).parameters.set_axis(inputs.as_frame(X).index)

    def predict_exceedance(self, X: Any, limit: float) -> np.ndarray:
        """The chance that the target is above ``limit``, on the footing of ``predict_interval``.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.
        limit : float
            In the target's units, the same for all rows.

        Returns
        -------
        array of shape (rows,)

        Examples
        --------
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> model.predict_exceedance(pd.DataFrame({"dose": [-2, 2]}), limit=0).round(1)
        array([0., 1.])
        """
        if np.ndim(limit) or np.isnan(limit):
            raise InputError("The limit must be a number, the same for all rows.")
        return self.predictive(X).exceedance(limit)

    def predict_uncertainty(self, X: Any) -> pd.DataFrame:
        """The prediction, both uncertainties in the target's units, and the NIG's parameters.

        ``epistemic / aleatoric`` is ``nu ** -0.5``, the paper's Eq. 4. With the log link, the
        parameters are those of the target's log.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.

        Returns
        -------
        DataFrame
            ``prediction``; ``aleatoric``, the noise that more rows would not remove; ``epistemic``,
            the uncertainty of the prediction itself; and ``gamma``, ``nu``, ``alpha`` and ``beta``.

        Examples
        --------
        >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
        >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
        >>> model = EviNAMRegressor().fit(X, y)
        >>> near, far = model.predict_uncertainty(pd.DataFrame({"dose": [0, 30]}))["epistemic"]
        >>> near < far
        True
        """
        values, index = self._encode(X)
        rows = self._parameters(values)
        aleatoric, epistemic = self._family.uncertainties(rows)
        columns = {"prediction": self._family.mean(rows.total)} | rows._asdict()
        columns |= {"aleatoric": aleatoric, "epistemic": epistemic}
        return pd.DataFrame(columns, index=index).drop(columns=["total", "extra"])

    @property
    def _family(self) -> NumberFamily:
        assert isinstance(self.fitted_.family, NumberFamily)
        return self.fitted_.family

    def _encode(self, X: Any) -> tuple[list[np.ndarray], pd.Index]:
        values, index = super()._encode(X)
        exposure = self.fitted_.layout.exposure
        if exposure and (count := int((values[exposure.term - 1] < 0).sum())):
            raise InputError(
                f"The exposure {self.exposure_!r} is negative in {count:,} of the rows."
            )
        return values, index

    def _parameters(self, values: list[np.ndarray]) -> RowParameters:
        read = partial(self._family.read, self.fitted_.tables)
        return RowParameters(*self.fitted_.evaluate(values, read))

    def _working_residuals(self, X: Any, y: pd.Series) -> tuple[np.ndarray, np.ndarray | None]:
        rows = self._parameters(self._encode(X)[0])
        errors, variances = self._family.working_residuals(inputs.numeric_target(y), rows)
        return errors[:, None], variances

    def _excess_over(self, X: Any, predicted: np.ndarray, output: int) -> np.ndarray:
        if self._family.link.name != "log":
            return self.predict(X) - predicted
        return np.log(self.predict(X) / np.where(predicted > 0, predicted, np.nan))

    def _errors(self, X: Any, y: pd.Series) -> np.ndarray:
        rows = self._parameters(self._encode(X)[0])
        return self._family.residuals(inputs.numeric_target(y), rows)[:, None]

"""Every method by name, with what it offers: the paper's Table 1, and a few more rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, overload

from evinam_core.baselines import boosting, methods
from evinam_core.errors import InputError
from evinam_core.estimators.classifier import EviNAMClassifier
from evinam_core.estimators.regressor import EviNAMRegressor
from evinam_core.model.protocols import ClassificationModel, Model, RegressionModel


@dataclass(frozen=True)
class Method:
    """An entry of ``METHODS``: how to make a method's estimators, and what they offer.

    Attributes
    ----------
    title, about : str
        Its name and a sentence on it, for people.
    regressor, classifier : callable or None
        Makes the estimator for that task, if there is one.
    additive : bool
        Whether it has one shape per feature.
    aleatoric, epistemic : bool
        Whether it estimates that uncertainty for each row.
    single_pass : bool
        Whether it has an uncertainty, and gives it without sampling or several fits.

    Examples
    --------
    >>> [name for name, method in METHODS.items() if method.additive and method.single_pass]
    ['evinam', 'learned', 'namlss']
    """

    title: str
    about: str
    regressor: Callable[..., Model] | None
    classifier: Callable[..., Model] | None
    additive: bool = False
    aleatoric: bool = False
    epistemic: bool = False
    single_pass: bool = False

    def supports(self, task: str) -> bool:
        """Whether the method has an estimator for a task.

        Parameters
        ----------
        task : {"regression", "classification"}

        Returns
        -------
        bool

        Examples
        --------
        >>> METHODS["der"].supports("classification")
        False
        """
        return (self.regressor if task == "regression" else self.classifier) is not None

    @overload
    def make(self, task: Literal["regression"], **settings: Any) -> RegressionModel: ...
    @overload
    def make(self, task: Literal["classification"], **settings: Any) -> ClassificationModel: ...
    @overload
    def make(self, task: str, **settings: Any) -> Model: ...
    def make(self, task: str, **settings: Any) -> Model:
        """An unfitted estimator. A task that the method cannot do raises `InputError`.

        Parameters
        ----------
        task : {"regression", "classification"}
        **settings
            The estimator's parameters.

        Returns
        -------
        estimator

        Examples
        --------
        >>> METHODS["nam"].make("regression", hidden_units=8)
        NAMRegressor(hidden_units=8)
        """
        if (kind := self.regressor if task == "regression" else self.classifier) is None:
            raise InputError(f"{self.title} does not do {task}.")
        return kind(**settings)


_EVIDENTIAL = {"aleatoric": True, "epistemic": True, "single_pass": True}

METHODS = {
    "evinam": Method(
        "EviNAM",
        "One shape per feature. Its doubt follows the number of rows that support a prediction.",
        EviNAMRegressor,
        EviNAMClassifier,
        additive=True,
        **_EVIDENTIAL,
    ),
    "learned": Method(
        "EviNAM, learned evidence",
        "The paper's model: one shape per feature, and networks that learn how sure to be.",
        partial(EviNAMRegressor, evidence="learned"),
        partial(EviNAMClassifier, evidence="learned"),
        additive=True,
        **_EVIDENTIAL,
    ),
    "nam": Method(
        "NAM",
        "One small network per feature, with no uncertainty of its own.",
        methods.NAMRegressor,
        methods.NAMClassifier,
        additive=True,
    ),
    "nam-additive": Method(
        "NAM, additive probabilities",
        "Each feature casts a vote for the classes, and the votes add up to the probabilities.",
        None,
        partial(methods.NAMClassifier, link_at="feature"),
        additive=True,
    ),
    "namlss": Method(
        "NAMLSS",
        "A NAM that also learns how noisy each row is. For classes, it is the same as a NAM.",
        methods.NAMLSSRegressor,
        methods.NAMLSSClassifier,
        additive=True,
        aleatoric=True,
        single_pass=True,
    ),
    "ensnam": Method(
        "EnsNAM",
        "Five NAMs. Where they disagree, it is unsure.",
        methods.EnsNAMRegressor,
        methods.EnsNAMClassifier,
        additive=True,
        epistemic=True,
    ),
    "bnam": Method(
        "BNAM",
        "A NAM with uncertain weights, from which it draws many predictions.",
        methods.BNAMRegressor,
        methods.BNAMClassifier,
        additive=True,
        epistemic=True,
    ),
    "der": Method(
        "DER (Meinert)",
        "Deep Evidential Regression: one dense network that learns how sure to be.",
        methods.DERRegressor,
        None,
        **_EVIDENTIAL,
    ),
    "der-amini": Method(
        "DER (Amini)",
        "Deep Evidential Regression in its first form, with another penalty and reading of noise.",
        partial(methods.DERRegressor, regulariser="amini"),
        None,
        **_EVIDENTIAL,
    ),
    "dec": Method(
        "DEC",
        "Deep Evidential Classification: one dense network that gathers evidence for each class.",
        None,
        methods.DECClassifier,
        **_EVIDENTIAL,
    ),
    "mlp": Method(
        "Dense network",
        "An ordinary neural network, which sees all features at once.",
        None,
        methods.MLPClassifier,
    ),
    "bnn": Method(
        "BNN",
        "A dense network with uncertain weights, from which it draws many predictions.",
        methods.BNNRegressor,
        methods.BNNClassifier,
        aleatoric=True,
        epistemic=True,
    ),
    "boosted": Method(
        "Boosted trees",
        "A black box of hundreds of decision trees, which can use any mix of features.",
        boosting.BoostedRegressor,
        boosting.BoostedClassifier,
    ),
}

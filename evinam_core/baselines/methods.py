"""The methods of the paper's Table 1 and of its experiments, as scikit-learn estimators.

All take ``learning_rate``, ``weight_decay``, ``hidden_units``, ``max_steps``, ``device`` and
``random_state``, and stop early on a fifth of the rows.

>>> import numpy as np
>>> x = np.linspace(-1, 1, 400)
>>> y = 5 * x + np.random.default_rng(0).normal(0, 1.1 + x)
>>> model = NAMLSSRegressor().fit(x[:, None], y)
>>> quiet, noisy = model.predict_uncertainty([[-0.8], [0.8]])["aleatoric"]
>>> noisy > 3 * quiet
True
"""

from dataclasses import dataclass

from evinam_core.baselines.additive import AdditiveBaseline
from evinam_core.baselines.base import NetworkBaseline, NetworkClassifier, NetworkRegressor
from evinam_core.baselines.dense import DenseBaseline
from evinam_core.baselines.docstrings import with_settings
from evinam_core.model.activations import ActivationName
from evinam_core.training.learned import heads


@dataclass(eq=False, repr=False, kw_only=True)
class _Ensemble(NetworkBaseline):
    n_members: int = 5


@dataclass(eq=False, repr=False, kw_only=True)
class _Bayesian(NetworkBaseline):
    n_draws: int = 30
    prior_weight: float = 0.1


@with_settings
class NAMRegressor(NetworkRegressor, AdditiveBaseline):
    """A neural additive model. Its intervals are as wide for every row as its validation errors.

    Examples
    --------
    >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
    >>> NAMRegressor(max_steps=100).fit(X, y).score(X, y) > 0.9
    True
    """

    def _head(self, n_classes: int) -> heads.Head:
        return heads.Mean()


@with_settings
@dataclass(eq=False, repr=False, kw_only=True)
class NAMClassifier(NetworkClassifier, AdditiveBaseline):
    """Adds logits or, with ``link_at="feature"``, each feature's own weighted probabilities.

    Examples
    --------
    >>> X, y = [[x] for x in range(100)], ["low"] * 50 + ["high"] * 50
    >>> NAMClassifier(max_steps=100).fit(X, y).predict([[5], [95]]).tolist()
    ['low', 'high']
    """

    # At the other methods' rate, a softmax overfits within a few dozen steps.
    learning_rate: float = 0.01
    link_at: str = "sum"


@with_settings
@dataclass(eq=False, repr=False, kw_only=True)
class NAMLSSRegressor(NetworkRegressor, AdditiveBaseline):
    """A NAM for a Gaussian's mean and scale, with the scale's link after or before the sum.

    Examples
    --------
    >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
    >>> NAMLSSRegressor(max_steps=100).fit(X, y).score(X, y) > 0.9
    True
    """

    link_at: str = "sum"
    activation: ActivationName = "softplus"

    def _head(self, n_classes: int) -> heads.Head:
        return heads.Gaussian(activation=self.activation)


@with_settings
class NAMLSSClassifier(NAMClassifier):
    """The same as a NAM, since class probabilities are the whole distribution.

    Examples
    --------
    >>> X, y = [[x] for x in range(100)], ["low"] * 50 + ["high"] * 50
    >>> NAMLSSClassifier(max_steps=100).fit(X, y).predict([[5], [95]]).tolist()
    ['low', 'high']
    """


@with_settings
@dataclass(eq=False, repr=False, kw_only=True)
class EnsNAMRegressor(_Ensemble, NAMRegressor):
    """``n_members`` NAMs from different starts. Their disagreement is the epistemic uncertainty.

    Examples
    --------
    >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
    >>> EnsNAMRegressor(max_steps=100).fit(X, y).score(X, y) > 0.9
    True
    """


@with_settings
@dataclass(eq=False, repr=False, kw_only=True)
class EnsNAMClassifier(NAMClassifier, _Ensemble):
    """``n_members`` NAMs from different starts. Their disagreement is the epistemic uncertainty.

    Examples
    --------
    >>> X, y = [[x] for x in range(100)], ["low"] * 50 + ["high"] * 50
    >>> EnsNAMClassifier(max_steps=100).fit(X, y).predict([[5], [95]]).tolist()
    ['low', 'high']
    """


@with_settings
@dataclass(eq=False, repr=False, kw_only=True)
class BNAMRegressor(_Bayesian, NAMRegressor):
    """A NAM trained by Bayes by Backprop, which predicts from ``n_draws`` draws of its weights.

    Examples
    --------
    >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
    >>> BNAMRegressor(max_steps=100).fit(X, y).score(X, y) > 0.9
    True
    """


@with_settings
@dataclass(eq=False, repr=False, kw_only=True)
class BNAMClassifier(_Bayesian, NAMClassifier):
    """A NAM trained by Bayes by Backprop, which predicts from ``n_draws`` draws of its weights.

    Examples
    --------
    >>> X, y = [[x] for x in range(100)], ["low"] * 50 + ["high"] * 50
    >>> BNAMClassifier(max_steps=100).fit(X, y).predict([[5], [95]]).tolist()
    ['low', 'high']
    """


@with_settings
@dataclass(eq=False, repr=False, kw_only=True)
class DERRegressor(DenseBaseline, NetworkRegressor):
    """Deep Evidential Regression, with the loss and uncertainties of "meinert" or of "amini".

    Examples
    --------
    >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
    >>> DERRegressor(max_steps=100).fit(X, y).score(X, y) > 0.9
    True
    """

    regularisation: float = 0.01
    regulariser: str = "meinert"
    activation: ActivationName = "softplus"

    def _head(self, n_classes: int) -> heads.Head:
        return heads.Evidential(self.regularisation, self.regulariser, activation=self.activation)


@with_settings
@dataclass(eq=False, repr=False, kw_only=True)
class DECClassifier(DenseBaseline, NetworkClassifier):
    """Deep Evidential Classification. ``regularisation`` is the final weight of the KL term.

    Examples
    --------
    >>> X, y = [[x] for x in range(100)], ["low"] * 50 + ["high"] * 50
    >>> DECClassifier(max_steps=100).fit(X, y).predict([[5], [95]]).tolist()
    ['low', 'high']
    """

    regularisation: float = 0.01
    activation: ActivationName = "softplus"

    def _head(self, n_classes: int) -> heads.Head:
        return heads.Evidence(n_classes, self.regularisation, activation=self.activation)


@with_settings
class MLPClassifier(DenseBaseline, NetworkClassifier):
    """A dense network with a softmax.

    Examples
    --------
    >>> X, y = [[x] for x in range(100)], ["low"] * 50 + ["high"] * 50
    >>> MLPClassifier(max_steps=100).fit(X, y).predict([[5], [95]]).tolist()
    ['low', 'high']
    """


@with_settings
@dataclass(eq=False, repr=False, kw_only=True)
class BNNRegressor(DenseBaseline, NetworkRegressor, _Bayesian):
    """A dense network for a Gaussian's mean and scale, trained by Bayes by Backprop.

    Examples
    --------
    >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
    >>> BNNRegressor(max_steps=100).fit(X, y).score(X, y) > 0.9
    True
    """

    def _head(self, n_classes: int) -> heads.Head:
        return heads.Gaussian()


@with_settings
@dataclass(eq=False, repr=False, kw_only=True)
class BNNClassifier(MLPClassifier, _Bayesian):
    """A dense network with a softmax, trained by Bayes by Backprop.

    Examples
    --------
    >>> X, y = [[x] for x in range(100)], ["low"] * 50 + ["high"] * 50
    >>> BNNClassifier(max_steps=100).fit(X, y).predict([[5], [95]]).tolist()
    ['low', 'high']
    """

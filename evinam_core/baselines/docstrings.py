"""The baselines' settings and attributes, described once for all of their docstrings."""

import inspect
from typing import TypeVar

Estimator = TypeVar("Estimator", bound=type)

_SETTINGS = {
    "learning_rate": "Adam's first rate, or for trees, how much each one's step is shrunk.",
    "weight_decay": "How strongly each step pulls the weights towards 0.",
    "hidden_units": "The width of each hidden layer.",
    "max_steps": "The most gradient steps. A fifth of the rows decide when to stop sooner.",
    "device": '"auto", "cpu" or "cuda". "auto" takes a GPU for a large table.',
    "random_state": "Seeds all that is random in training.",
    "link_at": 'Where the link stands: after the "sum", or on each "feature" before it.',
    "activation": 'What makes a parameter positive: "softplus", "exp" or "elu".',
    "n_members": "The number of networks.",
    "n_draws": "The number of draws of the weights from which it predicts.",
    "prior_weight": "The weight of the KL term. The full weight, 1, tends to underfit.",
    "regularisation": "The weight of the penalty on evidence for wrong predictions.",
    "regulariser": 'Whose penalty and reading of the noise to use: "meinert" or "amini".',
    "max_leaf_nodes": "The most leaves of a tree.",
    "min_samples_leaf": "The fewest rows in a leaf.",
}
_ATTRIBUTES = """Attributes
----------
task : {"regression", "classification"}
classes_ : array
    A classifier's labels, sorted.
columns_, n_features_in_, feature_names_in_, target_name_, loss_curve_, held_out_
    As for :class:`evinam_core.EviNAMRegressor`.
corrections_, units_, n_copies_, weighting_
    Likewise. Small whole weights are always read as counts of cases.
"""


def with_settings(estimator: Estimator) -> Estimator:
    """Put the sections on parameters and attributes before the examples in a class's docstring."""
    settings = "".join(
        f"{name} : default {setting.default!r}\n    {_SETTINGS[name]}\n"
        for name, setting in inspect.signature(estimator).parameters.items()
    )
    sections = f"Parameters\n----------\n{settings}\n{_ATTRIBUTES}\nExamples\n"
    estimator.__doc__ = inspect.cleandoc(estimator.__doc__ or "").replace("Examples\n", sections)
    return estimator

"""Evidential neural additive models: what drives a prediction, and how sure it is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evinam_core.errors import (
    EviNAMError,
    InputError,
    TrainingCancelledError,
    TrainingDivergedError,
)

if TYPE_CHECKING:
    from evinam_core.data.tables import read_table
    from evinam_core.diagnostics.trial import evaluate
    from evinam_core.estimators.classifier import EviNAMClassifier
    from evinam_core.estimators.loading import load
    from evinam_core.estimators.regressor import EviNAMRegressor

__version__ = "0.2.0"

__all__ = [
    "EviNAMClassifier",
    "EviNAMError",
    "EviNAMRegressor",
    "InputError",
    "TrainingCancelledError",
    "TrainingDivergedError",
    "__version__",
    "evaluate",
    "load",
    "read_table",
]

# Importing torch takes seconds, and the dashboard's first page must not wait for it.
_HOMES = {
    "EviNAMClassifier": "estimators.classifier",
    "EviNAMRegressor": "estimators.regressor",
    "evaluate": "diagnostics.trial",
    "load": "estimators.loading",
    "read_table": "data.tables",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

"""The dashboard's figures, one call each: ``plots.shape(model, "age")`` is a plotly figure.

The modules beside this one draw frames. ``notebook`` goes from a model to those frames.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evinam_core.plots.notebook.domain import (
        domain_map,
        hand_off,
        row_placement,
        uncertainty_scatter,
    )
    from evinam_core.plots.notebook.features import (
        forest,
        gallery,
        importance,
        pair,
        shape,
        shape_overlay,
    )
    from evinam_core.plots.notebook.quality import (
        confusion_matrix,
        coverage,
        loss,
        predicted_against_actual,
        reliability,
        weak_slices,
    )
    from evinam_core.plots.notebook.rows import (
        comparison,
        interval,
        probabilities,
        uncertainty_shares,
        waterfall,
    )

__all__ = [
    "comparison",
    "confusion_matrix",
    "coverage",
    "domain_map",
    "forest",
    "gallery",
    "hand_off",
    "importance",
    "interval",
    "loss",
    "pair",
    "predicted_against_actual",
    "probabilities",
    "reliability",
    "row_placement",
    "shape",
    "shape_overlay",
    "uncertainty_scatter",
    "uncertainty_shares",
    "waterfall",
    "weak_slices",
]


def __getattr__(name: str) -> Any:
    # Some need scipy and scikit-learn, which the dashboard's first page must not wait for.
    if name in __all__:
        for home in ("features", "rows", "domain", "quality"):
            if hasattr(module := import_module(f"{__name__}.notebook.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

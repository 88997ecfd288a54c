"""Evidence for classes: a softmax network and a Dirichlet, asked about one point."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from evinam_core.baselines import METHODS
from evinam_core.lessons.fits import remembered
from evinam_core.model.protocols import ClassificationModel

CLASSES = ("A", "B", "C")
LIMIT = 10.0
_ANGLES = np.radians([90, 210, 330])
CORNERS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
"""The simplex's corners: probabilities p are drawn at ``p @ CORNERS``. Each class's cloud of rows
lies in the direction of its corner."""


class ClassEvidence(NamedTuple):
    rows: pd.DataFrame
    point: tuple[float, float]
    table: pd.DataFrame
    """By class: the ``softmax`` probability, and the Dirichlet's ``mean`` and ``alpha``."""
    epistemic: float
    epistemic_map: pd.DataFrame
    """The epistemic uncertainty over the plane, with a row for each x2 and a column for each x1."""
    density: pd.DataFrame
    """What `on_the_triangle` gives for the Dirichlet."""


def run(x1: float, x2: float, rows: int, method: str) -> ClassEvidence:
    """``method`` names the evidential classifier, and each class has ``rows`` rows."""
    point = pd.DataFrame({"x1": [float(x1)], "x2": [float(x2)]})
    model = _fit(method, rows)
    mean = model.predict_proba(point)[0]
    epistemic = float(model.predict_uncertainty(point)["epistemic"].iloc[0])
    alpha = mean * len(CLASSES) / epistemic
    softmax = _fit("mlp", rows).predict_proba(point)[0]
    table = pd.DataFrame({"class": CLASSES, "softmax": softmax, "mean": mean, "alpha": alpha})
    return ClassEvidence(
        _clouds(rows),
        (x1, x2),
        table,
        epistemic,
        _epistemic_map(method, rows),
        on_the_triangle(alpha),
    )


def on_the_triangle(alpha: np.ndarray) -> pd.DataFrame:
    """A Dirichlet's density as a share of its peak, on a grid over the triangle and 0 around it."""
    across, up = np.linspace(-0.9, 0.9, 181), np.linspace(-0.505, 1.005, 152)
    places = np.stack(np.meshgrid(across, up), axis=-1)
    shares = (1 + 2 * places @ CORNERS.T) / 3
    # The density can be infinite on an edge, and too small for a float everywhere else.
    inside = (shares > 0.004).all(axis=-1)
    log_density = np.full(inside.shape, -np.inf)
    log_density[inside] = np.log(shares[inside]) @ (alpha - 1)
    return pd.DataFrame(np.exp(log_density - log_density.max()), up, across)


def _clouds(rows: int) -> pd.DataFrame:
    places = np.random.default_rng(0).normal(2 * CORNERS, 1, (rows, 3, 2)).reshape(-1, 2)
    return pd.DataFrame(places, columns=["x1", "x2"]).assign(label=np.tile(CLASSES, rows))


@remembered
def _fit(method: str, rows: int) -> ClassificationModel:
    clouds = _clouds(rows)
    model = METHODS[method].make("classification", device="cpu")
    return model.fit(clouds[["x1", "x2"]], clouds["label"])


@remembered
def _epistemic_map(method: str, rows: int) -> pd.DataFrame:
    axis = np.linspace(-LIMIT, LIMIT, 61)
    plane = pd.MultiIndex.from_product([axis, axis], names=["x2", "x1"]).to_frame()
    return _fit(method, rows).predict_uncertainty(plane[["x1", "x2"]])["epistemic"].unstack()

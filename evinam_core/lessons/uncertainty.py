"""Two kinds of uncertainty: counted EviNAM on the paper's cubic, with a gap and added points."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from evinam_core.data.samples import cubic_1d
from evinam_core.errors import InputError
from evinam_core.estimators.regressor import EviNAMRegressor
from evinam_core.lessons.fits import bands, remembered
from evinam_core.lessons.points import X_LIMIT, Points
from evinam_core.model.protocols import RegressionModel


class CubicFit(NamedTuple):
    rows: pd.DataFrame
    added: pd.DataFrame
    table: pd.DataFrame
    aleatoric: float
    epistemic: float
    """Both are means over the training rows."""
    noise: float
    gap: float


def cubic_with_gap(rows: int, noise: float, gap: float, limit: float) -> pd.DataFrame:
    """Rows of y = x³ + ε within ±``limit``, and none in a stretch ``gap`` wide around 0.

    >>> x = cubic_with_gap(100, noise=3, gap=2, limit=4)["x"].abs()
    >>> bool(x.between(1, 4).all())
    True
    """
    if not 0 <= gap < 2 * limit:
        raise InputError(f"The gap must be at least 0 and narrower than the range, {2 * limit:g}.")
    table = cubic_1d(rows, noise, limit - gap / 2)
    x = table["x"] + np.sign(table["x"]) * gap / 2
    return pd.DataFrame({"x": x, "y": table["y"] - table["x"] ** 3 + x**3})


def curve(model: RegressionModel) -> pd.DataFrame:
    """A model's prediction and bands across the figure, beside the cubic itself."""
    x = np.linspace(-X_LIMIT, X_LIMIT, 181).round(2)
    return bands(model, pd.DataFrame({"x": x})).assign(truth=x**3)


def run(rows: int, noise: float, gap: float, limit: float, points: Points = ()) -> CubicFit:
    return _fit(rows, noise, gap, limit, tuple(points))


@remembered
def _fit(rows: int, noise: float, gap: float, limit: float, points: Points) -> CubicFit:
    drawn = cubic_with_gap(rows, noise, gap, limit)
    added = pd.DataFrame(list(points), columns=["x", "y"], dtype=float)
    both = pd.concat([drawn, added], ignore_index=True)
    model = EviNAMRegressor(link="identity", device="cpu").fit(both[["x"]], both["y"])
    mean = model.predict_uncertainty(both[["x"]]).mean()
    return CubicFit(drawn, added, curve(model), mean["aleatoric"], mean["epistemic"], noise, gap)

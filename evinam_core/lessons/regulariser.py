"""What the regulariser does: learned evidence on a wave that is noisier on its right half."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from evinam_core.estimators.regressor import EviNAMRegressor
from evinam_core.lessons.fits import bands, remembered

FORMS = ("amini", "meinert")
_LIMIT, _QUIET_NOISE = 3.0, 0.15


class Regularised(NamedTuple):
    rows: pd.DataFrame
    table: pd.DataFrame
    """By ``form`` and ``x``: the fit, and as ``plain_nu`` the ν of a fit with λ = 0."""
    nu_ratio: pd.DataFrame
    """By form: the share of that ν which is left on the ``left`` and on the ``right`` half."""
    weight: float
    contrast: float


def run(weight: float, contrast: float, rows: int) -> Regularised:
    """``weight`` is λ, and the right half has ``contrast`` times the left half's noise."""
    plain = _fit(FORMS[0], 0.0, contrast, rows)["nu"]
    table = pd.concat(
        [_fit(form, weight, contrast, rows).assign(form=form, plain_nu=plain) for form in FORMS],
        ignore_index=True,
    )
    half = np.where(table["x"] < 0, "left", "right")
    nu_ratio = (table["nu"] / table["plain_nu"]).groupby([table["form"], half]).median().unstack()
    return Regularised(_wave(contrast, rows), table, nu_ratio, weight, contrast)


def _wave(contrast: float, rows: int) -> pd.DataFrame:
    x = np.linspace(-_LIMIT, _LIMIT, rows)
    noise = np.random.default_rng(0).normal(0, _QUIET_NOISE * np.where(x < 0, 1, contrast))
    return pd.DataFrame({"x": x, "y": np.sin(1.5 * x) + noise})


@remembered
def _fit(form: str, weight: float, contrast: float, rows: int) -> pd.DataFrame:
    wave = _wave(contrast, rows)
    penalty = {"regulariser": form} if weight else {}
    model = EviNAMRegressor(evidence="learned", regularisation=weight, device="cpu")
    model.set_params(**penalty).fit(wave[["x"]], wave["y"])
    return bands(model, pd.DataFrame({"x": np.linspace(-_LIMIT, _LIMIT, 120)}))

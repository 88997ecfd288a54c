"""Take each of the defaults' corrections out in turn, and measure what is lost."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks import protocol, tables
from benchmarks.simulations import SIMULATIONS
from benchmarks.tables import Table
from evinam_core.model import constants
from evinam_core.model.families import calibration
from evinam_core.training import fit, link_choice
from evinam_core.training.counted import block

_SIMULATIONS_PER_SEED = 4


def _constants(**values: Any) -> list[tuple[object, str, Any]]:
    return [(constants, name, value) for name, value in values.items()]


ABLATIONS: dict[str, list[tuple[object, str, Any]]] = {
    "trial of both links": [(link_choice, "_adding_fits_better", lambda *_: False)],
    "shapes of the mean's correction": _constants(CORRECTION_LOG_BAYES_FACTOR=1e9),
    "wrong target values": _constants(OUTLIER_FALSE_ALARMS=1e-100, OUTLIER_JUMP=math.inf),
    "noise networks": _constants(NOISE_STEPS=1),
    "noise by the prediction": _constants(NOISE_TREND_COSINES=0),
    "weights below the likelihood's": _constants(NOISE_WEIGHT_POWER=2.0),
    "variance components' freedom": [(block.Block, "components_df", 0.0)],
    "calibrated quantiles": [(calibration, "garrote", lambda estimate, *_: 0 * estimate)],
    "damped smoothing": _constants(SMOOTHING_DAMPING=1e-9),
    "risk inflation": [(block, "_risk_inflation", lambda *_: 1.0)],
    "roughness above a P-spline's": _constants(ROUGHNESS_POWER=2.0),
    "free bends": _constants(FREE_BEND_RATIO=0.0),
    "allowance for smoothing": _constants(UNRULED_DF=0.0),
    "variance in gaps": [(fit, "with_gaps", lambda tables, *_: tables)],
    "less of it in narrow gaps": _constants(FULL_GAP=1e-9),
    "drift past the edges": _constants(EDGE_DRIFT=0.0),
    "fewer free logits": _constants(CLASS_POWER=1.0),
}


@contextmanager
def without(name: str | None) -> Iterator[None]:
    with ExitStack() as stack:
        for owner, attribute, value in ABLATIONS[name] if name else ():
            stack.enter_context(mock.patch.object(owner, attribute, value))
        yield


def measure(loaded: list[Table], seeds: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Mean scores by table, and by simulation."""
    real = {
        table.name: pd.DataFrame(
            protocol.measure(table, "evinam", seed) for seed in range(seeds)
        ).mean()
        for table in loaded
    }
    made_up = {
        name: pd.DataFrame(map(each.measure, range(_SIMULATIONS_PER_SEED * seeds))).mean()
        for name, each in SIMULATIONS.items()
    }
    return pd.DataFrame(real).T, pd.DataFrame(made_up).T


def losses(
    before: tuple[pd.DataFrame, pd.DataFrame], after: tuple[pd.DataFrame, pd.DataFrame]
) -> dict[str, Any]:
    """Ratios above 1, and points above 0, are what the correction gains."""
    real = after[0] / before[0]
    score = real.filter(["crps", "brier"]).mean(axis=1)
    errors = after[1]["error"] / before[1]["error"]
    misses = [(each[1].drop(columns="error") - 0.9).abs() for each in (after, before)]
    points = 100 * (misses[0] - misses[1]).stack().dropna()
    return {
        "score": np.exp(np.log(score).mean()),
        "worst table": score.max(),
        "RMSE": np.exp(np.log(real["rmse"]).mean()),
        "error": errors.max(),
        "in": errors.idxmax() if errors.max() > 1 else "",
        "coverage": points.max(),
        "of": ": ".join(points.idxmax()) if points.max() > 0 else "",
    }


def main() -> None:
    parser = tables.parser(__doc__, seeds=3)
    parser.set_defaults(tables=["untuned"])
    parser.add_argument("--without", nargs="+", choices=ABLATIONS, default=list(ABLATIONS))
    options = parser.parse_args()
    loaded = list(tables.load(options.tables, options.data_dir, options.only))
    protocol.warm_up("evinam")
    before, results = measure(loaded, options.seeds), {}
    tables.show("With every correction", before[1])
    for name in options.without:
        with without(name):
            results[name] = losses(before, measure(loaded, options.seeds))
    tables.show("Without each", pd.DataFrame(results).T)


if __name__ == "__main__":
    main()

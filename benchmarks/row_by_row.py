"""Learned evidence on knots, against the paper's way: every feature's network on every row.

Both minimise Eq. 3 on the same rows, and stop early on the same validation rows. Each is timed up
to the validation loss that both reach. Our time includes placing the knots; theirs is only the
training steps.
"""

import math
import time
from itertools import pairwise

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from benchmarks import tables
from benchmarks.peers import numeric_encoder
from benchmarks.protocol import warm_up
from benchmarks.tables import Table
from evinam_core import EviNAMRegressor
from evinam_core.data.columns import Column, encode
from evinam_core.progress import Monitor
from evinam_core.training.fit import fit
from evinam_core.training.learned import fit as learned
from evinam_core.training.learned import losses
from evinam_core.training.learned.loop import validation_rows
from evinam_core.training.problem import Problem
from evinam_core.training.target import Target

_WIDTHS = (1, 64, 64, 4)
_BATCH, _RATE, _PATIENCE = 256, 0.003, 50
_CPU = torch.device("cpu")
_DEFAULTS = EviNAMRegressor()
_SETTINGS = learned.Settings(
    _DEFAULTS.regularisation, _DEFAULTS.regulariser, _DEFAULTS.learning_rate
)

Curve = list[tuple[float, float]]
"""Seconds and validation losses."""


class RowWise(nn.Module):
    """One network per input column, all in one batched product, forwarded as in Eq. 8."""

    def __init__(self, n_inputs: int) -> None:
        super().__init__()
        layers = list(pairwise(_WIDTHS))
        self.weights = nn.ParameterList(torch.randn(n_inputs, a, b) / a**0.5 for a, b in layers)
        self.biases = nn.ParameterList(torch.randn(n_inputs, 1, b) for _, b in layers)
        with torch.no_grad():
            self.weights[-1].zero_()
            self.biases[-1][:] = torch.tensor([0.0, *[math.log(math.expm1(1 / n_inputs))] * 3])

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        hidden = x.T[:, :, None]
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            hidden = torch.baddbmm(bias, hidden.relu() if depth else hidden, weight)
        nu, alpha, beta = nn.functional.softplus(hidden[..., 1:]).sum(0).T + 1e-8
        return hidden[..., 0].sum(0), nu, 1 + alpha, beta


def on_knots(X: pd.DataFrame, y: np.ndarray, seed: int) -> Curve:
    curve, started = [], time.perf_counter()
    monitor = Monitor(lambda point: curve.append((time.perf_counter() - started, point.loss)))
    columns = tuple(Column.of(values) for _, values in X.items())
    generator = torch.Generator().manual_seed(seed)
    fit(Problem(columns, encode(columns, X), y, 0, generator, _CPU, monitor), _SETTINGS)
    return curve


def row_by_row(X: pd.DataFrame, y: np.ndarray, seed: int) -> Curve:
    target = Target.of(y, _CPU)
    held = validation_rows(target.values, torch.Generator().manual_seed(seed))
    train, standard = (~held).nonzero()[:, 0], target.standard.float()
    points = torch.tensor(numeric_encoder().fit_transform(X)).float()
    torch.manual_seed(seed)
    networks = RowWise(points.shape[1])
    optimizer = torch.optim.Adam(networks.parameters(), _RATE, fused=True)
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, patience=10)
    curve = [(0.0, math.inf)]
    while len(curve) - np.argmin([loss for _, loss in curve]) <= _PATIENCE:
        started = time.perf_counter()
        for batch in train[torch.randperm(len(train))].split(_BATCH):
            row = (standard[batch], *networks.forward(points[batch]))
            penalty = _SETTINGS.regularisation * losses.meinert_penalty(*row)
            optimizer.zero_grad()
            (losses.nig_nll(*row) + penalty).mean().backward()
            optimizer.step()
        seconds = curve[-1][0] + time.perf_counter() - started
        with torch.no_grad():
            loss = float(losses.nig_nll(standard[held], *networks(points[held])).mean())
        curve.append((seconds, loss))
        schedule.step(loss)
    return curve


def race(table: Table, seed: int) -> dict[str, float]:
    y = table.y.to_numpy(dtype=float)
    curves = on_knots(table.X, y, seed), row_by_row(table.X, y, seed)
    best = [min(loss for _, loss in curve) for curve in curves]
    ours, theirs = (next(at for at, loss in curve if loss <= max(best)) for curve in curves)
    return {
        "our best loss": best[0],
        "their best loss": best[1],
        "our seconds": ours,
        "their seconds": theirs,
        "times faster": theirs / ours,
    }


def main() -> None:
    options = tables.parser(__doc__, seeds=1).parse_args()
    tables.show_machine()
    warm_up("learned")
    results = {
        (table.name, seed): race(table, seed)
        for table in tables.load(options.tables, options.data_dir, options.only)
        for seed in range(options.seeds)
        if table.task == "regression"
    }
    tables.show("Seconds to the validation loss that both reach", pd.DataFrame(results).T)


if __name__ == "__main__":
    main()

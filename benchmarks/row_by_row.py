"""Learned evidence on knots, against the paper's way: every feature's network on every row.

Both minimise Eq. 3. The row-wise networks train until they match the validation loss that our fit
ends with, or until their early stopping gives up. Only their training steps are timed.
"""

import math
import time
from itertools import pairwise

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from benchmarks import tables
from benchmarks.compare import warm_up
from benchmarks.peers import numeric_encoder
from benchmarks.tables import Table
from evinam_core import EviNAMRegressor
from evinam_core.training import losses

_WIDTHS = (1, 64, 64, 4)
_BATCH, _RATE, _PATIENCE = 256, 0.003, 50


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

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        hidden = x.T[:, :, None]
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            hidden = torch.baddbmm(bias, hidden.relu() if depth else hidden, weight)
        nu, alpha, beta = nn.functional.softplus(hidden[..., 1:]).sum(0).T + 1e-8
        return hidden[..., 0].sum(0), nu, 1 + alpha, beta


def race(table: Table, seed: int) -> dict[str, float]:
    train, held = table.split(seed)
    y = table.y.to_numpy(dtype=float)
    y = (y - y[train].mean()) / y[train].std()
    started = time.perf_counter()
    model = EviNAMRegressor(evidence="learned", random_state=seed).fit(
        table.X.iloc[train], y[train]
    )
    ours, targets = time.perf_counter() - started, torch.tensor(y).float()
    nig = model.predict_uncertainty(table.X.iloc[held])[["gamma", "nu", "alpha", "beta"]]
    goal = float(losses.nig_nll(targets[held], *torch.tensor(nig.to_numpy()).T).mean())

    # Our fit keeps a fifth of its rows for early stopping, so both learn from as many.
    train = train[len(train) // 5 :]
    points = torch.tensor(numeric_encoder().fit(table.X.iloc[train]).transform(table.X)).float()
    torch.manual_seed(seed)
    networks = RowWise(points.shape[1])
    optimizer = torch.optim.Adam(networks.parameters(), _RATE, fused=True)
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, patience=10)
    theirs, curve = 0.0, [math.inf]
    while min(curve) > goal and len(curve) - np.argmin(curve) <= _PATIENCE:
        started = time.perf_counter()
        for batch in torch.tensor(train)[torch.randperm(len(train))].split(_BATCH):
            row = (targets[batch], *networks(points[batch]))
            optimizer.zero_grad()
            (
                losses.nig_nll(*row) + model.regularisation * losses.meinert_penalty(*row)
            ).mean().backward()
            optimizer.step()
        theirs += time.perf_counter() - started
        with torch.no_grad():
            curve.append(float(losses.nig_nll(targets[held], *networks(points[held])).mean()))
        schedule.step(curve[-1])
    return {
        "our loss": goal,
        "our seconds": ours,
        "their loss": min(curve),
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
    tables.show(
        "Where their loss is higher, they stopped without matching ours", pd.DataFrame(results).T
    )


if __name__ == "__main__":
    main()

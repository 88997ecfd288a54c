"""The Fellner-Schall update against the marginal likelihood, written out in full."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import optimize, stats

from evinam_core.data.columns import Column, encode
from evinam_core.model import constants
from evinam_core.model.families.student import StudentFamily
from evinam_core.model.knots import make_term
from evinam_core.model.layout import Layout
from evinam_core.progress import Monitor
from evinam_core.training.counted.posterior import Posterior
from evinam_core.training.design import Design
from evinam_core.training.problem import Problem

CPU = torch.device("cpu")
NOISE = 0.5


def smoothed(seed, n_steps):
    """A posterior after so many updates, and the log marginal likelihood of any components."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.uniform(-3, 3, 200), "shop": rng.integers(0, 12, 200).astype(str)})
    y = np.sin(2 * X["x"]) + X["x"] + rng.normal(size=12)[X["shop"].astype(int)]
    y = torch.tensor((y + rng.normal(0, NOISE, 200)).to_numpy())
    columns = [Column.of(X[name]) for name in X]
    values = encode(columns, X)
    layout = Layout(tuple(map(make_term, columns, values, [20, 20])), (True, True))
    design = Design.of(layout, layout.blocks(values, CPU))
    posterior = Posterior(
        design, 1, 1.0, Problem((), [], y.numpy(), 0, torch.Generator(), CPU, Monitor())
    )
    weights = torch.full_like(y, NOISE**-2)
    for _ in range(n_steps):
        posterior.weigh(weights)
        posterior.minimise(StudentFamily.loss(y, weights), 30)
        posterior.update_smoothing(1, 1)
    block = posterior.singles
    features = design.spread(block.prior.basis.to_dense()).numpy()

    def log_likelihood(components):
        prior = (block.profiles.numpy() * components[block.penalty_groups.numpy()]).sum(1)
        covariance = (features * prior) @ features.T + NOISE**2 * np.eye(len(y))
        root = stats.Covariance.from_cholesky(np.linalg.cholesky(covariance))
        return stats.multivariate_normal.logpdf(y.numpy(), cov=root)

    return block.components.numpy(), log_likelihood


@pytest.mark.parametrize("seed", range(3))
def test_the_updates_climb_to_the_peak_of_the_marginal_likelihood(seed):
    found, log_likelihood = smoothed(seed, 60)

    def minus(logs):
        return -log_likelihood(np.vstack([found[:1], np.exp(logs).reshape(-1, 3)]))

    start = np.tile(np.log(constants.FIRST_COMPONENTS), len(found) - 1)
    peak = -optimize.minimize(minus, start, method="L-BFGS-B", bounds=[(-20, 6)] * len(start)).fun
    assert log_likelihood(found) > peak - 0.1
    # A fit takes about ten updates.
    assert log_likelihood(smoothed(seed, 0)[0]) < log_likelihood(smoothed(seed, 10)[0]) > peak - 0.5

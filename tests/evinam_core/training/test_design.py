import numpy as np
import pandas as pd
import pytest
import torch

from evinam_core.data.columns import Column, encode
from evinam_core.model.covariance import Covariance
from evinam_core.model.knots import make_term
from evinam_core.model.layout import Layout
from evinam_core.progress import Monitor
from evinam_core.training.counted.noise import NoiseModel
from evinam_core.training.counted.pairs.block import make_grid, on_grids
from evinam_core.training.counted.posterior import Posterior
from evinam_core.training.counted.prior import make_prior
from evinam_core.training.counted.singles import Singles
from evinam_core.training.design import Design
from evinam_core.training.problem import Problem
from evinam_core.training.sparse import Sparse
from tests import made_up

CPU = torch.device("cpu")


@pytest.fixture(params=[(3, True), (24, True), (24, False)], ids=["few", "many", "apart"])
def problem(request):
    """A design in two blocks, and the same matrix built densely with numpy's interpolation."""
    n_knots, city_is_joint = request.param
    X = made_up.mixed_features(300)
    columns = [Column.of(X[name]) for name in X]
    values = [column.encode(X[column.name]) for column in columns]
    terms = tuple(make_term(*pair, n_knots) for pair in zip(columns, values, strict=True))
    layout = Layout(terms, tuple(city_is_joint or name != "city" for name in X))
    dense = np.zeros((len(X), layout.size))
    dense[:, 0] = 1
    for term, span, held in zip(terms, layout.spans[1:], values, strict=True):
        for k, unit in enumerate(np.eye(len(term.knots))):
            dense[:, span.start + k] = np.nan_to_num(np.interp(held, term.knots, unit))
        dense[:, span.start + len(term.knots)] = np.isnan(held)
    halves = [layout.locate([v[part] for v in values], CPU) for part in (np.s_[:170], np.s_[170:])]
    return Design.of(layout, halves), torch.from_numpy(dense)


def draw(*shape):
    return torch.rand(*shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0))


def test_products_equal_the_dense_ones(problem):
    design, dense = problem
    table, weights = draw(dense.shape[1], 3), draw(len(dense))
    joint = dense[:, : design.layout.joint_size]
    torch.testing.assert_close(design.spread(table), dense @ table)
    torch.testing.assert_close(design.gather(weights[:, None])[:, 0], dense.T @ weights)
    torch.testing.assert_close(design.gram(weights), joint.T @ (weights[:, None] * joint))
    keep = weights > 0.3
    torch.testing.assert_close(
        design.select(keep, torch.float64).spread(table), dense[keep] @ table
    )
    assert torch.autograd.gradcheck(
        design.__matmul__, table[:, :1].requires_grad_(), fast_mode=True
    )


def test_epistemic_shares_equal_the_dense_quadratic_form(problem):
    design, dense = problem
    layout, size = design.layout, design.layout.joint_size
    root, diagonal = draw(size, size) - 0.5, draw(layout.size)
    diagonal[:size] = 0
    full = torch.diag(diagonal)
    full[:size, :size] = root @ root.T
    covariance = Covariance(root @ root.T, diagonal)
    shares = torch.cat([covariance.shares(layout, rows) for rows in design.rows()], dim=1)
    expected = torch.stack([((dense @ full) * dense)[:, span].sum(1) for span in layout.spans])
    torch.testing.assert_close(shares, expected)


def test_a_thinned_design_keeps_every_knot_and_estimates_the_counts():
    X = pd.DataFrame({"x": np.arange(50_000) % 10, "rare": ["a"] * 49_995 + ["b"] * 5})
    columns = [Column.of(X[name]) for name in X]
    values = encode(columns, X)
    layout = Layout(tuple(map(make_term, columns, values, [10, 10])), (True, True))
    design = Design.of(layout, layout.blocks(values, CPU))
    sample, keep, stands_for = design.thinned(
        5_000, 30, design.weights, torch.Generator().manual_seed(0)
    )
    assert keep.sum() == sample.n_rows < 6_000
    torch.testing.assert_close(
        sample.gather(stands_for[:, None])[:, 0], design.counts, rtol=0.15, atol=0
    )


def test_both_ways_to_the_precision_matrix_agree(problem):
    design, dense = problem
    prior, weights = make_prior(design.layout, design.counts), draw(len(dense))
    features = dense[:, : design.layout.joint_size] @ prior.joint_basis
    expected = features.T @ (weights[:, None] * features)
    torch.testing.assert_close(design.project(weights, prior.joint_basis, prior.terms), expected)
    torch.testing.assert_close(prior.contract(prior.contract(design.gram(weights)).T), expected)


def test_several_columns_are_gathered_as_each_alone_is(problem):
    design, dense = problem
    per_row = draw(len(dense), 3)
    torch.testing.assert_close(design.gather(per_row), dense.T @ per_row)


def test_the_products_of_a_grid_equal_the_dense_ones(problem):
    design, _ = problem
    grid, weights = make_grid(design, (1, 2), 5), draw(design.n_rows)
    (rows,) = on_grids(design, [grid])
    dense = rows.spread(torch.eye(grid.size))
    torch.testing.assert_close(
        rows.products(weights).to_dense(), dense.T @ (weights[:, None] * dense)
    )


def test_matrices_side_by_side_have_the_columns_of_each(problem):
    design, dense = problem
    (rows,) = on_grids(design, [make_grid(design, (1, 2), 5)])
    both = Sparse.side_by_side([rows, design])
    expected = torch.cat([rows.spread(torch.eye(rows.size)), dense], dim=1)
    torch.testing.assert_close(both.spread(torch.eye(both.size)), expected)


def test_a_thinned_design_keeps_the_few_rows_that_hold_most_of_the_weight(problem):
    design, _ = problem
    weights = torch.where(torch.arange(design.n_rows) % 100 == 0, 1e4, 1.0).double()
    _, keep, stands_for = design.thinned(30, 0, weights, torch.Generator().manual_seed(0))
    assert keep.sum() < 60
    torch.testing.assert_close(weights[keep] @ stands_for, weights.sum(), rtol=0.01, atol=0)


def test_the_posterior_mode_equals_a_direct_solve(problem, monkeypatch):
    design, dense = problem
    y, weights = draw(len(dense), 1) + dense[:, 5:9].sum(1, keepdim=True), 1 + draw(len(dense))
    given = Problem((), [], y.numpy(), 0, torch.Generator(), CPU, Monitor())
    posterior = Posterior(design, 1, 1.0, given)
    posterior.weigh(weights)

    def loss(sums):
        slope = weights[:, None] * (sums - y)
        return 0.5 * float((slope * (sums - y)).sum()), slope

    monkeypatch.setattr("evinam_core.model.constants.NEWTON_TOLERANCE", 1e-14)
    posterior.minimise(loss, 100)
    features = dense @ posterior.singles.prior.basis.to_dense()
    penalty = torch.diag(1 / posterior.singles.prior_variance)
    weighted = features.T * weights
    expected = features @ torch.linalg.solve(weighted @ features + penalty, weighted @ y)
    torch.testing.assert_close(posterior.sums, expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("unevenness", "exactly", "reused"),
    [(0.05, False, True), (0.05, True, False), (9, False, False)],
)
def test_a_gram_matrix_is_reused_only_for_weights_that_are_nearly_in_proportion(
    problem, unevenness, exactly, reused
):
    design, dense = problem
    block = Singles(design, 1.0, torch.Generator(), Monitor())
    first = torch.full((len(dense),), 100.0, dtype=torch.float64)
    second = first * (1 + unevenness * dense[:, 2]) / 5
    block.weigh(first, exactly=False)
    block.weigh(second, exactly)
    features = (dense @ block.prior.basis.to_dense())[:, block.coupled]
    weights = first * second.sum() / first.sum() if reused else second
    torch.testing.assert_close(block.gram, features.T @ (weights[:, None] * features))


def test_the_noise_gradients_equal_those_of_autograd(problem, monkeypatch):
    design, dense = problem
    y, generator = draw(len(dense)) - 0.5, torch.Generator().manual_seed(0)
    given = Problem((), [], y.numpy(), 0, generator, CPU, Monitor())
    noise = NoiseModel(design, y, torch.ones(len(y), dtype=torch.bool), given)
    noise.rescale(y, y.flip(0))
    for parameter in noise._parameters:
        parameter += 0.3 * torch.randn(parameter.shape, generator=generator)
    found = noise._losses(y.float()).gradients()

    monkeypatch.setattr(design, "spread", lambda table: dense.float() @ table)
    parameters = [parameter.requires_grad_() for parameter in noise._parameters]
    law = torch.distributions.StudentT(2 * noise.alpha, 0, noise._shape()[0])
    expected = torch.autograd.grad(-noise._parts[0] @ law.log_prob(y.float()), parameters)
    torch.testing.assert_close(found, expected)

"""The smoothness prior on the tables, written in a basis in which it is diagonal.

A table is ``θ = R a``. The columns of R are centred on the training rows, so contributions are
centred by construction, and the coefficients ``a`` are independent under the prior. Their
variance is a sum of a few profiles, each times a variance component that is chosen by the
marginal likelihood. This is a P-spline (Eilers and Marx, 1996) written as a mixed model.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg
import scipy.sparse
import torch
from torch import Tensor

from evinam_core.model import constants
from evinam_core.model.knots import Term
from evinam_core.model.layout import Layout
from evinam_core.training.sparse import csr

N_PROFILES = len(constants.FIRST_COMPONENTS)
# The intercept's prior variance.
_FLAT = 1e6


@dataclass(frozen=True)
class Prior:
    basis: Tensor
    """R, sparse (K, P). The joint terms' coefficients come first, and the intercept leads."""
    basis_t: Tensor
    squares: Tensor
    squares_t: Tensor
    """R and Rᵀ with every entry squared."""
    joint_blocks: list[Tensor]
    """The joint terms' blocks on the diagonal of R, dense."""
    terms: Tensor
    """For each of their columns, the position of the term in ``layout.spans``."""
    profiles: Tensor
    """(P, N_PROFILES): each coefficient's variance per unit of each component."""
    penalty_groups: Tensor
    """(P,): which coefficients share their components. Group 0 is the unpenalised intercept."""
    n_penalty_groups: int
    level_groups: dict[int, int]
    """For the last knot of each categorical term, the group of its levels."""
    slopes: list[int]
    """The coefficient of the straight line, for each curve outside the joint terms."""

    def first_components(self, variance: float) -> Tensor:
        """Components (groups, N_PROFILES) by which the terms share out ``variance`` evenly."""
        components = self.profiles.new_tensor(constants.FIRST_COMPONENTS).repeat(
            self.n_penalty_groups, 1
        )
        components *= variance / max(self.n_penalty_groups - 1, 1)
        components[0] = _FLAT
        return components

    def expand(self, matrix: Tensor) -> Tensor:
        """``joint_basis @ matrix``, one term's block at a time."""
        parts = matrix.split([block.shape[1] for block in self.joint_blocks])
        return torch.cat(
            [block @ part for block, part in zip(self.joint_blocks, parts, strict=True)]
        )

    def contract(self, matrix: Tensor) -> Tensor:
        """``joint_basis.T @ matrix``, likewise."""
        parts = matrix.split([len(block) for block in self.joint_blocks])
        return torch.cat(
            [block.T @ part for block, part in zip(self.joint_blocks, parts, strict=True)]
        )

    @cached_property
    def joint_basis(self) -> Tensor:
        return torch.block_diag(*self.joint_blocks)


def make_prior(layout: Layout, counts: Tensor) -> Prior:
    rows_at = counts.cpu().numpy()
    blocks: list[np.ndarray | scipy.sparse.sparray] = [np.eye(2, 1)]
    profiles = [np.eye(1, N_PROFILES)]
    level_groups, terms, slopes = {}, [0], []
    for index in sorted(range(len(layout.terms)), key=lambda index: layout.spans[1 + index].start):
        term, span = layout.terms[index], layout.spans[1 + index]
        share = rows_at[span] / rows_at[0]
        if term.is_category:
            level_groups[span.stop - 1] = len(profiles)
        if term.is_category and not layout.joint[index]:
            blocks.append(scipy.sparse.eye_array(term.size, term.size - 1, format="csr"))
            profiles.append(_level_profiles(term.size - 1))
            continue
        basis, parts = level_basis(term.size - 1) if term.is_category else curve_basis(term, share)
        basis[:-1] -= share @ basis / max(share.sum(), 1e-9)
        blocks.append(basis)
        if layout.joint[index]:
            terms += [1 + index] * basis.shape[1]
        elif len(term.knots) > 1:
            slopes.append(sum(map(len, profiles)) + len(term.knots) - 2)
        profiles += parts

    def with_squares(matrix: scipy.sparse.csr_array) -> tuple[Tensor, Tensor]:
        starts, columns, values = (
            torch.from_numpy(part).to(counts.device)
            for part in (matrix.indptr, matrix.indices, matrix.data)
        )
        plain = csr(starts, columns, values, matrix.shape)
        return plain, csr(starts, columns, values.square(), matrix.shape)

    stacked = _block_diagonal(blocks)
    (plain, squares), (plain_t, squares_t) = with_squares(stacked), with_squares(stacked.T.tocsr())
    penalty_groups = np.repeat(np.arange(len(profiles)), [len(part) for part in profiles])
    return Prior(
        basis=plain,
        basis_t=plain_t,
        squares=squares,
        squares_t=squares_t,
        joint_blocks=[
            torch.from_numpy(block).to(counts.device) for block in blocks[: len(layout.joint_terms)]
        ],
        terms=torch.tensor(terms, device=counts.device),
        profiles=torch.from_numpy(np.concatenate(profiles)).to(counts.device),
        penalty_groups=torch.from_numpy(penalty_groups).to(counts.device),
        n_penalty_groups=len(profiles),
        level_groups=level_groups,
        slopes=slopes,
    )


def _block_diagonal(blocks: list[np.ndarray | scipy.sparse.sparray]) -> scipy.sparse.csr_array:
    """``scipy.sparse.block_diag``, which is slow to check many small blocks."""
    rows, columns, values, height, width = [], [], [], 0, 0
    for block in blocks:
        row, column = block.nonzero()
        rows.append(row + height)
        columns.append(column + width)
        values.append(block[row, column])
        height, width = height + block.shape[0], width + block.shape[1]
    places = np.concatenate(rows), np.concatenate(columns)
    return scipy.sparse.csr_array((np.concatenate(values), places), (height, width))


def _level_profiles(n_levels: int) -> np.ndarray:
    return np.repeat(np.eye(1, N_PROFILES), n_levels, axis=0)


def level_basis(n_levels: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """A ridge: levels are exchangeable. A constant belongs to the intercept, so it is left out."""
    contrasts = scipy.linalg.helmert(n_levels).T
    basis = np.vstack([contrasts, np.zeros(contrasts.shape[1])])
    return basis, [_level_profiles(contrasts.shape[1])]


def _fourier(n_steps: int) -> tuple[np.ndarray, np.ndarray]:
    """On a circle of knots, sines and cosines make all differences diagonal, and the ends meet.

    The three profiles are one plain wave, a smooth curve and a random walk.
    """
    frequencies = 1 + np.arange(n_steps - 1) // 2
    turns = np.outer(np.arange(n_steps + 1) % n_steps, frequencies) / n_steps
    curves = np.cos(2 * np.pi * turns - np.pi / 2 * (np.arange(n_steps - 1) % 2))
    powers = np.array([2 * constants.ROUGHNESS_POWER, 2])
    profiles = np.column_stack([frequencies == 1, frequencies[:, None] ** -powers])
    return curves, 2 * profiles / profiles.sum(0).clip(min=1e-300)


def curve_basis(term: Term, share: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """A line, plus a smooth curve, plus a random walk; and a free offset for missing values."""
    n_knots = len(term.knots)
    n_steps = max(n_knots - 1, 0)
    basis = np.zeros((term.size, n_steps + (term.has_missing and n_knots > 0)))
    parts = []
    if n_steps and term.column.period:
        curves, profiles = _fourier(n_steps)
        basis[:n_knots, : n_steps - 1] = curves
        basis = np.delete(basis, n_steps - 1, axis=1)
        n_steps, parts = n_steps - 1, [profiles]
    elif n_steps:
        # In terms of the steps between knots, first differences are the identity, so the
        # eigenvectors of the second differences make both diagonal.
        width = np.diff(term.knots)
        before = width[:-1] / (width[:-1] + width[1:])
        bends = 2 * (
            np.eye(n_steps - 1, n_steps, 1) * before[:, None]
            - np.eye(n_steps - 1, n_steps) * (1 - before[:, None])
        )
        # Next to a step many times longer, as before an outlier, a shape may bend freely.
        bends = bends[np.minimum(before, 1 - before) > constants.FREE_BEND_RATIO]
        # Through torch, since numpy's own threads would go on spinning against torch's.
        _, roughness, vectors = (part.numpy() for part in torch.linalg.svd(torch.from_numpy(bends)))
        curves = np.vstack([np.zeros(n_steps), np.cumsum(vectors.T, axis=0)])
        present = share[:n_knots] / share[:n_knots].sum()
        curves -= present @ curves
        basis[:n_knots, :n_steps] = curves
        profiles = np.zeros((n_steps, N_PROFILES))
        profiles[len(bends) :, 0] = 1
        # Very uneven knots make some bends almost free, which must not drown the others.
        profiles[: len(bends), 1] = (
            np.maximum(roughness, 0.5 / n_steps) ** -constants.ROUGHNESS_POWER
        )
        profiles[:, 2] = 1
        parts.append(profiles / np.maximum(present @ curves**2 @ profiles, 1e-300))
    if basis.shape[1] > n_steps:
        basis[n_knots, -1] = 1
        parts.append(_level_profiles(1))
    return basis, parts

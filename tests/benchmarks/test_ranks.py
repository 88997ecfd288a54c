import math

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from benchmarks.paper.ranks import rank


def test_an_example_worked_by_hand():
    # Rank sums 7, 12 and 17 give χ² = 12/(6·3·4)·(49 + 144 + 289) − 3·6·4 = 25/3, on 2 degrees.
    losses = pd.DataFrame([[1, 5, 9]] * 4 + [[3, 2, 4], [0, 8, 7]], columns=["a", "b", "c"])
    ranking = rank(losses)
    assert (6 * ranking.average).tolist() == pytest.approx([7, 12, 17])
    assert ranking.friedman_p == pytest.approx(math.exp(-25 / 6))
    assert ranking.differences() == [("a", "c")]


@pytest.mark.parametrize(("k", "q"), [(2, 1.960), (3, 2.343), (4, 2.569), (5, 2.728), (10, 3.164)])
def test_critical_differences_match_the_textbook_values_of_q(k, q):
    ranking = rank(pd.DataFrame(np.random.default_rng(0).random((14, k))))
    assert ranking.critical_difference == pytest.approx(q * (k * (k + 1) / 84) ** 0.5, rel=5e-4)


def test_nemenyi_matches_the_range_of_normal_values_by_quadrature():
    n, k = 12, 4
    ranking = rank(pd.DataFrame(np.random.default_rng(1).normal(np.arange(k) / 2, size=(n, k))))
    assert len(ranking.nemenyi_p) == 6
    z, normal = np.linspace(-9, 9, 2001), stats.norm()
    for (a, b), p in ranking.nemenyi_p.items():
        gap = n * (ranking.average[b] - ranking.average[a]) / math.sqrt(n * k * (k + 1) / 12)
        density = k * normal.pdf(z) * (normal.cdf(z + gap) - normal.cdf(z)) ** (k - 1)
        assert p == pytest.approx(1 - integrate.trapezoid(density, z), abs=1e-6)


def test_ties_share_a_rank_and_a_failure_comes_last():
    assert rank(pd.DataFrame([[np.nan, 2, 2, 1]])).average.tolist() == [4, 2.5, 2.5, 1]


@pytest.mark.parametrize("losses", [[[1, 2, 3]], [[1, 2]] * 30, [[1, 1, 1]] * 5])
def test_nothing_differs_where_friedmans_test_does_not_apply(losses):
    ranking = rank(pd.DataFrame(losses))
    assert math.isnan(ranking.friedman_p)
    assert not ranking.differences()

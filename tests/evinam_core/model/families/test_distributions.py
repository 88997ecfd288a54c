"""Quantiles, exceedance, likelihood and CRPS all describe one distribution, with the right mean."""

import numpy as np
import pytest
from scipy import integrate, stats

from evinam_core import EviNAMRegressor, metrics
from evinam_core.model.families.amounts import AmountHurdle
from evinam_core.model.families.calibration import Calibration
from evinam_core.model.families.counts import CountHurdle
from evinam_core.model.families.log_student import LogStudentT
from evinam_core.model.families.student import StudentFamily, StudentT

ONE, NONE = np.ones(1), Calibration.none()
BENT = Calibration.of(stats.expon(-0.7).rvs(5000, random_state=0), np.full(5000, 4.0), NONE.bounds)
LEVELS = np.array([0.01, 0.3, 0.5, 0.62, 0.9, 0.999])
CONTINUOUS = {
    "student": StudentT(5 * ONE, 2 * ONE, 2 * ONE, NONE),
    "skewed up": StudentT(5 * ONE, 2 * ONE, 3 * ONE, NONE, 1.5),
    "skewed down and calibrated": StudentT(5 * ONE, 2 * ONE, 4 * ONE, BENT, -0.5),
    "log": LogStudentT(ONE, 0.3 * ONE, 4 * ONE, BENT),
    "amount": AmountHurdle(0.999 * ONE, 7 * ONE, 0.8 * ONE, 0.4),
}


@pytest.mark.parametrize("name", CONTINUOUS)
def test_a_continuous_distribution_agrees_with_itself(name):
    law = CONTINUOUS[name]
    for level, value in zip(LEVELS, law.quantiles(LEVELS)[0], strict=True):
        assert law.exceedance(value) == pytest.approx(1 - level, rel=1e-5)
        value += 1e-3
        density = (law.exceedance(value - 1e-6) - law.exceedance(value + 1e-6)) / 2e-6
        assert np.exp(-law.nll(value * ONE)) == pytest.approx(density, rel=1e-3)
    grid = np.linspace(-60, 150, 4201)
    above = np.array([law.exceedance(limit).item() for limit in grid])
    assert law.crps(6.025 * ONE) == pytest.approx(
        integrate.trapezoid((above - (grid < 6.025)) ** 2, grid), rel=3e-3
    )


@pytest.mark.parametrize("shift", [-0.4, 0.0, 2.0])
def test_the_stretched_tail_moves_the_mean_by_the_shift(shift):
    law = StudentT(0 * ONE, ONE, 3 * ONE, NONE, StudentFamily.skew(shift * ONE, 3 * ONE))
    mean = integrate.quad(lambda level: law.quantiles(level * ONE).item(), 0, 1, limit=200)[0]
    assert mean == pytest.approx(shift, abs=1e-5)


def test_the_crps_by_quantiles_is_the_closed_form():
    y = np.array([5.0, 9, 400])
    law = StudentT(np.full(3, 5.0), np.full(3, 2.0), np.full(3, 1.2), NONE)
    np.testing.assert_allclose(law.crps(y), metrics.student_t_crps_by_row(y, 5, 2, 2.4), rtol=2e-3)


@pytest.mark.parametrize(
    ("mean", "dispersion", "reference"),
    [
        (4, 0.5, stats.nbinom(2, 0.4, 1)),
        (4, 0, stats.poisson(3, 1)),
        (4, -0.5, stats.binom(6, 0.5, 1)),
        (901, 0.5, stats.nbinom(2, 2 / 902, 1)),
    ],
)
def test_counts_match_scipy(mean, dispersion, reference):
    law, k = CountHurdle(0.6 * ONE, mean * ONE, dispersion * ONE), np.arange(20_000)
    above = 0.6 * reference.sf(k)
    assert above.sum() == pytest.approx(0.6 * mean)
    np.testing.assert_array_equal(law.quantiles(LEVELS)[0], np.searchsorted(1 - above, LEVELS))
    for y in (0, 1, mean):
        assert law.exceedance(y + 0.5) == pytest.approx(above[y], rel=1e-5)
        assert np.exp(-law.nll(y * ONE)) == pytest.approx(
            0.6 * reference.pmf(y) if y else 0.4, rel=1e-5
        )
        assert law.crps(y * ONE) == pytest.approx(np.sum((above - (k < y)) ** 2), rel=3e-3)


def test_amounts_are_a_gamma_where_shape_and_dispersion_agree_however_many_the_rows():
    many = np.ones(20_000)
    found = AmountHurdle(0.5 * many, 7 * many, 0.5 * many, 0.5).quantiles(LEVELS)
    expected = stats.gamma(4, scale=7 / 4).ppf((2 * LEVELS - 1).clip(0))
    np.testing.assert_allclose(found, np.tile(expected, (len(many), 1)), rtol=1e-6)


@pytest.mark.parametrize("link", ["identity", "log"])
@pytest.mark.parametrize("zeros", [False, True])
def test_a_models_answers_are_those_of_one_distribution(link, zeros):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(4000, 1))
    y = (5 + X[:, 0] + rng.gamma(1.5, 2, 4000)) * (rng.random(4000) > 0.1 * zeros)
    model, rows = EviNAMRegressor(link=link).fit(X, y), X[:1]
    for level in (0.1, 0.9):
        ends = [model.predict_quantile(rows, (1 + side * level) / 2) for side in (-1, 1)]
        np.testing.assert_allclose(model.predict_interval(rows, level), np.column_stack(ends))
        assert model.predict_exceedance(rows, ends[1].item()) == pytest.approx((1 - level) / 2)
    quantiles = model.predictive(rows).quantiles((np.arange(1000) + 0.5) / 1000)
    assert quantiles.mean() == pytest.approx(model.predict(rows).item(), rel=0.02)
    band, partial = model.bands("x0", beyond=False).frame, model.partial_residuals(X, y, "x0")
    assert np.mean(
        partial > np.interp(X[:, 0], band["value"], band["noise_high"])
    ) == pytest.approx(0.05, abs=0.02)

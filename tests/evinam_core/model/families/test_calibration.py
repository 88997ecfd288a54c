import numpy as np
import pytest
from scipy import stats

from evinam_core.model.families.calibration import Calibration

ALPHA = np.array([4.0])
STUDENT = stats.t(2 * ALPHA[0])


def fitted(law, n, seed=0):
    return Calibration.of(law.rvs(n, random_state=seed), np.repeat(ALPHA, n), (-np.inf, np.inf))


def interval(calibration, level):
    return calibration.quantiles(np.array([1 - level, 1 + level]) / 2, ALPHA)[0]


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_with_no_correction_the_interval_is_students(level):
    np.testing.assert_allclose(interval(Calibration.none(), level), STUDENT.interval(level))


@pytest.mark.parametrize("n", [200, 5000])
def test_errors_that_follow_the_student_t_move_it_very_little(n):
    ends = np.array([interval(fitted(STUDENT, n, seed), 0.9) for seed in range(40)])
    moved = np.abs(ends - STUDENT.interval(0.9))
    assert np.mean(moved < 1e-9) > 0.85
    assert moved.mean() < 0.03


@pytest.mark.parametrize("law", [stats.expon(-0.7), stats.norm(0, 3), stats.uniform(-1, 2)])
@pytest.mark.parametrize("level", [0.5, 0.9, 0.98])
def test_other_errors_get_their_own_quantiles(law, level):
    calibration, asked = fitted(law, 20_000), np.array([1 - level, 1 + level]) / 2
    ends = interval(calibration, level)
    np.testing.assert_allclose(law.cdf(ends), asked, atol=0.012)
    np.testing.assert_allclose(calibration.chance_above(ends, ALPHA), 1 - asked, atol=1e-6)


def test_a_few_errors_move_an_interval_toward_the_truth_and_not_past_it():
    narrow, wide = (np.ptp(interval(fitted(stats.norm(0, scale), 60), 0.9)) for scale in (0.2, 5))
    unit, student = np.ptp(stats.norm.interval(0.9)), np.ptp(STUDENT.interval(0.9))
    assert 0.2 * unit < narrow < student / 2
    assert 2 * student < wide < 1.2 * 5 * unit

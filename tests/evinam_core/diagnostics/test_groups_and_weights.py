import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import confusion_matrix
from statsmodels.api import WLS

from evinam_core.data.columns import Column
from evinam_core.diagnostics import calibration, slices
from evinam_core.diagnostics.comparison import difference
from evinam_core.diagnostics.confusion import confusion
from evinam_core.diagnostics.outcomes import mean_miss, trend
from tests.made_up import gaussian_model

GROUPS = np.arange(40).repeat(15)
X = pd.DataFrame({"of the group": GROUPS, "of the row": np.tile(np.arange(15), 40)})
COLUMNS = [Column(name, "number") for name in X]
TRIALS = 150


def errors(seed):
    """Standard normal, and mostly shared within a group."""
    rng = np.random.default_rng(seed)
    return 0.96 * rng.normal(size=40)[GROUPS] + 0.28 * rng.normal(size=len(GROUPS))


def coverage_alarm(seed, scale=1.0, **options):
    model = gaussian_model(lambda X: np.zeros(len(X)), scale)
    return (
        len(
            calibration.miscalibrated(calibration.coverage_curve(model, X, errors(seed), **options))
        )
        > 0
    )


def reliability_alarm(seed, **options):
    happened = errors(seed) < stats.norm.ppf(0.75)
    rows = pd.DataFrame({"actual": happened * 1, "predicted": 1, "confidence": 0.75})
    return len(calibration.miscalibrated(calibration.reliability(rows, 2, **options))) > 0


def slice_alarm(seed, **options):
    return len(slices.weak_slices(COLUMNS, X, np.abs(errors(seed)), **options)) > 0


def class_slice_alarm(seed, **options):
    return len(slices.weak_slices(COLUMNS, X, (errors(seed) > 1) * 1.0, **options)) > 0


@pytest.mark.parametrize(
    "alarm", [coverage_alarm, reliability_alarm, slice_alarm, class_slice_alarm]
)
def test_groups_that_miss_alike_raise_no_false_alarms(alarm):
    assert np.mean([alarm(seed) for seed in range(20)]) > 0.3
    assert np.mean([alarm(seed, groups=GROUPS) for seed in range(TRIALS)]) <= 0.1


def test_true_faults_are_still_found_among_groups():
    assert coverage_alarm(0, scale=0.4, groups=GROUPS)
    for name, weak in (("of the group", GROUPS < 12), ("of the row", X["of the row"] < 3)):
        found = slices.weak_slices(COLUMNS, X, np.abs(errors(0)) + 3 * weak, groups=GROUPS)
        assert found["feature"].iloc[0] == name


def test_a_difference_has_statsmodels_clustered_error():
    gaps, weights = errors(0), np.tile(np.arange(1.0, 16), 40)
    fit = WLS(gaps, np.ones(600), weights).fit(
        cov_type="cluster", cov_kwds={"groups": GROUPS}, use_t=True
    )
    found = difference(gaps, np.zeros(600), GROUPS, weights)
    np.testing.assert_allclose(found[2:4], fit.conf_int()[0])


def test_a_few_large_groups_can_settle_a_difference_but_four_cannot():
    gaps, none = 3 + errors(0), np.zeros(600)
    assert not difference(gaps, none, GROUPS % 6).within_chance
    assert difference(gaps, none, GROUPS % 4).too_few


def test_weights_reach_every_mean():
    rng = np.random.default_rng(0)
    weights, (actual, predicted) = rng.exponential(size=600), rng.integers(0, 2, (2, 600))
    rows = pd.DataFrame({"actual": actual, "predicted": predicted, "weight": weights})
    rows = rows.assign(miss=(actual != predicted) * 1.0, confidence=0.75)
    expected = confusion_matrix(actual, predicted, sample_weight=weights / weights.mean())
    np.testing.assert_allclose(confusion(rows, ["a", "b"]), expected, atol=0.5)
    assert mean_miss(rows) == pytest.approx(1 - np.trace(expected) / 600)
    rates = expected[1] / expected.sum(0)
    np.testing.assert_allclose(trend(rows)["actual"], rates)
    curve = calibration.reliability(rows, 2)
    np.testing.assert_allclose(curve["observed"], rates)
    assert (curve["independent_rows"] < 0.7 * curve["rows"]).all()

    miss = rng.random(600) + (weak := GROUPS < 8)
    worst = slices.weak_slices(COLUMNS, X, miss, weights=weights).iloc[0]
    assert [worst["miss"], worst["elsewhere"]] == pytest.approx(
        [np.average(miss[part], weights=weights[part]) for part in (weak, ~weak)]
    )

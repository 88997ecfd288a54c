import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evinam_core.diagnostics import calibration
from evinam_core.diagnostics.comparison import Difference, cost_of_intelligibility, difference
from evinam_core.diagnostics.outcomes import outcomes, trend
from evinam_core.plots.quality import MOST_DOTS, predicted_against_actual
from tests.made_up import gaussian_model


def gaussian(scale, rows=30_000):
    """A model that claims noise of this scale, and rows whose noise has scale 1."""
    x, noise = np.random.default_rng(0).normal(size=(2, rows))
    model = gaussian_model(lambda X: X["x"], scale)
    return model, pd.DataFrame({"x": x}), pd.Series(x + noise)


@pytest.mark.parametrize("scale", [1, 0.7])
def test_coverage_follows_the_normal_distribution(scale):
    curve = calibration.coverage_curve(*gaussian(scale))
    expected = 2 * stats.norm.cdf(scale * stats.norm.ppf((1 + curve["promised"]) / 2)) - 1
    np.testing.assert_allclose(curve["observed"], expected, atol=0.012)
    assert calibration.miscalibrated(curve).empty == (scale == 1)


def test_a_perfect_model_of_noisy_rows_has_its_trend_on_the_diagonal():
    rows = outcomes(*gaussian(1))
    line = trend(rows)
    np.testing.assert_allclose(line["actual"], line["predicted"], atol=0.07)
    assert line["rows"].sum() == len(rows)
    assert len(predicted_against_actual(rows, line, "y").data[0].x) == MOST_DOTS


def test_a_difference_is_scipys_paired_interval_and_copies_add_no_evidence():
    first, second = np.random.default_rng(0).exponential(size=(2, 50))
    expected = stats.ttest_rel(first, second).confidence_interval()
    np.testing.assert_allclose(difference(first, second)[2:4], expected)
    copied = difference(first.repeat(5), second.repeat(5), np.arange(50).repeat(5))
    np.testing.assert_allclose(copied[2:4], expected)


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (Difference(10, 8, 1, 3), ["misses are 20% smaller", "between 1 and 3"]),
        (Difference(8, 10, -3, -1), ["costs nothing", "between 1 and 3"]),
        (Difference(10, 9, -2, 4), ["within chance", "a cost of up to 4"]),
        (Difference(10, 10, 0, 0), ["There is no gap."]),
        (difference(np.ones(3), np.zeros(3)), ["within chance."]),
    ],
)
def test_the_cost_is_put_in_words(found, words):
    text = cost_of_intelligibility(found, "A", "B", classes=False)
    assert all(part in text for part in words)

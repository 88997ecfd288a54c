import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import integrate, stats
from sklearn import metrics as reference

from evinam_core import InputError, metrics
from evinam_core.diagnostics.scoring import row_scores
from evinam_core.model.families.calibration import Calibration
from evinam_core.model.families.log_student import LogStudentT


def test_nll_equals_the_density_written_out():
    y, location, scale, df = 3.0, 1.0, 0.5, 5.0
    density = math.gamma((df + 1) / 2) / math.gamma(df / 2) / math.sqrt(df * math.pi) / scale
    density *= (1 + ((y - location) / scale) ** 2 / df) ** (-(df + 1) / 2)
    assert metrics.student_t_nll([y], location, scale, df) == pytest.approx(-math.log(density))


@pytest.mark.parametrize("df", [1.5, 2.0, 4.0, 30.0, 1e6])
@pytest.mark.parametrize("y", [-7.0, 1.0, 2.5])
def test_crps_equals_its_defining_integral(y, df):
    law = stats.t(df, 1.0, 2.0)
    below = integrate.quad(lambda x: law.cdf(x) ** 2, -np.inf, y)[0]
    above = integrate.quad(lambda x: law.sf(x) ** 2, y, np.inf)[0]
    assert metrics.student_t_crps([y], 1.0, 2.0, df) == pytest.approx(below + above, rel=1e-6)


def test_crps_refuses_a_law_without_a_mean():
    with pytest.raises(InputError, match="degree of freedom"):
        metrics.student_t_crps([0.0], 0, 1, df=1)


def test_point_scores_equal_scikit_learn():
    y, guess = np.random.default_rng(0).normal(size=(2, 50))
    assert metrics.mae(y, guess) == pytest.approx(reference.mean_absolute_error(y, guess))
    assert metrics.rmse(y, guess) == pytest.approx(reference.root_mean_squared_error(y, guess))
    assert metrics.r_squared(y, guess) == pytest.approx(reference.r2_score(y, guess))
    assert math.isnan(metrics.r_squared([0.1] * 3, [0, 1, 2]))


@pytest.mark.parametrize("classes", [2, 4])
def test_class_scores_equal_scikit_learn(classes):
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.ones(classes), 300)
    codes = rng.multinomial(1, p).argmax(axis=1)
    area = reference.roc_auc_score(codes, p[:, 1] if classes == 2 else p, multi_class="ovr")
    assert metrics.auroc(codes, p) == pytest.approx(area)
    assert metrics.accuracy(codes, p) == reference.accuracy_score(codes, p.argmax(axis=1))
    brier = reference.brier_score_loss(codes, p, scale_by_half=False)
    assert metrics.brier(codes, p) == pytest.approx(brier)


def test_auroc_of_one_class_is_undefined():
    assert math.isnan(metrics.auroc([0, 0], [[0.9, 0.1], [0.2, 0.8]]))


def test_opposite_calibration_errors_in_two_bins_do_not_cancel():
    p = [[1.0, 0.0], [1.0, 0.0], [0.4, 0.6], [0.4, 0.6]]
    assert metrics.calibration_error([0, 1, 1, 1], p) == pytest.approx((0.5 + 0.4) / 2)


def test_weighted_scores_equal_scikit_learns():
    rng = np.random.default_rng(0)
    (y, guess), w = rng.normal(size=(2, 300)), rng.exponential(size=300)
    codes, chances = rng.integers(0, 3, 300), rng.dirichlet([1, 1, 1], 300)
    for ours, theirs in [
        (metrics.mae, reference.mean_absolute_error),
        (metrics.rmse, reference.root_mean_squared_error),
        (metrics.r_squared, reference.r2_score),
    ]:
        assert ours(y, guess, w) == pytest.approx(theirs(y, guess, sample_weight=w))
    assert [
        score(codes, chances, w) for score in (metrics.accuracy, metrics.brier, metrics.auroc)
    ] == (
        pytest.approx(
            [
                reference.accuracy_score(codes, chances.argmax(1), sample_weight=w),
                reference.brier_score_loss(codes, chances, sample_weight=w),
                reference.roc_auc_score(codes, chances, sample_weight=w, multi_class="ovr"),
            ]
        )
    )


@pytest.mark.parametrize(("scale", "df"), [(0.1, 4.0), (0.3, 8.0), (0.8, 50.0)])
@pytest.mark.parametrize("y", [60.0, 100.0, 250.0])
def test_log_link_scores_are_those_of_the_target_itself(y, scale, df):
    law = LogStudentT(*np.array([[math.log(100)], [scale], [df / 2]]), Calibration.none())
    model = SimpleNamespace(predictive=lambda X: law)
    found = row_scores(model, None, [y]).iloc[0]

    def cdf(x):
        return stats.t.cdf(np.log(x), df, math.log(100), scale)

    assert math.exp(-found["nll"]) == pytest.approx(
        (cdf(y + 1e-3) - cdf(y - 1e-3)) / 2e-3, rel=1e-5
    )
    below = integrate.quad(lambda x: cdf(x) ** 2, 1e-9, y)[0]
    above = integrate.quad(lambda x: (1 - cdf(x)) ** 2, y, 1e4)[0]
    assert found["crps"] == pytest.approx(below + above, rel=2e-3)
    assert row_scores(model, None, [-1.0])["nll"].item() == math.inf


def test_scores_take_one_prediction_for_all_rows_and_show_one_that_is_not_finite():
    y = [0.0, 2.0, 4.0]
    for score in (metrics.mae, metrics.rmse, metrics.r_squared):
        assert score(y, 1) == score(y, [1, 1, 1])
        assert math.isnan(score(y, [0, np.nan, 4]))
        assert math.isinf(score(y, [0, np.inf, 4]))
    assert math.isnan(metrics.r_squared([1, 1, 5], 0, np.array([1, 2, 0])))


@pytest.mark.filterwarnings("error")
def test_accuracy_is_quiet_about_many_classes_in_few_rows():
    assert metrics.accuracy(np.arange(30), np.eye(30)) == 1

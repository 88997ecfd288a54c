import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_curve, roc_curve

from evinam_core import EviNAMClassifier, evaluate
from evinam_core.diagnostics.subgroups import subgroups
from evinam_core.diagnostics.thresholds import OperatingPoints
from evinam_core.errors import InputError
from evinam_core.metrics import decisions
from tests.clinic import patients


@pytest.fixture(params=[(case, weighted) for case in (0, 1) for weighted in (False, True)])
def rows(request):
    """Chances with many ties, of which the class ``case`` is the rare one."""
    (case, weighted), rng = request.param, np.random.default_rng(0)
    risk = rng.beta(1, 6, 300).round(2).clip(0.01)
    is_case = rng.random(300) < risk
    weights = rng.lognormal(size=300) * (rng.random(300) > 0.1) if weighted else np.ones(300)
    return (risk if case else 1 - risk), np.where(is_case, case, 1 - case), weights, case


def counted(rows, threshold):
    """The rows called and the cases caught, by the classifier's own rule."""
    chances, codes, weights, case = rows
    called = decisions(np.c_[1 - chances, chances], threshold) == case
    return weights[called].sum(), weights[called & (codes == case)].sum()


def every_division(rows):
    return np.array([counted(rows, each) for each in np.arange(0, 1, 0.005) + 0.001]).T


def test_curves_are_scikit_learns(rows):
    chances, codes, weights, case = rows
    points, kept = OperatingPoints.of(chances, codes, weights), weights > 0
    assert points.case == case
    given = (codes == case)[kept], (chances if case else -chances)[kept]
    false, true, _ = roc_curve(*given, sample_weight=weights[kept], drop_intermediate=False)
    precision, recall, _ = precision_recall_curve(*given, sample_weight=weights[kept])
    curves = points.curves()
    np.testing.assert_allclose(curves[["false_positive_rate", "recall"]].T, [false, true])
    np.testing.assert_allclose(curves["precision"][1:], precision[-2::-1])
    np.testing.assert_allclose(curves["recall"], recall[::-1])


def test_counts_follow_the_classifiers_rule_even_on_a_tie(rows):
    chances, codes, weights, case = rows
    points = OperatingPoints.of(chances, codes, weights)
    for threshold in (None, 0, 1, 0.333, *chances[:20]):
        expected = weights.sum(), weights[codes == case].sum(), *counted(rows, threshold)
        assert points.at(threshold) == pytest.approx(expected)


def test_each_way_of_choosing_matches_brute_force(rows):
    points, (called, caught) = OperatingPoints.of(*rows[:3]), every_division(rows)
    cases = caught.max()
    for share in (0, 0.3, 0.8, 1):
        fewest = called[caught >= share * cases - 1e-9].min()
        assert counted(rows, points.catching(share))[0] == pytest.approx(fewest)
    for limit in (0, 1, 40, 41.5, 300, 1e9):
        most = called[called <= limit].max()
        assert counted(rows, points.calling(limit))[0] == pytest.approx(most)
    for cost in (0.1, 1, 7, 1000):
        calls, hits = counted(rows, points.cheapest(cost))
        least = (cost * (cases - caught) + called - caught).min()
        assert cost * (cases - hits) + calls - hits == pytest.approx(least)


def test_a_share_that_is_met_exactly_takes_no_further_case():
    points = OperatingPoints.of(np.linspace(0.9, 0.1, 300), np.arange(300) < 100)
    assert [points.at(points.catching(n / 100)).caught for n in range(101)] == list(range(101))


def test_certain_rows_and_even_chances():
    chances, codes = [0.0, 0.5, 1.0, 1.0], [0, 1, 1, 0]
    second, first = (OperatingPoints.of(chances, codes, case=case) for case in (1, 0))
    assert (second.at(None).called, first.at(None).called) == (2, 2)
    assert second.at(second.calling(0)).called == 2
    assert first.at(first.catching(1)).caught == 1
    assert second.at(second.calling(4)).called == 4


@pytest.mark.parametrize(
    ("way", "value"),
    [("catching", 80), ("catching", np.nan), ("calling", -1), ("cheapest", 0)],
)
def test_impossible_wishes_are_refused(way, value):
    with pytest.raises(InputError, match="must be"):
        getattr(OperatingPoints.of([0.1, 0.9], [0, 1]), way)(value)


def test_one_class_is_refused():
    with pytest.raises(InputError, match="both classes"):
        OperatingPoints.of([0.1, 0.9], [0, 1], weights=[1, 0])


def test_moving_the_threshold_scores_as_training_with_it_does():
    X = patients(400)
    y, weights = X.pop("outcome"), np.random.default_rng(0).lognormal(0, 0.5, 400)
    # In order of age, false alarms come in runs, though the chances' errors do not.
    plain, given = (
        evaluate(EviNAMClassifier(threshold=each), X, y, time=X["age"], sample_weight=weights)
        for each in (None, 0.94)
    )
    moved = plain.at_threshold(0.94)
    assert moved.scores == given.scores
    assert moved.predictions.equals(given.predictions)
    assert moved.scores.intervals["auroc"] == plain.scores.intervals["auroc"]
    rows = moved.predictions
    counts = confusion_matrix(rows["actual"], rows["prediction"], sample_weight=weights[rows.index])
    assert moved.scores.confusion == pytest.approx(counts.ravel() * len(rows) / counts.sum())
    assert moved.scores.model["accuracy"] == pytest.approx(counts.trace() / counts.sum())
    for ward in subgroups(moved, "ward").each:
        right = (rows["actual"] == rows["prediction"])[X["ward"][rows.index] == ward.label]
        share = np.average(right, weights=weights[right.index])
        low, high = ward.scores.intervals["accuracy"]
        assert low < share < high and ward.scores.model["accuracy"] == pytest.approx(share)

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import roc_auc_score

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError, evaluate
from evinam_core.data import split
from evinam_core.data.columns import Column
from evinam_core.data.roles import Roles
from evinam_core.diagnostics import calibration, slices
from evinam_core.diagnostics.intervals import Sample, score_intervals
from evinam_core.diagnostics.scoring import Forecasts, scores_of
from evinam_core.text import quality


def patients(seed, signal, rate=0.1, rows=600):
    """Three visits each, which share their features and their outcome."""
    rng, groups = np.random.default_rng(seed), np.arange(rows) // 3
    own = rng.normal(size=(rows // 3, 2))
    ill = rng.random(rows // 3) < special.expit(special.logit(rate) + signal * own[:, 0])
    X = pd.DataFrame(own[groups] + rng.normal(0, 0.01, (rows, 2)), columns=["a", "b"])
    return X, pd.Series(np.where(ill[groups], "yes", "no"), name="ill"), groups


def test_each_row_is_predicted_once_by_a_fit_that_lacks_its_group():
    X, y, groups = patients(0, 1.5)
    X.index, estimator = X.index[::-1] + 7, EviNAMClassifier()
    result = evaluate(estimator, X, y, groups)
    rows, scores = result.predictions, result.scores
    assert rows.index.equals(X.index)
    assert rows["actual"].tolist() == y.tolist()
    assert rows.groupby(groups)["fold"].nunique().max() == 1
    assert np.ptp(rows.loc[rows["actual"] == "yes", "fold"].value_counts()) <= 3
    last = (rows["fold"] == 4).to_numpy()
    alone = EviNAMClassifier().fit(X[~last], y[~last], groups=groups[~last])
    np.testing.assert_allclose(rows["probability_yes"][last], alone.predict_proba(X[last])[:, 1])
    assert scores.model["auroc"] == pytest.approx(roc_auc_score(y, rows["probability_yes"]))
    assert (scores.cases, scores.groups) == (sum(y == "yes"), sum(y == "yes") // 3)
    assert all(low <= scores.model[name] <= high for name, (low, high) in scores.intervals.items())
    assert scores.intervals.keys() == scores.model.keys()
    assert result.better_than_chance
    assert "right" not in quality.summary(scores, "ill")
    assert not hasattr(estimator, "classes_")


def test_noise_is_not_taken_for_skill():
    assert (
        sum(evaluate(EviNAMClassifier(), *patients(s, 0)).better_than_chance for s in range(10))
        <= 1
    )


def test_a_handful_of_cases_is_too_few_however_many_rows_they_have():
    X, _, groups = patients(0, 0)
    scores = evaluate(EviNAMClassifier(), X, X["a"].rank() > 588, groups).scores
    assert quality.summary(scores, "ill").startswith("There are too few cases to tell")
    assert (scores.cases, scores.groups) == (12, 4)


def test_one_huge_target_does_not_hide_a_good_model():
    x, noise = np.random.default_rng(0).normal(size=(2, 150))
    y = np.r_[300, (3 * x + noise)[1:]]
    assert evaluate(EviNAMRegressor(), x[:, None], y).better_than_chance


def test_by_time_every_fit_learns_from_the_past_only():
    rng = np.random.default_rng(0)
    x, days = rng.normal(size=100), rng.permutation(100)
    result = evaluate(EviNAMRegressor(), x[:, None], x + rng.normal(size=100), time=days)
    assert sorted(days[result.positions]) == list(range(40, 100))
    for fold in result.folds:
        assert days[fold.split.train].max() < days[fold.split.test].min()


def test_a_drifting_rate_is_not_taken_for_skill():
    rng, days = np.random.default_rng(0), np.arange(2000)
    X, y = rng.normal(size=(2000, 1)), rng.random(2000) < (days / 2000) ** 3
    result = evaluate(EviNAMClassifier(), X, y, time=days // 400)
    assert min(result.scores.model["auroc"], result.scores.trivial["auroc"]) > 0.6
    assert not result.better_than_chance


def test_rare_claims_are_counted_and_not_their_rows():
    x = np.random.default_rng(0).normal(size=(100, 1))
    scores = evaluate(EviNAMRegressor(), x, (np.arange(100) < 8) * np.arange(1, 101)).scores
    assert (scores.verdict, scores.cases, scores.case_class) == ("too few", 8, "not 0")


def test_counts_score_as_their_cases_would_and_copies_count_once():
    table = pd.DataFrame({"x": [*"aabb"], "y": [0, 1, 0, 1], "n": [40, 10, 15, 35]})
    cases = table.loc[table.index.repeat(table["n"])]
    counted = evaluate(EviNAMClassifier(), table[["x"]], table["y"], sample_weight=table["n"])
    listed = evaluate(EviNAMClassifier(), cases[["x"]], cases["y"])
    assert counted.scores.model == pytest.approx(listed.scores.model)
    assert counted.scores.cases == 45

    X, y, _ = patients(0, 1, rows=150)
    twice = evaluate(EviNAMClassifier(), pd.concat([X, X]), pd.concat([y, y]))
    assert twice.predictions["fold"].groupby(level=0).nunique().max() == 1
    assert twice.scores.cases == sum(y == "yes")


def test_a_large_table_has_one_split_unless_its_cases_are_few(monkeypatch):
    monkeypatch.setattr(split, "_MOST_ROWS", 500)
    table = pd.DataFrame({"x": range(600), "even": np.arange(600) % 2, "rare": np.arange(600) < 20})
    found = [split.folds(table, Roles(y, ("x",), "classification")) for y in ("even", "rare")]
    assert list(map(len, found)) == [1, 5]


def test_labels_of_the_wrong_length_are_refused():
    X, y, groups = patients(0, 1)
    with pytest.raises(InputError, match="groups has the shape"):
        evaluate(EviNAMClassifier(), X, y, groups[1:])


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_intervals_hold_the_true_scores_of_grouped_rows(task):
    def draw(seed, n_groups):
        rng, groups = np.random.default_rng(seed), np.arange(4 * n_groups) // 4
        mean, error = rng.normal(size=(2, n_groups))[:, groups] + rng.normal(
            0, 0.3, (2, len(groups))
        )
        if task == "regression":
            said = np.column_stack(
                [mean, mean - 1.6, mean + 1.6 + mean**2, error**2, np.abs(error)]
            )
            found = Forecasts(mean + error, said, said, np.zeros(len(groups)))
        else:
            said = special.expit(np.outer(mean - 2, [-1, 1]))
            found = Forecasts((mean + 1.7 * error > 2).astype(int), said, said)
        return found, Sample(np.full(len(groups), 1 / len(groups)), groups)

    truth, held = scores_of(draw(0, 30_000)[0], 0.9, None, False).model, []
    for seed in range(1, 101):
        found, sample = draw(seed, 150)
        ends = score_intervals(found, scores_of(found, 0.9, None, False).model, sample)
        held.append({name: low <= truth[name] <= high for name, (low, high) in ends.items()})
    rates = pd.DataFrame(held).mean()
    assert rates.min() >= 0.89
    assert rates.median() < 0.99


def risks(factor):
    """Outcomes of a model of a rare class, whose risks are ``factor`` times too low in one ward."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.normal(size=4000), "ward": rng.integers(5, size=4000)})
    risk = special.expit(X["age"] - 4).to_numpy()
    ill = rng.random(4000) < risk * np.where(X["ward"] == 2, factor, 1)
    return X, pd.DataFrame({"actual": ill * 1, "predicted": 0, "confidence": 1 - risk})


def test_reliability_bins_of_a_rare_class_are_equally_full():
    assert calibration.reliability(risks(1)[1], 2)["rows"].tolist() == [400] * 10


@pytest.mark.parametrize(("factor", "weak"), [(1, []), (4, [["ward", "2"]])])
def test_a_slice_is_weak_if_the_chances_are_wrong_and_not_if_the_risk_is_high(factor, weak):
    X, rows = risks(factor)
    columns, miss = [Column.of(X[name]) for name in X], rows["actual"].to_numpy(float)
    found = slices.weak_slices(columns, X, miss, expected=slices.expected_miss(rows))
    assert found[["feature", "values"]].to_numpy().tolist() == weak


@pytest.mark.parametrize("link", ["identity", "log"])
def test_partial_residuals_can_take_the_errors_of_other_predictions(link):
    x, noise = np.random.default_rng(0).normal(size=(2, 80))
    X, y = pd.DataFrame({"x": x}), np.exp(0.3 * x + 0.1 * noise)
    model = EviNAMRegressor(link=link).fit(X, y)
    lower = model.predict(X) / np.e if link == "log" else model.predict(X) - 1
    own, other = (model.partial_residuals(X, y, "x", predicted=each) for each in (None, lower))
    np.testing.assert_allclose(other - own, 1)

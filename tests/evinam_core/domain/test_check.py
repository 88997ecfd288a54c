import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError
from tests import made_up


def people(n_rows, seed=0):
    """Weight follows height, shifts are days or nights, and the badge number means nothing."""
    rng = np.random.default_rng(seed)
    height = rng.normal(172, 10, n_rows).round(1)
    job = rng.choice(["baker", "guard"], n_rows)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 66, n_rows).astype(float),
            "height": height,
            "weight": (height - 100 + rng.normal(0, 2.5, n_rows)).round(1),
            "start": (np.where(job == "baker", 4, 20) + rng.uniform(0, 3, n_rows)).round(2),
            "job": job,
            "badge": rng.uniform(0, 100, n_rows),
        }
    )
    return X, X["age"] + rng.normal(0, 3, n_rows)


ORDINARY = {"age": 40, "height": 172, "weight": 72, "start": 5.5, "job": "baker", "badge": 50}


@pytest.fixture(scope="module", params=[50, 2000])
def n_rows(request):
    return request.param


@pytest.fixture(scope="module", params=["counted", "learned", "counted classes", "learned classes"])
def model(request, n_rows):
    X, y = people(n_rows)
    X.loc[0, "age"] = 9999
    evidence, *classes = request.param.split()
    estimator = EviNAMClassifier if classes else EviNAMRegressor
    return estimator(evidence=evidence).fit(X, y > 40 if classes else y)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"badge": 135}, "badge is 135, above the training range of"),
        ({"height": 100}, "height is 100, below the training range of"),
        ({"age": 150}, "age is 150, above the training range of 18 to 6"),
        ({"age": 9999}, "isolated values aside"),
        ({"start": 13}, "start is 13, in a gap"),
        ({"job": "pilot"}, "job is “pilot”, a category that training never saw."),
        ({"weight": None}, "weight is missing, and it never was in training."),
        ({"job": None}, "job is missing"),
    ],
)
def test_each_kind_of_odd_value_is_flagged_and_named(model, change, reason):
    found = model.check_domain(pd.DataFrame([ORDINARY, ORDINARY | change], index=["usual", "odd"]))
    assert list(found) == ["score", "p_value", "flagged", "feature", "reason"]
    assert found["flagged"].tolist() == [False, True]
    assert found.loc["odd", "feature"] == next(iter(change))
    assert reason in found.loc["odd", "reason"]
    assert found.loc["usual", "reason"] == ""


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"height": 187, "weight": 57}, ["height is 187", "weight is 57"]),
        ({"start": 22.5}, ["start is 22.5", "job is “baker”"]),
    ],
)
def test_a_clash_of_ordinary_values_names_both_columns(model, change, named):
    found = model.check_domain(pd.DataFrame([ORDINARY | change])).iloc[0]
    assert 0 < found["p_value"] <= 0.01 and found["flagged"]
    assert all(phrase in found["reason"] for phrase in named)


@pytest.mark.parametrize("n_rows", [50, 300, 3000])
def test_false_alarms_come_at_about_the_chosen_rate(n_rows):
    fresh = people(3000, seed=99)[0]
    models = [EviNAMRegressor().fit(*people(n_rows, seed)) for seed in range(8)]
    p_values = np.concatenate([model.check_domain(fresh)["p_value"] for model in models])
    assert np.mean(p_values <= 0.01) < (0.03 if n_rows == 50 else 0.015)
    assert np.mean(p_values <= 0.1) == pytest.approx(0.1, abs=0.04)


def test_a_row_gets_the_same_verdict_alone_and_flags_follow_the_p_value(any_model):
    model, X, _ = any_model
    rows = made_up.strange_rows(X)
    together = model.check_domain(rows, 0.3)
    alone = pd.concat([model.check_domain(rows[i : i + 1], 0.3) for i in range(len(rows))])
    pd.testing.assert_frame_equal(alone, together)
    assert together["flagged"].equals(together["p_value"] <= 0.3)
    assert together.sort_values("score")["p_value"].is_monotonic_decreasing
    late = model.check_domain(rows.assign(sold=pd.Timestamp("2130-05-01")))["reason"].iloc[-1]
    assert late.startswith("sold is 2130-05-01, later than the training range of 2020-01-01 to")
    with pytest.raises(InputError, match="false_alarm_rate"):
        model.check_domain(rows, 5)


def test_new_names_in_a_column_of_names_are_ordinary():
    (X, y), fresh = people(500), people(500, seed=1)[0]
    model = EviNAMRegressor().fit(X.assign(name=[f"a{i}" for i in X.index]), y)
    fresh["name"] = [f"b{i}" for i in fresh.index]
    assert model.check_domain(fresh)["flagged"].mean() < 0.03
    assert not model.column_shifts(fresh)["shifted"].any()


@pytest.mark.parametrize("column", [["a", "b"] * 50, [1.0] * 100, [np.nan] * 100, range(100)])
def test_one_column_has_no_combinations_to_flag(column):
    X = pd.DataFrame({"x": column})
    model = EviNAMRegressor().fit(X, np.arange(100) % 7)
    assert not model.check_domain(X, 0.2)["flagged"].any()
    assert model.check_domain(pd.DataFrame({"x": [500]}))["flagged"].all()
    assert model.column_shifts(X)["shift"].item() == pytest.approx(0)


def test_shifted_columns_are_found_and_described():
    model, fresh = EviNAMRegressor().fit(*people(2000)), people(400, seed=1)[0]
    assert not model.column_shifts(fresh)["shifted"].any()
    changed = fresh.assign(
        height=fresh["height"] / 100, job="guard", age=fresh["age"].where(fresh.index < 200)
    )
    shifts = model.column_shifts(changed)
    assert set(shifts.index[shifts["shifted"]]) == {"height", "job", "age"}
    assert shifts.loc["job", "shift"] == pytest.approx(0.5, abs=0.03)
    assert shifts.loc["height", "description"].startswith("height is mostly 1.")
    assert (
        shifts.loc["age", "description"]
        == "age is missing in 50% of the rows, against 0% in training."
    )


def test_the_chance_of_passing_a_limit_agrees_with_the_interval(evidence):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(5, 9, 3000)})
    model = EviNAMRegressor(evidence=evidence).fit(X, X["x"] + rng.exponential(1, 3000))
    low, high = model.predict_interval(X[:1], 0.8)[0]
    chances = [model.predict_exceedance(X[:1], limit).item() for limit in (-1, low, high)]
    assert chances == pytest.approx([1, 0.9, 0.1], abs=1e-6)


def test_a_clash_can_name_its_partner():
    x = np.random.default_rng(0).normal(size=(500, 3))
    X = pd.DataFrame({"a": x[:, 0], "b": x[:, 0] + x[:, 1] / 10, "c": x[:, 2]})
    rows = pd.DataFrame({"a": [1.5, 0, 50], "b": [-1.5, 0, 0], "c": 0.0}, index=[7, 7, 3])
    found = EviNAMRegressor().fit(X, x.sum(1)).check_domain(rows, with_partner=True)
    assert set(found[["feature", "partner"]].iloc[0]) == {"a", "b"}
    assert found["partner"][1:].isna().all()


def test_a_shift_in_dates_is_told_in_days():
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=300)})
    model = EviNAMRegressor().fit(X, np.sin(np.arange(300) / 30))
    told = model.column_shifts(X[:47])["description"].item()
    assert "2024-01-06 to 2024-02-11" in told and ":" not in told

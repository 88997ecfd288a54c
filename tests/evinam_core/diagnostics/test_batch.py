import json

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor, InputError
from evinam_core.diagnostics.batch import judge_batch
from evinam_core.diagnostics.batch_text import BatchText
from tests.evinam_core.diagnostics.batches import KINDS, draw, model_of


def batch(kind, n, seed=1, **options):
    return draw(kind, n, np.random.default_rng(seed), start=1000, **options)


@pytest.mark.parametrize("kind", KINDS)
def test_unchanged_batches_rarely_get_a_bad_verdict(kind):
    found = [
        judge_batch(model_of(kind), *batch(kind, (30, 100, 600)[seed % 3], seed)).status
        for seed in range(1, 31)
    ]
    assert found.count("worse") <= 1
    assert found.count("shifted") <= 2


@pytest.mark.parametrize("tested", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_a_changed_target_is_found(kind, tested):
    model = model_of(kind) if tested else model_of(kind, tested=False)
    verdict = judge_batch(model, *batch(kind, 300, changed=True))
    assert verdict.status == "worse"
    assert ("when tested" in " ".join(BatchText(verdict, "y").grounds)) == tested


def test_the_measures_are_the_plain_formulas():
    model, (X, y) = model_of("plain"), batch("plain", 200, changed=True)
    verdict, errors = judge_batch(model, X, y), model.predict(X) - y
    low, high = model.predict_interval(X, 0.9).T
    assert [each.value for each in verdict.measures] == pytest.approx(
        [np.abs(errors).mean(), errors.mean(), np.mean((low <= y) & (y <= high))]
    )
    assert verdict.measure("error").reference == model.held_out_.model["mae"]
    assert "too low on average" in " ".join(BatchText(verdict, "y").grounds)


@pytest.mark.parametrize("kind", ["plain", "skewed", "counts", "classes"])
def test_the_expected_error_comes_true_while_nothing_changes(kind):
    X, y = batch(kind, 4000)
    unscored = judge_batch(model_of(kind), X)
    found = judge_batch(model_of(kind), X, y).measure("error").value
    assert not unscored.measures
    assert unscored.expected_error == pytest.approx(found, rel=0.15)
    assert "assumes" in BatchText(unscored, "y").cautions[0]


def test_the_sampling_error_of_a_small_test_counts():
    model, (X, _) = model_of("plain", n=30), batch("plain", 3000)
    _, high = model.held_out_.intervals["mae"]
    misses = np.resize([1, -1], 3000) * np.random.default_rng(0).uniform(0.5, 1.5, 3000)
    changes = [
        judge_batch(model, X, model.predict(X) + size * misses).measure("error").change
        for size in (high, 2 * high)
    ]
    assert high > 1.15 * model.held_out_.model["mae"]
    assert changes == ["within chance", "worse"]


@pytest.mark.parametrize("kind", ["plain", "grouped", "dated"])
def test_a_moved_column_is_named_and_accounts_for_the_change(kind):
    X, y = batch(kind, 300)
    verdict = judge_batch(model_of(kind), X.assign(a=X["a"] + 1), y + 1)
    assert (verdict.status, [each.name for each in verdict.shifted]) == ("shifted", ["a"])
    assert verdict.average.parts["a"] == pytest.approx(1, abs=0.25)
    assert verdict.expecting(["a"]).status == "fine"


def test_a_column_that_wanders_in_time_can_still_be_seen_to_jump():
    X, _ = batch("dated", 100)
    shifts = model_of("dated").column_shifts(X.assign(b=X["b"] + 4))
    assert list(shifts.query("shifted").index) == ["b"]


def test_one_blank_cell_in_sixty_rows_is_a_flag_and_no_shift():
    for seed in range(1, 11):
        X, _ = batch("plain", 60, seed)
        X.loc[7, "a"] = np.nan
        assert judge_batch(model_of("plain"), X).status == "fine"
    assert model_of("plain").check_domain(X)["flagged"][7]
    X.loc[:14, "a"] = np.nan
    assert [each.name for each in judge_batch(model_of("plain"), X).shifted] == ["a"]


def test_few_rows_or_one_group_give_no_verdict():
    model, (X, y) = model_of("plain"), batch("plain", 100)
    assert judge_batch(model, X[:1], y[:1]).status == "too few"
    assert judge_batch(model, X, y, groups=np.zeros(100)).status == "too few"
    assert judge_batch(model, X, np.full(100, np.nan)).status == "fine"
    with pytest.raises(InputError, match="100 rows, but y has 99"):
        judge_batch(model, X, y[1:])


def test_a_perfect_batch_gives_valid_json():
    X = pd.DataFrame({"x": np.arange(50.0)})
    for y in (X["x"] % 7, X["x"]):
        model = EviNAMRegressor().fit(X, y)
        verdict = judge_batch(model, X, model.predict(X))
        assert json.loads(verdict.as_json())["status"] == "fine"
        assert BatchText(verdict, "y").parts.iloc[-1, 0] == "All together"

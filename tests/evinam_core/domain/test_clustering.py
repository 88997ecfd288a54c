"""The domain check where rows come in groups."""

import io

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor, load
from evinam_core.data.samples import SAMPLES
from evinam_core.data.split import hold_out
from evinam_core.diagnostics.trial import fit_and_score
from evinam_core.domain.ranking import Ranking


def farms(rng, n_farms, size=12):
    farm = np.repeat(np.arange(n_farms), size)
    return pd.DataFrame(
        {
            "height": rng.normal(size=n_farms)[farm],
            "rain": rng.normal(size=n_farms)[farm] + rng.normal(size=len(farm)),
            "soil": rng.choice([*"abcd"], n_farms)[farm],
            "farm": farm,
        }
    )


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    X = farms(rng, 100)
    groups = X.pop("farm")
    fitted = EviNAMRegressor(random_state=0).fit(X, rng.normal(size=len(X)), groups=groups)
    return load(io.BytesIO(fitted.to_bytes()))


def test_new_groups_are_no_shift_but_a_real_one_is_found(model):
    tables = [farms(np.random.default_rng(seed), 30) for seed in range(1, 41)]

    def alarms(change):
        return sum(model.column_shifts(change(each))["shifted"].any() for each in tables)

    assert alarms(lambda table: table) <= 2
    assert alarms(lambda table: table.drop(columns="farm")) > 20
    assert alarms(lambda table: table.assign(height=table["height"] + 2)) > 37
    first = tables[0]
    pd.testing.assert_frame_equal(
        model.column_shifts(first), model.column_shifts(first.drop(columns="farm"), first["farm"])
    )


def test_rows_of_new_groups_are_flagged_near_the_rate_asked_for():
    new, rates = farms(np.random.default_rng(99), 3000, size=1), []
    for rng in map(np.random.default_rng, range(12)):
        X = farms(rng, 100)
        groups = X.pop("farm")
        model = EviNAMRegressor(random_state=0).fit(X, rng.normal(size=len(X)), groups=groups)
        rates.append(model.check_domain(new, 0.05)["flagged"].mean())
    # Twice the rate is what the test of chance allows for.
    assert 0.025 < np.mean(rates) < 0.1


def test_the_example_s_held_out_countries_have_not_shifted():
    sample = SAMPLES["gapminder"]
    roles = sample.roles(table := sample.load())
    split = hold_out(table, roles)
    model, _ = fit_and_score(EviNAMRegressor(random_state=0), table, roles, split)
    assert not model.column_shifts(table.iloc[split.test])["shifted"].any()


@pytest.mark.parametrize(
    ("flagged", "excess"),
    [(np.arange(20), False), (np.arange(0, 400, 20), True), (np.arange(120), True)],
    ids=["one group", "a row in every group", "six groups"],
)
def test_the_flags_of_one_group_count_as_one(flagged, excess):
    verdicts = pd.DataFrame({"p_value": 0.5, "score": np.zeros(400)})
    verdicts.loc[flagged, "p_value"] = 0.001
    assert Ranking.of(verdicts).by_chance(0.01)[1]
    assert Ranking.of(verdicts, groups=np.arange(400) // 20).by_chance(0.01)[1] == excess

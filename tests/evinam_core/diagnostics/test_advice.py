from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor
from evinam_core.data.roles import Roles
from evinam_core.data.split import hold_out
from evinam_core.diagnostics.advice import advise

ROLES, ROWS = Roles("y", ("a", "b", "c"), "regression"), np.arange(600)
TARGETS = {
    "adds": lambda a, b, c, noise: 9 + 2 * a + 2 * b + c + 0.3 * noise,
    "multiplies": lambda a, b, c, noise: np.exp(a + b + c + 0.2 * noise),
    "interacts": lambda a, b, c, noise: 2 * a * c + b + 0.3 * noise,
}


def table_that(kind, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(-1, 1, (750, 3)), columns=list(ROLES.features))
    return table.assign(y=TARGETS[kind](*table.to_numpy().T, rng.normal(size=750)))


def advice_on(table, rows=ROWS, link="identity", **settings):
    model = EviNAMRegressor(link=link, **settings).fit(table.iloc[rows, :3], table["y"].iloc[rows])
    return advise(model, table, ROLES, rows)


@pytest.mark.parametrize("seed", range(2))
def test_a_plain_sum_gets_no_suggestion(seed):
    advice = advice_on(table_that("adds", seed))
    assert "unlikely" in advice.on_pairs()
    assert not advice.on_log_link()


def test_the_pair_that_matters_is_named():
    assert "most of all for a × c" in advice_on(table_that("interacts")).on_pairs()


def test_the_log_link_is_advised_from_the_training_rows_alone():
    table = table_that("multiplies")
    assert advice_on(table, link="auto").log_gain == 0
    gain = advice_on(table).log_gain
    assert gain > 0.2
    table.loc[600:, "y"] = 1.0
    assert advice_on(table).log_gain == gain
    table.loc[700, "y"] = -1.0
    assert advice_on(table).log_gain == 0


def test_few_groups_or_a_wild_value_do_not_hide_the_log_link():
    table = table_that("multiplies").assign(shop=np.arange(750) % 25)
    model = EviNAMRegressor(link="identity").fit(table.iloc[ROWS, :3], table["y"].iloc[ROWS])
    assert advise(model, table, replace(ROLES, groups="shop"), ROWS).log_gain > 0.2
    table.loc[hold_out(table.iloc[ROWS], ROLES).test[0], "a"] = 500.0
    assert advise(model, table, ROLES, ROWS).log_gain > 0.2


def test_nothing_is_advised_that_the_model_has_or_cannot_take():
    table = table_that("multiplies")
    advice = advice_on(table, interactions=2, link="log")
    assert (advice.on_pairs(), advice.on_log_link()) == ("", "")
    assert advice_on(table, np.arange(8), evidence="learned").pairs is None

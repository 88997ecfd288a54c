import numpy as np
import pandas as pd
import pytest

from evinam_core.data.repeats import find_repeated_id
from evinam_core.data.roles import Roles

RNG = np.random.default_rng(0)
WHO = np.repeat(np.arange(60), 4)
NOISE = {"dose": RNG.normal(size=240), "y": RNG.normal(size=240)}
PANEL = {"Visit": np.tile(np.arange(4), 60), "born": RNG.integers(1950, 1960, 60)[WHO]}
CODES = [f"K{number:03}" for number in WHO]
WORDS = [chr(97 + number % 26) * (3 + number // 26) for number in WHO]


@pytest.mark.parametrize(
    ("name", "cells", "others", "sure"),
    [
        ("Patient", WORDS, {}, True),
        ("customerid", RNG.permutation(7919 * WHO), {}, True),
        ("ID", WHO, {}, True),
        ("Tier", WHO + 4601, PANEL, True),
        ("Kunde", CODES, PANEL, True),
        ("Kunde", CODES, {}, False),
        ("school", WORDS, {}, False),
        ("product_id", WHO % 12, {}, False),
        ("postcode", CODES, PANEL, None),
        ("product type", WORDS, PANEL, None),
        ("category_id", WHO, {}, None),
        ("patient age", WHO + 20, {}, None),
        ("patients", RNG.poisson(30, 240), {}, None),
        ("child", RNG.poisson(2, 240), {}, None),
        ("pressure", WHO + 80, {}, None),
        ("grams", np.sort(RNG.integers(2000, 2300, 240)), {}, None),
        ("flavour", RNG.choice(WORDS[:48], 240), {}, None),
        ("patient", np.arange(240), {}, None),
    ],
)
def test_name_and_structure_tell_an_id_from_a_category(name, cells, others, sure):
    found = find_repeated_id(pd.DataFrame({name: cells, **others, **NOISE}))
    assert (found and (found.column, found.sure)) == (None if sure is None else (name, sure))


def test_a_second_name_for_the_same_individual_is_no_feature_either():
    table = pd.DataFrame({"patient": WHO, "chart": CODES, **PANEL, **NOISE})
    roles = Roles("y", ("patient", "chart", "born", "dose"), "regression")
    roles = find_repeated_id(table).as_groups(roles)
    assert (roles.groups, roles.features) == ("patient", ("born", "dose"))


def test_rows_entered_twice_make_no_groups():
    once = pd.DataFrame({"patient": np.arange(240), **NOISE})
    assert find_repeated_id(pd.concat([once, once], ignore_index=True)) is None


def test_the_only_feature_is_not_taken_away():
    assert not find_repeated_id(pd.DataFrame({"patient": CODES, "y": NOISE["y"]})).sure

import numpy as np
import pytest

from evinam_core.data.concerns import Concerns
from tests.evinam_core.data.checks.concern_cases import (
    concerns,
)


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("classes", [False, True])
def test_chance_accuses_nothing_in_a_short_wide_table(copies, classes):
    draws = np.tile(np.random.default_rng(1).normal(size=(24, 201)), (copies, 1))
    features = {f"x{at}": draws[:, at] if at % 2 else draws[:, at] > 0 for at in range(200)}
    assert concerns(draws[:, 200] > 0 if classes else draws[:, 200], **features) == Concerns()


def test_a_large_table_still_shows_a_rare_class_and_a_lone_value():
    rare, age = np.arange(100_000) % 10_000 == 0, np.arange(100_000) % 71 + 18
    age[77_777] = 9999
    found = concerns(rare, age=age, fined=np.where(rare, "yes", "no"))
    assert [each.column for each in found.giveaways] == ["fined"]
    assert [each.rows.tolist() for each in found.isolated] == [[77_777]]

import numpy as np
import pandas as pd
from scipy import signal

from evinam_core.diagnostics.comparison import difference
from evinam_core.diagnostics.serial import blocks_of_time

DAYS = np.arange(600.0)


def rows_with(errors):
    return pd.DataFrame({"actual": errors, "predicted": 0.0, "miss": np.abs(errors)})


def lasting(rng):
    return signal.lfilter([1], [1, -0.9], rng.normal(size=len(DAYS)))


def test_equally_good_models_are_seldom_told_apart_when_errors_run_on():
    rng, alarms = np.random.default_rng(0), []
    for _ in range(200):
        first, second = lasting(rng), lasting(rng)
        blocks = blocks_of_time([DAYS], rows_with(first))
        found = (difference(np.abs(first), np.abs(second), each) for each in (blocks, None))
        alarms.append([not each.within_chance for each in found])
    with_blocks, without = np.mean(alarms, axis=0)
    assert with_blocks < 0.09 and without > 0.3


def test_independent_errors_seldom_get_blocks():
    noise = np.random.default_rng(0).normal(size=(100, len(DAYS)))
    assert sum(blocks_of_time([DAYS], rows_with(each)) is not None for each in noise) <= 5


def test_groups_that_matter_more_are_kept():
    rng, groups = np.random.default_rng(0), np.arange(600) % 10
    errors = lasting(rng)
    assert blocks_of_time([DAYS], rows_with(errors), groups) is not None
    assert (
        blocks_of_time([DAYS], rows_with(errors + 3 * rng.normal(size=10)[groups]), groups) is None
    )

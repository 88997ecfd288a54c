import numpy as np
import pandas as pd
import pytest

from evinam_core.data.concerns import Combination, find_concerns
from evinam_core.data.roles import Roles

rng = np.random.default_rng(0)
a, b, c, y = rng.normal(500, 100, (4, 300)).round()
cellar = b * (rng.random(300) < 0.4)


def combinations(**columns):
    table = pd.DataFrame(columns).assign(y=y)
    return find_concerns(table, Roles("y", tuple(columns), "regression")).combinations


@pytest.mark.parametrize("order", ["tabc", "abtc", "cbat"])
def test_a_total_is_found_in_any_order_despite_blanks_and_rounding(order):
    total = pd.Series(a + cellar + rng.integers(-1, 2, 300)).mask(rng.random(300) < 0.2)
    columns = {"t": total, "a": a, "b": cellar, "c": c}
    (found,) = combinations(**{name: columns[name] for name in order})
    assert (found.total, set(found.parts), found.plain) == ("t", {"a", "b"}, True)


def test_other_combinations_are_not_called_sums():
    (found,) = combinations(a=a * 1e150, b=b, mean=(a + b) / 2 + 7)
    assert found == Combination("mean", ("a", "b"), plain=False)
    assert "'mean' can be worked out from 'a' and 'b'" in found.describe()


def test_what_is_no_combination_is_not_pointed_out():
    assert not combinations(a=a, b=b, near=a + b + rng.normal(0, 20, 300))
    assert not combinations(a=a, twin=2 * a, b=b, constant=np.ones(300))
    first, second = np.eye(300)[:2] * 1e7
    assert not combinations(a=a + first, b=b + second, c=c + first + second)
    assert not combinations(**{f"x{n}": rng.normal(size=300) for n in range(320)})

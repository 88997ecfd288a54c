import numpy as np
import pandas as pd
import pytest

from evinam_core.domain.ranking import Ranking


def verdicts(p_values):
    scores = np.random.default_rng(1).random(len(p_values))
    return pd.DataFrame({"p_value": p_values, "score": scores})


@pytest.mark.parametrize("rate", [0.001, 0.01, 0.1])
def test_the_first_ranks_are_the_flagged_rows(rate):
    table = verdicts(np.random.default_rng(0).random(5000).round(2))
    ranking = Ranking.of(table, sample_size=100)
    expected = set(table.index[table["p_value"] <= rate])
    assert set(ranking.order[: ranking.flagged(rate)]) == expected
    flagged, others = ranking.to_draw(rate, most=5000)
    assert set(flagged) == expected
    assert 80 < len(others) <= 100
    assert not expected & set(others)
    assert len(set(ranking.to_draw(rate, most=10)[0]) & expected) == 10


@pytest.mark.parametrize(("found", "excess"), [(0, False), (14, False), (50, True)])
def test_flags_are_set_against_chance(found, excess):
    ranking = Ranking.of(verdicts(np.where(np.arange(1000) < found, 0, 0.5)))
    assert ranking.by_chance(0.01) == (10, excess)


@pytest.mark.parametrize(("rows", "beyond"), [(5, 2), (500, 1), (50_000, 0)])
def test_a_row_is_beyond_chance_by_the_size_of_its_table(rows, beyond):
    p_values = [1e-6, 1e-3, 0.009, *[0.5] * (rows - 3)]
    ranking = Ranking.of(pd.DataFrame({"p_value": p_values, "score": 0.0}))
    assert ranking.beyond_chance(0.01) == beyond

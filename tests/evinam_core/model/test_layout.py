import numpy as np
import torch

from evinam_core.data.columns import UNSEEN, Column
from evinam_core.model.knots import make_term
from evinam_core.model.layout import Layout


def test_many_values_in_any_order_get_their_own_positions():
    rng = np.random.default_rng(0)
    term = make_term(Column("amount", "number"), rng.lognormal(size=500), 30)
    values = rng.permutation([*rng.lognormal(size=5000), np.nan, -1e300, 1e300])
    wanted = np.interp(values, term.knots, np.arange(len(term.knots)))
    np.testing.assert_array_equal(term.among_knots(values), wanted)


def test_a_row_has_the_same_place_alone_as_among_missing_and_new_values():
    apart = np.append(np.linspace(0, 1, 500), [400, 401])
    terms = (
        make_term(Column("apart", "number"), apart, 12),
        make_term(Column("gappy", "number"), np.append(np.arange(9.0), np.nan), 12),
        make_term(Column("empty", "number"), np.full(5, np.nan), 12),
        make_term(Column("level", "category", ("a", "b")), np.array([0.0, 1, 1]), 12),
    )
    layout, cpu = Layout(terms, (True, True, True, False)), torch.device("cpu")
    numbers = np.array([0, 0.3, 1, 200, 400.5, -3, np.nan])
    values = [numbers, numbers, numbers, np.array([0, 1, 0, UNSEEN, 1, 0, np.nan])]
    together = layout.locate(values, cpu)
    assert (together.distance[1] > 0).tolist() == [False, False, False, True, False, True, True]
    for at in range(len(numbers)):
        alone = layout.locate([column[[at]] for column in values], cpu)
        for part in ("lower", "fraction", "distance"):
            assert torch.equal(getattr(alone, part), getattr(together, part)[:, [at]])

"""The grey bars, against the rows that the model was trained on."""

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor
from evinam_core.plots.headlines import shape_headline
from evinam_core.plots.placement import place
from evinam_core.plots.view import view_of

ROWS = 3000


@pytest.fixture(scope="module", params=[0, 1])
def trained(request):
    rng = np.random.default_rng(request.param)
    some = rng.random(ROWS) < rng.uniform(0.1, 0.4)
    table = pd.DataFrame(
        {
            "messages": some * rng.normal(29, 7, ROWS).round().clip(4),
            "renovated": some * (2015 - rng.exponential(15, ROWS).round().clip(0, 80)),
            "amount": some * rng.lognormal(6, 1, ROWS),
            "capped": rng.normal(80, 30, ROWS).clip(max=100),
            "pile inside": np.where(some, 50, rng.uniform(0, 100, ROWS)),
            "two clouds": rng.normal(30 * some, 1),
            "tens": 10.0 * rng.integers(0, 20, ROWS),
            "age": rng.integers(18, 90, ROWS),
            "skewed": rng.lognormal(0, 2, ROWS),
        }
    )
    y = (table["renovated"] - 1950).clip(0) ** 2 + rng.normal(size=ROWS)
    return table, EviNAMRegressor(link="identity").fit(table, y)


def assert_alike(drawn, places, rows, name):
    """Bars centred on evenly spaced ``places`` hold about the ``rows`` that lie under them."""
    half = (places[1] - places[0]) / 2 * (1 + 1e-9)
    real = np.histogram(rows, np.linspace(places[0] - half, places[-1] + half, len(places) + 1))[0]
    assert drawn[real == 0].max(initial=0) < 0.005 * ROWS, name
    assert np.abs(drawn.cumsum() - real.cumsum()).max() < 0.02 * ROWS, name


@pytest.mark.parametrize("tails", [False, True])
def test_a_shapes_bars_are_where_the_rows_are(trained, tails):
    table, model = trained
    for name, cells in table.items():
        curve = view_of(model.bands(name), tails=tails).main
        bars, rows = curve.density(), curve.stretch.place(cells.to_numpy(float))
        assert_alike(bars["count"].to_numpy(), bars["x"].to_numpy(), rows, name)
        if (cells == cells.mode()[0]).mean() > 0.1:
            assert bars["label"][bars["count"].idxmax()] == f"{cells.mode()[0]:g}"


def test_a_rows_strip_has_a_pile_in_one_bar(trained):
    table, model = trained
    for column in model.columns_[:4]:
        cells = table[column.name]
        bars = place(column, model.shape(column.name), cells[:1], curve=True).bars
        assert bars["count"].sum() == pytest.approx(ROWS, abs=0.5)
        assert bars["count"].max() >= 0.98 * cells.value_counts().max()


def test_a_year_is_not_rounded_past_the_data(trained):
    view = view_of(trained[1].bands("renovated"), tails=True)
    assert "about 2015 " in shape_headline(view, "y")

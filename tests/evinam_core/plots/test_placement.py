import re

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor
from evinam_core.data.columns import Column
from evinam_core.plots.placement import place, place_row, placement_figure
from tests import made_up


@pytest.fixture(scope="module")
def placed():
    X, y = made_up.regression(500)
    model = EviNAMRegressor().fit(X.assign(same=1.0, empty=np.nan), y)
    columns = {column.name: column for column in model.columns_}
    return X, lambda name, value: place(columns[name], model.shape(name), pd.Series([value]))


@pytest.mark.parametrize("share", [0.6, 0.75, 0.95])
@pytest.mark.parametrize("name", ["wave", "size", "sold"])
def test_the_stated_share_is_that_of_the_training_rows(placed, name, share):
    X, at = placed
    placement = at(name, X[name].quantile(share))
    assert int(re.search(r"(\d+)%", placement.words)[1]) == pytest.approx(100 * share, abs=2)
    assert placement.bars["count"].sum() == pytest.approx(X[name].count())
    assert 0 < placement.at < 1


def test_labels_and_missing_values_are_counted(placed):
    X, at = placed
    assert f"{(X['city'] == 'Oslo').mean():.1%}" in at("city", " oslo").words
    assert at("size", None).rarity == pytest.approx(X["size"].isna().mean())


def test_strange_values_stay_on_the_chart(placed):
    _, at = placed
    cells = {"wave": -1e200, "city": "<b>Quito", "lift": None, "same": 2.0, "empty": 3.0}
    placements = [at(name, value) for name, value in cells.items()]
    assert not any(placement.rarity for placement in placements)
    figure = placement_figure(placements)
    low, high = figure.layout.xaxis.range
    pins = [trace.x[0] for trace in figure.select_traces({"mode": "lines+markers"})]
    assert len(pins) == 4
    assert low < pins[0] < 0 < 1 < min(pins[1:]) <= max(pins) < high
    assert "&lt;b&gt;Quito" in figure.layout.yaxis.ticktext[1]


def test_a_flag_blames_its_features_whatever_the_others_are_called():
    columns = [Column(name, "number") for name in ("age", "building age", "size")]
    shapes = [pd.DataFrame({"value": [1.0, 2, 3], "count": [10, 80, 10]})] * 3
    row = pd.DataFrame({"age": [1], "building age": [2], "size": [2]})

    def blamed(*named):
        return place_row(columns, shapes, row, pd.Series({"named": named}))[1]

    assert blamed("building age") == {"building age"}
    assert blamed("building age", "size") == {"building age", "size"}
    assert not blamed()

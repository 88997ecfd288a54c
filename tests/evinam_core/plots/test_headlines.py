import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor
from evinam_core.plots.headlines import pair_headline, shape_headline
from evinam_core.plots.labels import option_labels, shorten_apart
from evinam_core.plots.report import report
from evinam_core.plots.steps import comparison_steps, waterfall_figure
from evinam_core.plots.terms import pair_grid
from evinam_core.plots.view import view_of


@cache
def fitted():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 16, (2000, 2)), columns=["a", "b"])
    X = X.assign(dose=rng.random(2000), idle=rng.normal(size=2000))
    y = X["a"] * X["b"] + 30 * X["dose"] + rng.normal(size=2000)
    return EviNAMRegressor(interactions=[("a", "b")]).fit(X, y), X


def test_whole_numbers_are_named_and_counted_as_such():
    model, X = fitted()
    places = re.findall(r"near (\S+)", pair_headline(pair_grid(model, "a × b"), "y"))
    assert len(places) == 4
    assert all(place.isdigit() for place in places)
    bins = view_of(model.bands("a")).main.density()
    assert bins["label"].tolist() == list(map(str, range(16)))
    np.testing.assert_allclose(bins["count"], np.bincount(X["a"]), atol=0.01)
    assert not view_of(model.bands("dose")).main.whole


def test_a_headline_says_how_sure_the_effect_is():
    model, _ = fitted()
    clear, idle = (shape_headline(view_of(model.bands(name)), "y") for name in ("dose", "idle"))
    low, high = map(float, re.search(r"could be \+(\S+) to \+(\S+),", clear).groups())
    assert 14 < low < high < 16
    assert "may have no effect" in idle


def test_the_report_names_its_table_and_cautions_as_typed():
    page = report(fitted()[0], trained_on="<i>.xlsx", cautions=["'<a>' and 'b' are alike."])
    assert 'rows of <b class="name">&lt;i&gt;.xlsx</b>' in page
    assert "&lt;a&gt;&#39; and &#39;b&#39; are alike." in page


@pytest.mark.parametrize("width", [9, 22, 44])
@pytest.mark.parametrize("joint", [" ", "_"])
def test_long_names_that_differ_in_the_middle_stay_apart(width, joint):
    pattern = "mean level of compound number {} in the upstream basin, in mg per litre"
    short = shorten_apart([pattern.format(n).replace(" ", joint) for n in range(80)], width)
    assert len(set(short)) == 80
    assert max(map(len, short)) <= width


def test_a_pair_names_no_value_in_the_gap_between_a_few_numbers():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"grade": rng.choice([1, 7, 8, 9, 10], 600), "age": rng.random(600)})
    model = EviNAMRegressor(interactions=[("grade", "age")]).fit(X, X["grade"] * X["age"])
    labels = pair_grid(model, "grade × age").blocks[0].across.labels
    assert "" in labels
    assert list(filter(None, labels)) == ["1", "7", "8", "9", "10"]


def test_labels_that_differ_only_in_the_middle_are_told_apart():
    start, end = (
        "Monitoring station of the regional water board no.",
        "on the left bank, downstream",
    )
    labels = [f"{start} {number} {end}" for number in range(200)]
    X = pd.DataFrame({"site": labels * 10})
    model = EviNAMRegressor(link="identity").fit(
        X, np.tile(np.arange(200.0), 10) + np.sin(np.arange(2000))
    )
    view = view_of(model.bands("site"), tails=True)
    assert re.search(r"no\. 19\d on.*no\. \d on", shape_headline(view, "y"))
    for width in (9, 20):
        ticks = view.main.axis(60, width)["ticktext"]
        assert len(set(ticks)) == 60
    assert len({option[:20] for option in option_labels(labels, 20)}) == 200
    rows = X.iloc[[7]], X.iloc[[12]]
    steps = comparison_steps(model.explain(rows[1], relative_to=rows[0]), rows, ("A", "B"))
    assert re.search(r" 7 on.* 12 on", waterfall_figure(steps, "y").layout.yaxis.ticktext[1])
    twice = [f"{start} {first} {end} {second} {end}" for first in "12" for second in "AB"]
    assert len(set(shorten_apart(twice, 20))) == 4

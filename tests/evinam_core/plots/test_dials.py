import re

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor, plots
from evinam_core.baselines import NAMRegressor
from evinam_core.plots import terms
from evinam_core.plots.headlines import pair_headline, shape_headline
from evinam_core.plots.view import view_of
from tests.dated import FEATURES, HOUR, SEASON, WEEKDAY, shop

TABLE = shop()
X, Y = TABLE[list(FEATURES)], TABLE["sales"]
ROW = {"when": pd.Timestamp("2018-03-03 17:00"), "opens": "06:30", "price": 0.0}
RAW = re.compile(r'200[01]-\d\d-|\d days?\b|"P\dDT|Beyond the')


@pytest.fixture(scope="module")
def model():
    return EviNAMRegressor(interactions=[(HOUR, WEEKDAY), (SEASON, "opens")]).fit(X, Y)


def headline(model, term):
    return shape_headline(view_of(model.bands(term), ordered=terms.is_ordered(model, term)), "y")


@pytest.mark.parametrize(
    ("term", "first", "last", "peak"),
    [
        (SEASON, "Jan", "Dec", "highest in July"),
        (WEEKDAY, "Monday", "Sunday", "highest on Saturday"),
        (HOUR, "00:00", "24:00", "highest at 08:00"),
        ("opens", "00:00", "24:00", "opens is about 0[56]:"),
    ],
)
def test_a_cycle_has_its_own_axis_and_headline(model, term, first, last, peak):
    figure = plots.shape(model, term, X, Y, tails=True)
    ticks = figure.layout.xaxis.ticktext
    assert (ticks[0], ticks[-1]) == (first, last)
    assert not RAW.search(figure.to_json())
    assert len(next(figure.select_traces({"name": "Rows (partial residuals)"})).x) == 1000
    assert re.search(peak, headline(model, term))


@pytest.mark.parametrize("term", [SEASON, HOUR, "opens"])
def test_a_circle_joins_up_and_has_no_spike_of_rows_at_its_ends(model, term):
    curve = view_of(model.bands(term)).main
    effects, rows = curve.points["contribution"], curve.density()["count"]
    assert effects.iloc[0] == pytest.approx(effects.iloc[-1], abs=1e-4)
    assert np.allclose(rows.iloc[[0, -1]], rows.median(), rtol=0.4)


def test_a_headline_names_no_hour_without_rows():
    by_day = TABLE[TABLE["when"].dt.hour.between(8, 20)]
    model = EviNAMRegressor().fit(by_day[["when"]], by_day["sales"])
    assert all(8 <= int(hour) <= 20 for hour in re.findall(r"(\d\d):00", headline(model, HOUR)))


def test_pairs_of_cycles_have_no_blank_seam(model):
    for pair in model.pairs_:
        grid = terms.pair_grid(model, pair, with_shapes=True)
        assert np.isfinite(grid.blocks[0].effect).all()
        written = terms.for_download(model, pair, grid.numbers).to_csv()
        assert not RAW.search(plots.pair(model, pair).to_json() + written)
    grid = terms.pair_grid(model, (HOUR, WEEKDAY), with_shapes=True)
    assert grid.blocks[0].across.labels == [f"{hour:02}:00" for hour in range(24)]
    assert f"{HOUR} near 08:00 with {WEEKDAY} = Saturday" in pair_headline(grid, "y")


def test_waterfalls_label_each_part_of_the_date(model):
    labels = set(plots.waterfall(model, ROW).layout.yaxis.ticktext)
    assert {f"{SEASON}: 3 Mar", f"{WEEKDAY}: Saturday", f"{HOUR}: 17:00", "opens: 06:30"} < labels
    assert "when (trend): 2018-03-03 17:00" in labels
    later = ROW | {"when": pd.Timestamp("2018-07-02 17:00")}
    labels = set(plots.comparison(model, ROW, later).layout.yaxis.ticktext)
    assert f"{SEASON}: 3 Mar → 2 Jul" in labels
    assert not any(label.startswith(HOUR) for label in labels)
    blank = plots.waterfall(model, ROW | {"when": pd.NaT}).layout.yaxis.ticktext
    assert {f"{SEASON}: missing", f"{HOUR}: missing"} < set(blank)


def test_the_date_is_called_a_trend_only_beside_cycles(model):
    assert plots.shape(model, "when").layout.xaxis.title.text == "when (trend)"
    assert "when (trend)" in plots.importance(model).layout.yaxis.ticktext
    assert "<b>when (trend)</b>" in [note.text for note in plots.gallery(model).layout.annotations]
    held = EviNAMRegressor(monotone={"when": 1}).fit(X, Y)
    assert plots.shape(held, "when").layout.xaxis.title.text == "when"


def test_an_overlay_of_a_cycle_draws_the_shape_itself(model):
    for term in (SEASON, HOUR):
        own = next(plots.shape(model, term).select_traces({"name": "Effect"})).y
        assert np.allclose(plots.shape_overlay({"a": model}, term).data[0].y, own)


def test_placement_takes_a_later_date_as_usual_and_a_clock_as_a_circle(model):
    figure = plots.row_placement(model, ROW | {"when": pd.Timestamp("2024-01-01"), "opens": "0:00"})
    labels = {label.split(":")[0]: label for label in figure.layout.yaxis.ticktext}
    assert "color:" not in labels["when"]
    assert re.search("within an hour of about [789]", labels["opens"])
    assert not RAW.search(figure.to_json())
    dates = next(
        bars for bars in figure.select_traces({"type": "bar"}) if "2019" in bars.hovertext[0]
    )
    assert len(dates.y) > 30  # The rows are spread evenly, however few knots the trend has.
    assert np.allclose(dates.y, np.median(dates.y), rtol=0.2)


def test_learned_evidence_and_a_baseline_share_a_clocks_axis():
    rows, y = X[["opens", "price"]][:400], Y[:400]
    models = {"a": EviNAMRegressor(evidence="learned"), "b": NAMRegressor(max_steps=50)}
    figure = plots.shape_overlay(
        {name: each.fit(rows, y) for name, each in models.items()}, "opens"
    )
    assert figure.layout.xaxis.ticktext[-1] == "24:00"
    assert all(np.isfinite(line.y).all() for line in figure.data)


def test_weak_slices_find_a_weekday(model):
    shifted = Y + 6 * (X["when"].dt.day_of_week == 1)
    assert plots.weak_slices(model, X, shifted).layout.yaxis.ticktext[0].endswith("Tuesday")

"""A dragged box becomes a round range, and figures mark exactly what was edited."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor, plots
from evinam_core.plots.report import report
from evinam_core.plots.selection import range_spans, selected_range
from evinam_core.plots.terms import edit_in_words, shape_view

HOUR = 3600


@cache
def model():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "dose": rng.uniform(0, 10, 400),
            "income": rng.lognormal(3, 1.5, 400),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 300, 400), "D"),
            "time": pd.Timestamp(0) + pd.to_timedelta(rng.integers(0, 1440, 400), "min"),
        }
    )
    X["time"] = X["time"].dt.time
    return EviNAMRegressor().fit(X, X["dose"] + rng.normal(size=400)), X


def curve(feature):
    return shape_view(model()[0], model()[0].bands(feature)).main


def hatched(figure):
    return [x for each in figure.select_traces({"name": "Edited by hand"}) for x in each.x[:2]]


def test_a_box_gives_round_ends_and_an_open_one_at_the_edge():
    assert selected_range(curve("dose"), [7.012, 2.489]) == (2.5, 7.0)
    assert selected_range(curve("dose"), [7.012, 10.1]) == (7.0, None)
    stretch = curve("income").stretch
    assert stretch.knee and selected_range(
        curve("income"), stretch.place(np.array([20.1, 101]))
    ) == (20, 101)
    days = selected_range(curve("day"), ["2020-03-01 03:10:00.12", "2020-05-01"])
    assert days == tuple(pd.Timestamp(day).timestamp() for day in ("2020-03-01", "2020-05-01"))
    assert selected_range(curve("time"), [8.45, 17.05]) == (8.5 * HOUR, 17 * HOUR)


def test_a_range_on_a_clock_wraps_round():
    column = model()[0].terms_[3]
    assert range_spans(curve("time"), column, 22 * HOUR, 6 * HOUR) == [(0, 6), (22, 24)]
    edited = model()[0].edit("time", "flat", between=(pd.Timedelta("22h"), pd.Timedelta("6h")))
    assert edit_in_words(edited, edited.edits_[0]) == "Made flat from 22:00 to 06:00."


def test_every_figure_marks_the_edit_and_the_report_lists_it():
    plain, X = model()
    edited = plain.edit("dose", "flat", between=(6.25, 8.5), reason="<b>Toxic</b>")
    for figure in (
        plots.shape(edited, "dose"),
        plots.gallery(edited),
        plots.shape_overlay({"Edited": edited, "Plain": plain}, "dose"),
    ):
        assert hatched(figure) == pytest.approx([6.25, 8.5])
    assert not hatched(plots.shape(plain, "dose")) and not hatched(plots.shape(edited, "income"))
    for dose in (6.2, 6.25, 8.5, 8.6):
        labels = plots.waterfall(edited, X.assign(dose=dose).iloc[0]).layout.yaxis.ticktext
        assert ("✎" in "".join(labels)) == (6.25 <= dose <= 8.5)
    page = report(edited)
    assert "Made flat from 6.25 to 8.5." in page and "&lt;b&gt;Toxic&lt;/b&gt;" in page

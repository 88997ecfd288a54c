import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor
from evinam_core.model.results import Bands
from evinam_core.plots.shapes import shape_figure, shared_limits, thumbnail_figure
from evinam_core.plots.view import view_of

NOISE = "Noise in the data (aleatoric), 90%"
GAPS = "Gaps in the model's knowledge (epistemic), 90%"


def bands(values, effect, *, style="curve", scale="target", count=10, gaps=0.1, **given):
    frame = pd.DataFrame({"value": values, "contribution": effect, "count": count})
    frame = frame.assign(
        place=given.pop("place", "data"),
        epistemic_low=frame["contribution"] - gaps,
        epistemic_high=frame["contribution"] + gaps,
        noise_low=frame["contribution"] - 1 if scale == "target" else np.nan,
        noise_high=frame["contribution"] + 1 if scale == "target" else np.nan,
        noise=0.4,
        aleatoric_share=0.3,
        epistemic_share=0.02,
    )
    given = {"feature": "size", "central": None, "confidence_level": 0.9} | given
    return Bands(frame=frame, style=style, scale=scale, **given)


def trace(figure, name, axis="x"):
    (found,) = [t for t in figure.data if t.name == name and t.xaxis in (axis, axis + "1")]
    return found


def far_tail():
    """A line from 1 to 50, one outlier at 9999, and a point beyond it with a huge band."""
    values = np.r_[np.arange(1.0, 51), 9999, 20_000]
    return bands(
        values,
        np.r_[np.linspace(-1, 1, 50), 1, 1],
        count=np.r_[np.full(50, 100), 1, 0],
        gaps=np.r_[np.full(50, 0.1), 30, 500],
        place=["data"] * 51 + ["beyond"],
        central=(1.0, 50.0),
    )


def test_curve_and_bands_carry_the_frames_numbers():
    x = np.linspace(0, 10, 11)
    figure = shape_figure(view_of(bands(x, 2 * x - 10)), "price")
    line = trace(figure, "Effect")
    np.testing.assert_allclose(line.y, 2 * line.x - 10, atol=1e-12)
    for name, half in ((NOISE, 1), (GAPS, 0.1)):
        band = trace(figure, name)
        np.testing.assert_allclose(np.abs(band.y - (2 * band.x - 10)), half)
    assert sum(trace(figure, "Training rows").y) == pytest.approx(110)
    assert figure.layout.xaxis.title.text == "size"
    assert figure.layout.yaxis.title.text == "Effect on price"


def test_shares_replace_the_bands_and_claim_no_level():
    figure = shape_figure(view_of(bands([0.0, 1.0], [0.0, 0.0])), "price", shares=True)
    band = trace(figure, "Own share of the noise (aleatoric)")
    np.testing.assert_allclose(np.abs(band.y), 0.3)
    assert not any("%" in t.name for t in figure.data)


def test_an_outlier_squashes_neither_axis():
    figure = shape_figure(view_of(far_tail()), "price")
    assert figure.layout.xaxis.range == pytest.approx((1, 50), abs=0.5)
    assert -2.5 < figure.layout.yaxis.range[0] < -2 < 2 < figure.layout.yaxis.range[1] < 2.5


def test_tails_show_the_outlier_and_the_widening_but_keep_the_shape_readable():
    view = view_of(far_tail(), tails=True)
    figure = shape_figure(view, "price")
    assert view.logarithmic
    assert view.main.points["number"].max() > 9999
    assert max(trace(figure, GAPS).y) > 30
    assert np.ptp(figure.layout.yaxis.range) < 8
    assert [shape.name for shape in figure.layout.shapes] == ["Beyond the training data"]


@pytest.mark.parametrize("zeros", [0, 5000])
def test_a_skewed_feature_gets_a_log_axis_whose_ticks_are_true(zeros):
    x = np.r_[0, np.geomspace(1, 1e4, 40)]
    view = view_of(bands(x, x / 1e4, count=np.r_[zeros, np.full(40, 10)]))
    figure = shape_figure(view, "price")
    assert figure.layout.xaxis.title.text == "size (log scale)"
    line, axis = trace(figure, "Effect"), figure.layout.xaxis
    assert len(axis.tickvals) >= 4
    read = [float(text.replace(",", "")) for text in axis.ticktext]
    np.testing.assert_allclose(np.interp(axis.tickvals, line.x, line.y) * 1e4, read, rtol=0.01)


def test_a_pile_of_rows_on_one_value_does_not_flatten_the_density():
    shape = bands(np.arange(49.0), 0.0, count=np.r_[90_000, np.full(48, 10)])
    figure = shape_figure(view_of(shape), "price")
    assert figure.layout.yaxis2.range[1] < 50
    assert [note.text for note in figure.layout.annotations] == ["▲ 90,000"]


def test_dates_get_a_date_axis():
    days = pd.date_range("2020-01-01", periods=20, freq="MS")
    dots = pd.DataFrame({"value": [days[3], pd.NaT], "residual": 0.5, "label": "a"})
    figure = shape_figure(view_of(bands(days, np.arange(20.0))), "price", residuals=dots)
    assert figure.layout.xaxis.type == "date"
    assert pd.Timestamp(trace(figure, "Effect").x[-1]) == days[-1]
    assert list(pd.to_datetime(trace(figure, "Rows (partial residuals)").x)) == [days[3]]


def test_missing_values_stand_apart_with_their_own_rows():
    shape = bands([0.0, 1.0, np.nan], [0.0, 1.0, 7.0], place=["data", "data", "missing"])
    dots = pd.DataFrame({"value": [0.5, np.nan], "residual": [0.4, 6.5], "label": "a"}, [11, 12])
    figure = shape_figure(view_of(shape), "price", residuals=dots)
    assert list(trace(figure, "Effect", "x2").y) == [7]
    assert figure.layout.xaxis2.ticktext == ("missing",)
    assert figure.layout.yaxis.range[1] > 8
    for axis, row in (("x", 11), ("x2", 12)):
        assert np.ravel(trace(figure, "Rows (partial residuals)", axis).customdata) == [row]


@pytest.mark.parametrize(
    ("ordered", "labels"), [(True, ("low", "mid", "high")), (False, ("mid", "high", "low"))]
)
def test_levels_are_sorted_by_effect_unless_ordered(ordered, labels):
    shape = bands(["low", "mid", "high"], [3.0, 1.0, 2.0], style="levels")
    dots = pd.DataFrame({"value": ["HIGH", "unseen"], "residual": 2.0, "label": "a"})
    figure = shape_figure(view_of(shape, ordered=ordered), "price", residuals=dots)
    assert figure.layout.xaxis.ticktext == labels
    assert np.round(trace(figure, "Rows (partial residuals)").x).tolist() == [labels.index("high")]


@pytest.mark.parametrize(("tails", "first"), [(False, 0), (True, 9940)])
def test_ten_thousand_levels_show_the_commonest_or_the_strongest(tails, first):
    order = np.arange(10_000)
    shape = bands(order.astype(str), order / 1e4, style="levels", count=10_000 - order)
    view = view_of(shape, tails=tails)
    assert list(view.main.points["label"]) == [str(first + n) for n in range(60)]
    assert view.hidden_levels == 9940
    assert len(shape_figure(view, "price").to_json()) < 60_000


@pytest.mark.parametrize(("values", "x"), [([1, 2, 5], [0, 1, 4]), ([1, 2, 9999], [0, 1, 2])])
def test_few_numbers_keep_their_distances_unless_one_is_far_off(values, x):
    figure = shape_figure(view_of(bands(values, [0.0, 1.0, 2.0], style="points")), "price")
    assert list(trace(figure, "Effect").x) == x
    assert figure.layout.xaxis.ticktext == tuple(map(str, values))


def test_a_classifiers_shape_reads_as_odds_above_a_noise_strip():
    shape = bands([0.0, 1.0], [-1.0, 1.0], scale="log_odds", target_class="yes")
    figure = shape_figure(view_of(shape), "churn")
    ticks = dict(zip(figure.layout.yaxis.ticktext, figure.layout.yaxis.tickvals, strict=True))
    assert ticks["×2"] == pytest.approx(np.log(2))
    assert ticks["×0.5"] == pytest.approx(-np.log(2))
    assert figure.layout.yaxis.title.text == "Effect on the odds of churn = yes"
    strip = trace(figure, "Noise in the data (aleatoric), 0 to 1")
    assert (strip.yaxis, set(strip.y)) == ("y2", {0.4})


def test_a_feature_without_levels_is_drawn_as_no_effect():
    figure = shape_figure(view_of(bands([], [], style="levels")), "price")
    assert list(trace(figure, "Effect").y) == [0]


def test_thumbnails_share_a_range_that_holds_every_shape():
    views = [view_of(bands([0.0, 1.0], effect)) for effect in ([-5.0, 1.0], [0.0, 3.0])]
    low, high = limits = shared_limits(views)
    assert -6 < low < -5.1 < 3.1 < high < 4
    assert {thumbnail_figure(view, limits).layout.yaxis.range for view in views} == {limits}


def test_users_text_is_never_markup():
    odd = "<a href='x'>%{y}</a>"
    shape = bands([odd, "b"], [0.0, 1.0], style="levels", feature=odd)
    dots = pd.DataFrame({"value": [odd], "residual": 0.0, "label": odd})
    drawn = str(shape_figure(view_of(shape), odd, residuals=dots).to_dict())
    assert "<a" not in drawn
    assert "%{y}" not in drawn


def test_a_noise_band_that_reaches_zero_ends_at_the_foot_of_the_axis():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(0, 1, 1500)})
    view = view_of(EviNAMRegressor().fit(X, rng.poisson(np.exp(4 * X["x"]))).bands("x"))
    figure = shape_figure(view, "y")
    band, foot = np.asarray(figure.data[0].y), figure.layout.yaxis.tickvals[0]
    assert np.isfinite(band).all()
    assert np.sum(band == foot) == np.isneginf(view.column("noise_low")).sum() > 0
    assert figure.layout.yaxis.ticktext[0] == "−100%"

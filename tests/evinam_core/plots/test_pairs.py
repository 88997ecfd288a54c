import itertools
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.interpolate import RegularGridInterpolator

from evinam_core import EviNAMClassifier, EviNAMRegressor, plots
from evinam_core.domain.screening import effects_of
from evinam_core.plots.report import report
from evinam_core.plots.steps import comparison_steps, row_steps
from evinam_core.plots.terms import pair_grid
from tests import made_up

PAIRS = [("wave", "size"), ("city", "sold"), ("size", "lift"), ("city", "lift")]


@cache
def fitted(kind):
    X, y = made_up.regression(1500)
    y = y + X["wave"] * X["size"].fillna(-1) + 2 * X["lift"] * (X["city"] == "Oslo")
    if kind == "classes":
        return EviNAMClassifier(interactions=PAIRS).fit(X, pd.qcut(y, 3, list("abc"))), X
    y = np.exp(y / 5) * 1000 if kind == "log" else y
    return EviNAMRegressor(interactions=PAIRS, link=kind).fit(X, y), X


@pytest.mark.parametrize("kind", ["identity", "log", "classes"])
def test_every_kind_of_axis_is_drawn_in_every_view(kind):
    model, _ = fitted(kind)
    views = [{}, {"uncertainty": True}, {"with_shapes": True, "tails": True}]
    for pair, view in itertools.product(PAIRS, views):
        figure = plots.pair(model, pair, **view)
        assert len(figure.data) == 1 + ("size" in pair)
        assert all(np.isfinite(heat.z).any() for heat in figure.data)
        assert figure.layout.coloraxis.cmin < figure.layout.coloraxis.cmax


def test_a_cell_is_what_the_model_adds_for_those_values():
    model, X = fitted("identity")
    row = X.iloc[[0]]
    for with_shapes, terms in ((False, []), (True, ["city", "lift"])):
        figure = plots.pair(model, ("city", "lift"), with_shapes=with_shapes)
        for across, city in enumerate(figure.layout.xaxis.ticktext):
            for up, lift in enumerate(figure.layout.yaxis.ticktext):
                parts = model.explain(row.assign(city=city, lift=lift)).contributions
                expected = parts[["city × lift", *terms]].sum(axis=1).item()
                assert figure.data[0].z[up][across] == pytest.approx(expected, abs=1e-6)


def test_between_grid_values_cells_are_bilinear_and_uncertainty_is_at_the_level():
    model, _ = fitted("identity")
    grid = pair_grid(model, ("wave", "size"))
    surface, (across, up) = grid.surface, (view.main.density()["number"] for view in grid.axes)
    axes = (surface.first.to_numpy(), surface.second.to_numpy()[:-1])
    points = tuple(np.meshgrid(across, up))
    for table, options in (
        (surface.contribution, {}),
        (stats.norm.ppf(0.9) * surface.epistemic, {"uncertainty": True, "confidence_level": 0.8}),
    ):
        z = plots.pair(model, ("wave", "size"), **options).data[0].z
        expected = RegularGridInterpolator(axes, table[:, :-1])(points)
        np.testing.assert_allclose(z[np.isfinite(z)], expected[np.isfinite(z)], atol=1e-6)


def test_it_is_blank_where_no_rows_are_and_a_skewed_axis_is_logarithmic():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(size=(2, 6000))
    X = pd.DataFrame({"a": a, "b": np.exp(8 * b)})[(a < 0.5) | (b < 0.5)]
    y = X["a"] * np.log(X["b"]) + rng.normal(0, 0.1, len(X))
    figure = plots.pair(EviNAMRegressor(interactions=[("a", "b")]).fit(X, y), "a × b")
    z = figure.data[0].z
    assert np.isnan(z[-15:, -15:]).all()
    assert np.isfinite(z[2:20, 2:-2]).mean() > 0.95
    assert figure.layout.yaxis.title.text == "b (log scale)"


def test_an_effect_within_its_uncertainty_is_told_from_a_real_one():
    model, _ = fitted("identity")
    assert pair_grid(model, ("city", "sold")).unclear
    assert not pair_grid(model, ("wave", "size")).unclear


@pytest.mark.parametrize("kind", ["identity", "log"])
def test_a_pair_is_one_step_with_both_values(kind):
    model, X = fitted(kind)
    rows = X.iloc[[0]].assign(city="Oslo", lift=True), X.iloc[[1]].assign(city="Lyon", lift=False)
    why = model.explain(rows[0]), model.explain(rows[1], relative_to=rows[0])
    alone = row_steps(why[0], rows[0]).set_index("step")
    assert alone.loc["city × lift", "value"] == "Oslo and True"
    both = comparison_steps(why[1], rows, ("A", "B")).set_index("step")
    assert both.loc["city × lift", "value"] == "Oslo → Lyon and True → False"
    for steps, row in ((alone, rows[0]), (both, rows[1])):
        assert steps["amount"].iloc[:-1].sum() == pytest.approx(model.predict(row)[0])
        assert steps["running"].iloc[-2] == pytest.approx(model.predict(row)[0])


@pytest.mark.parametrize("most", [3, 10])
def test_percentages_multiply_up_to_the_prediction(most):
    model, X = fitted("log")
    why = model.explain(X.iloc[[3]])
    steps = row_steps(why, X.iloc[[3]], most)
    percents = [float(text.replace("−", "-").rstrip("%")) for text in steps["shown"].iloc[1:-1]]
    assert len(percents) == most
    by_hand = why.base * np.prod(1 + np.array(percents) / 100)
    assert by_hand == pytest.approx(model.predict(X.iloc[[3]])[0], rel=0.01)
    axis = plots.shape(model, "wave").layout.yaxis
    written = [float(text.replace("−", "-").rstrip("%")) for text in axis.ticktext]
    assert len(written) > 3
    np.testing.assert_allclose(written, 100 * np.expm1(axis.tickvals), atol=1e-9)


@pytest.mark.parametrize("kind", ["identity", "log", "classes"])
def test_exported_effects_make_up_the_prediction(kind):
    model, X = fitted(kind)
    effects = effects_of(model, X.head(30))
    assert effects.index.equals(X.index[:30])
    assert ("factor_" if kind == "log" else "effect_") + "city × lift" in effects
    whole = effects.prod(axis=1) if kind == "log" else effects.sum(axis=1)
    expected = model.predict_proba(X[:30]).max(1) if kind == "classes" else model.predict(X[:30])
    np.testing.assert_allclose(whole, expected)


def test_the_report_has_pairs_percentages_and_constraints():
    X, y = made_up.regression(500)
    settings = {"interactions": [("wave", "city")], "monotone": {"Size": 1, 4: -1}, "link": "log"}
    page = report(EviNAMRegressor(**settings).fit(X, np.exp(y / 5)))
    assert "The uncertainty of wave × city" in page
    assert "as a percentage change in" in page
    assert '<b class="name">size</b> only rises' in page
    assert '<b class="name">sold</b> only falls' in page
    assert page.count("Constrained: it") == 2

import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from evinam_core.model.results import Explanation, Shares
from evinam_core.plots.bars import probabilities_figure, shares_figure
from evinam_core.plots.prediction import interval_figure
from evinam_core.plots.steps import comparison_steps, row_steps, waterfall_figure


def explanation(base, rows, target_class=None):
    terms = pd.DataFrame(rows)
    shares = Shares(terms, pd.Series(0.0, terms.index), terms.sum(axis=1))
    return Explanation(base, terms, base + terms.sum(axis=1), shares, shares, target_class)


def read(text):
    """A shown amount as a reader adds it up: its digits, and the unit that follows them."""
    digits, unit = re.fullmatch(r"([+−]?[\d,.]+)(.*)", text).groups()
    return Decimal(digits.replace("−", "-").replace(",", "")), unit


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    terms=st.integers(1, 30),
    power=st.integers(-12, 18),
    offset=st.sampled_from([0, 1, 1e6]),
)
def test_shown_steps_add_up_to_the_last_digit(seed, terms, power, offset):
    unit = 10.0**power
    amounts = np.random.default_rng(seed).standard_t(3, terms) * unit
    base = offset * unit
    steps = row_steps(explanation(base, [amounts]), pd.DataFrame([amounts]))
    numbers, units = zip(*map(read, steps["shown"]), strict=True)
    assert len(set(units)) == 1
    assert sum(numbers[:-1]) == numbers[-1]
    assert len(steps) <= 12
    assert steps["amount"].iloc[:-1].sum() == pytest.approx(steps["amount"].iloc[-1], rel=1e-9)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    base=st.sampled_from([0, 1e-7, 0.04, 0.5, 1 - 1e-12]),
    end=st.sampled_from([0, 1e-20, 0.04, 0.0401, 0.9, 1]),
)
def test_a_chance_stays_possible_however_large_the_steps(seed, base, end):
    amounts = np.random.default_rng(seed).normal(size=6) * min(base, 1 - base)
    amounts[-1] += end - base - amounts.sum()
    steps = row_steps(explanation(base, [amounts], "yes"), pd.DataFrame([amounts]))
    assert steps["running"].between(0, 1).all()
    assert steps["running"].iloc[-2] == pytest.approx(end, abs=1e-6)
    order = steps["step"].iloc[1:-1].astype(int)
    assert (np.log(steps["factor"].iloc[1:-1]) * amounts[order] >= 0).all()
    axis = waterfall_figure(steps, "churn", "yes").layout.xaxis
    chances = [float(text.removesuffix("%")) / 100 for text in axis.ticktext]
    np.testing.assert_allclose(special.expit(axis.tickvals), chances)


def test_a_step_of_a_chance_multiplies_its_odds():
    steps = row_steps(explanation(0.2, [[0.6, -0.3]], "yes"), pd.DataFrame([[1, 2]]))
    assert list(steps["shown"]) == ["20%", "×16", "×0.25", "50%"]
    assert list(steps["running"]) == pytest.approx([0.2, 0.8, 0.5, 0.5])


def test_rounding_that_would_lose_a_unit_is_handed_to_a_step():
    steps = row_steps(explanation(0.0, [[1.004, 1.004, 1.003, 0.0]]), pd.DataFrame([[1] * 4]))
    assert list(steps["shown"]) == ["0.00", "+1.01", "+1.00", "+1.00", "0.00", "3.01"]


def test_bars_run_end_to_end_with_the_rows_values_and_small_ones_folded():
    amounts = {"age": -2.0, "town": 5.0, "a": 0.25, "b": 0.5}
    values = pd.DataFrame([{"age": None, "town": "<b>Ely", "a": 1, "b": 2}])
    figure = waterfall_figure(row_steps(explanation(10.0, [amounts]), values, most=3), "price")
    assert figure.layout.yaxis.ticktext == (
        "<b>Average row</b>",
        "town: &lt;b&gt;Ely",
        "age: missing",
        "2 other features",
        "<b>Prediction</b>",
    )
    bars = {
        y: (bar.name, start, start + x)
        for bar in figure.select_traces({"type": "bar"})
        for y, start, x in zip(bar.y, bar.base, bar.x, strict=True)
    }
    assert bars == {1: ("Raises", 10, 15), 2: ("Lowers", 15, 13), 3: ("Raises", 13, 13.75)}


def test_a_comparison_leads_from_one_prediction_to_the_other():
    difference = explanation(13.0, [{"year": 3.0, "town": 0.0}])
    rows = [pd.DataFrame([{"year": year, "town": "Ely"}]) for year in (1952, 2007)]
    steps = comparison_steps(difference, rows, ("Then", "Now"))
    assert steps[["step", "value", "shown"]].to_numpy().tolist() == [
        ["Then", "", "13.00"],
        ["year", "1952 → 2007", "+3.00"],
        ["Now", "", "16.00"],
    ]


def test_shares_are_signed_and_make_up_the_whole():
    shares = Shares(pd.DataFrame([{"a": -1.0, "b": 3.0}]), pd.Series([2.0]), pd.Series([4.0]))
    why = Explanation(0.0, shares.terms, shares.total, shares, shares)
    figure = shares_figure(why, "aleatoric", learned=False)
    drawn = dict(zip(figure.layout.yaxis.ticktext, figure.data[0].x, strict=True))
    assert drawn == {"b": 0.75, "a": -0.25, "Common to all rows": 0.5}


def test_a_sure_rows_noise_is_set_against_the_average_rows():
    shares = Shares(pd.DataFrame([{"a": -0.3, "b": -0.0999}]), pd.Series([0.4]), pd.Series([1e-4]))
    why = Explanation(0.0, shares.terms, shares.total, shares, shares, "yes")
    figure = shares_figure(why, "aleatoric", learned=False)
    assert [text.strip() for text in figure.data[1].text] == ["−75&#37;", "−25&#37;"]


def test_the_true_class_is_never_folded_away():
    chances = pd.Series(np.arange(26, 0, -1) / 351, list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    figure = probabilities_figure(chances, "letter", "Z")
    assert figure.layout.yaxis.ticktext == ("A", "B", "C", "D", "Z", "21 other classes")
    assert sum(figure.data[0].x) == pytest.approx(1)
    assert ["true class" in text for text in figure.data[1].text].index(True) == 4


def test_the_interval_leaves_room_for_a_true_value_outside_it():
    figure = interval_figure(5.0, (4.0, 7.0), 0.8, "price", true_value=20.0)
    bar, *marks = figure.data
    assert (bar.name, bar.base, bar.x) == ("80% interval", (4,), (3,))
    assert {mark.name: mark.x for mark in marks} == {"Prediction": (5,), "True value": (20,)}
    assert figure.layout.xaxis.range[1] > 20

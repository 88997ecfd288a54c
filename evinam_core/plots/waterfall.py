"""Waterfalls: from the base to one prediction, or from one prediction to another."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.explain.results import Explanation
from evinam_core.plots import style
from evinam_core.plots.bars import bar_texts, fold, label_axis
from evinam_core.plots.scales import number_axis, outcome
from evinam_core.plots.style import escape
from evinam_core.wording import common_place, format_units, format_value, format_values, last_place

MOST_STEPS = 10


def row_steps(
    explanation: Explanation, values: pd.DataFrame, most: int = MOST_STEPS
) -> pd.DataFrame:
    """The steps from the base to the first row's prediction, labelled with its ``values``.

    The frame has a row per line of the chart, with the start first and the end last: ``step``,
    ``value``, the exact ``amount``, the ``running`` total, and the amount as it is ``shown``.
    The shown amounts add up too, to the last digit.
    """
    amounts = explanation.contributions.iloc[0]
    texts = {name: format_value(values[name].iloc[0], 5) for name in amounts.index}
    start = ("Average row", explanation.base)
    end = ("Prediction", float(explanation.prediction.iloc[0]))
    return _steps(start, amounts, texts, end, most, explanation.target_class is not None)


def comparison_steps(
    explanations: tuple[Explanation, Explanation],
    values: tuple[pd.DataFrame, pd.DataFrame],
    names: tuple[str, str],
    most: int = MOST_STEPS,
) -> pd.DataFrame:
    """The steps from one row's prediction to another's, as in ``row_steps``."""
    first, second = explanations
    amounts = second.contributions.iloc[0] - first.contributions.iloc[0]
    texts = {}
    for name in amounts.index:
        before, after = format_values([row[name].iloc[0] for row in values], 5)
        texts[name] = f"{before} in both" if before == after else f"{before} → {after}"
    start, end = zip(names, [float(each.prediction.iloc[0]) for each in explanations], strict=True)
    return _steps(start, amounts, texts, end, most, first.target_class is not None)


def waterfall_figure(steps: pd.DataFrame, target: str, target_class: Any = None) -> go.Figure:
    """Draw the frame from ``row_steps`` or ``comparison_steps``."""
    running, amounts = steps["running"].to_numpy(), steps["amount"].to_numpy()
    rows, last = np.arange(len(steps)), len(steps) - 1
    inner = (rows > 0) & (rows < last)
    before = np.where(inner, running - amounts, running)
    lines = list(zip(steps["step"], steps["value"], steps["shown"], strict=True))
    hover = np.array(
        [
            f"{escape(step, 100)}{': ' * bool(value)}{escape(value, 100)}<br><b>{escape(shown)}</b>"
            for step, value, shown in lines
        ]
    )
    figure = go.Figure(
        go.Scatter(
            x=np.repeat(running[:-1], 3),
            y=[y for row in range(last) for y in (row, row + 1, None)],
            mode="lines",
            line={"color": style.NEUTRAL, "width": 1, "dash": "dot"},
            hoverinfo="skip",
            showlegend=False,
        )
    )
    for name, colour, chosen in (
        ("Raises", style.RAISES, inner & (amounts > 0)),
        ("Lowers", style.LOWERS, inner & (amounts < 0)),
    ):
        figure.add_bar(
            x=amounts[chosen],
            base=before[chosen],
            y=rows[chosen],
            name=name,
            orientation="h",
            width=0.62,
            marker={"color": colour, "line": {"color": colour, "width": 1}, "cornerradius": 3},
            hovertext=hover[chosen],
            hoverinfo="text",
        )
    figure.add_scatter(
        x=running[~inner],
        y=rows[~inner],
        mode="markers",
        marker={"color": [style.NEUTRAL, style.MAIN], "size": 13},
        hovertext=hover[~inner],
        hoverinfo="text",
        showlegend=False,
    )
    texts = [escape(shown) for shown in steps["shown"]]
    labels = [
        escape(step, 26) + (f": {escape(value, 26)}" * bool(value)) for step, value, _ in lines
    ]
    for row in (0, last):
        texts[row], labels[row] = f" <b>{texts[row]}</b>", f"<b>{escape(lines[row][0], 44)}</b>"
    figure.add_trace(bar_texts(np.maximum(before, running), texts))

    span = np.ptp(running) or abs(running[0]) or 1.0
    axis = number_axis(running.min() - 0.06 * span, running.max() + 0.16 * span)
    title = f"Predicted {target}"
    if target_class is not None:
        title, axis["tickformat"] = f"Chance of {outcome(target, target_class)}", ".2~%"
        if axis["range"][0] < 0 <= running.min():
            axis["range"][0] = -0.02 * span
    return style.finish(
        figure,
        height=100 + 34 * len(steps),
        barmode="overlay",
        hovermode="y",
        margin={"r": 40},
        legend={"itemclick": False, "itemdoubleclick": False},
        xaxis=axis
        | {"title_text": escape(title, 60), "showgrid": True, "zeroline": False}
        | {"fixedrange": True},
        yaxis=label_axis(labels),
    )


def _steps(
    start: tuple[str, float],
    amounts: pd.Series,
    values: Mapping[Hashable, str],
    end: tuple[str, float],
    most: int,
    percent: bool,
) -> pd.DataFrame:
    large, rest = fold(amounts, most)
    steps = np.r_[large.to_numpy(float), rest.to_numpy(float)]
    return pd.DataFrame(
        {
            "step": [start[0], *map(str, large.index), *rest.index, end[0]],
            "value": ["", *(values[name] for name in large.index), *[""] * len(rest), ""],
            "amount": np.r_[start[1], steps, end[1]],
            "running": np.r_[start[1], start[1] + steps.cumsum(), end[1]],
            "shown": _shown(start[1], steps, end[1], percent),
        }
    )


def _shown(start: float, steps: np.ndarray, end: float, percent: bool) -> list[str]:
    """Round to one decimal place for all, so that the rounded steps lead from start to end."""
    numbers = np.r_[start, steps, end] * (100 if percent else 1)
    size = np.abs(numbers).max()
    place = -1 if percent else common_place(size, last_place(np.abs(steps).max() or size, 3))
    exact = numbers / 10.0**place
    units = np.round(exact)
    # Whatever rounding lost goes, a unit at a time, to the steps that were nearest to having it.
    while short := units[-1] - units[:-1].sum():
        lost = np.where(steps == 0, -np.inf, (exact - units)[1:-1] * np.sign(short))
        units[1 + lost.argmax()] += np.sign(short)
    like, last = int(np.abs(units).max()), len(units) - 1
    return [
        format_units(int(count), place, like=like, signed=0 < row < last) + "%" * percent
        for row, count in enumerate(units)
    ]

"""Waterfalls: from the base to one prediction, or from one prediction to another."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy import special

from evinam_core.model.results import Explanation
from evinam_core.plots import style
from evinam_core.plots.bars import bar_texts, fold, label_axis
from evinam_core.plots.edited import edited_tag
from evinam_core.plots.labels import shorten_apart
from evinam_core.plots.scales import format_effects, log_odds_axis, number_axis, outcome
from evinam_core.plots.style import TIMES, escape
from evinam_core.text.formatting import (
    common_place,
    format_cells,
    format_percent,
    format_together,
    format_units,
    format_value,
    last_place,
)

MOST_STEPS = 10
_TITLE_WIDTH = 44
_BECOMES = " → "
# A chance is a sum of contributions, so nearer to 0 or 1 than this its odds are rounding error.
_LEAST_CHANCE = 1e-9


def row_steps(
    explanation: Explanation,
    values: pd.DataFrame,
    most: int = MOST_STEPS,
    *,
    written: Mapping[Hashable, str] | None = None,
    edited: Collection[Hashable] = (),
) -> pd.DataFrame:
    """The steps from the base to the first row's prediction, labelled with its ``values``.

    Those are from ``model.term_values``. Any text in ``written`` labels its feature instead.

    The frame has a row per line of the chart, with the start first and the end last: ``step``,
    ``value``, the exact ``amount``, the ``running`` total, and the amount as it is ``shown``.
    The shown amounts add up too, to the last digit. If any terms are ``edited`` at these values,
    a column of that name says which steps hold them.

    With the log link each step multiplies the running total by its ``factor``, and is shown as a
    percentage. Its ``amount`` is what that adds at its place in the chart. For a class, the
    ``factor`` multiplies the odds, so that the running chance stays between 0 and 1.
    """
    texts = {name: _texts(explanation, name, [values])[0] for name in values}
    texts.update(written or {})
    names = "Average row" if explanation.factors is None else "Typical row", "Prediction"
    return _steps(explanation, names, _effects(explanation), texts, most, edited)


def comparison_steps(
    difference: Explanation,
    values: tuple[pd.DataFrame, pd.DataFrame],
    names: tuple[str, str],
    most: int = MOST_STEPS,
    *,
    edited: Collection[Hashable] = (),
) -> pd.DataFrame:
    """The steps from one row's prediction to another's, as in ``row_steps``.

    ``difference`` explains the second row ``relative_to`` the first. Equal values get no step.
    """
    effects, texts = _effects(difference), {}
    for name in values[0]:
        before, after = _texts(difference, name, values)
        if before != after or effects[name]:
            texts[name] = before + _BECOMES + after
    pairs = [label for label, pair in difference.pairs.items() if texts.keys() >= set(pair)]
    return _steps(
        difference, names, effects[effects.index.isin([*texts, *pairs])], texts, most, edited
    )


def waterfall_figure(steps: pd.DataFrame, target: str, target_class: Any = None) -> go.Figure:
    """Draw the frame from ``row_steps`` or ``comparison_steps``."""
    totals = running = steps["running"].to_numpy()
    amounts = steps["amount"].to_numpy()
    if target_class is not None:
        running = _log_odds(totals)
        amounts = np.diff(running, prepend=running[0])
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
    if "factor" in steps:
        for row, total in enumerate(_totals(totals, target_class)):
            texts[row] = f"<b>{texts[row]}</b> → {escape(total)}"
    parts = [part for step in steps["step"][inner] for part in step.split(TIMES, 1)]
    short = dict(zip(parts, shorten_apart(parts, 26), strict=True))
    labels = [_label(step, value, short) for step, value, _ in lines]
    for row, mark in enumerate(steps.get("edited", [])):
        labels[row] += f" {edited_tag(mark)}" * bool(mark)
    for row in (0, last):
        step, _, shown = lines[row]
        texts[row], labels[row] = f" <b>{escape(shown)}</b>", f"<b>{escape(step, 44)}</b>"
    figure.add_trace(bar_texts(np.maximum(before, running), texts))

    span = np.ptp(running) or abs(running[0]) or 1.0
    room = 0.3 if "factor" in steps else 0.16
    low, high = running.min() - 0.06 * span, running.max() + room * span
    if target_class is None:
        title, axis = f"Predicted {target}", number_axis(low, high)
    else:
        title, axis = f"Chance of {outcome(target, target_class)}", log_odds_axis(low, high)
        if len(title) > _TITLE_WIDTH:
            title = f"Chance of {format_value(target_class)}"
    return style.finish(
        figure,
        height=100 + (38 if any("<br>" in label for label in labels) else 34) * len(steps),
        barmode="overlay",
        hovermode="closest",  # By row, Plotly slants the label of a chart with several traces.
        margin={"r": 40},
        legend={"itemclick": False, "itemdoubleclick": False},
        xaxis=axis
        | {"title_text": escape(title, _TITLE_WIDTH), "showgrid": True, "zeroline": False}
        | {"fixedrange": True},
        yaxis=label_axis(labels),
    )


def _label(step: str, value: str, short: Mapping[str, str]) -> str:
    """A pair's values, and any that are long, go on a second line."""
    names = step.split(TIMES, 1)
    name = TIMES.join(escape(short.get(name, name)) for name in names)
    joint = ":<br>" if len(names) > 1 or len(value) > 26 else ": "
    if len(value) > 50 and value.count(_BECOMES) == 1:
        value = _BECOMES.join(shorten_apart(value.split(_BECOMES), 23))
    return f"{name}{joint}{escape(value, 50)}" if value else name


def _texts(explanation: Explanation, term: Hashable, rows: Sequence[pd.DataFrame]) -> list[str]:
    cells = [row[term].iloc[0] for row in rows]
    return format_cells(explanation.parts.get(term, ""), cells, 5)


def _log_odds(chances: np.ndarray) -> np.ndarray:
    return special.logit(chances.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))


def _effects(explanation: Explanation) -> pd.Series:
    """The first row's effects, on the scale where they add up: units, logs or log-odds."""
    if explanation.factors is not None:
        return np.log(explanation.factors.iloc[0])
    effects, base = explanation.contributions.iloc[0], explanation.base
    if explanation.target_class is None:
        return effects
    # One slope for all terms keeps their signs and proportions, and leads to the same end.
    start, end = _log_odds(np.array([base, base + effects.sum()]))
    if abs(end - start) > 1e-6:
        return effects * (end - start) / effects.sum()
    return effects / (special.expit(start) * special.expit(-start))


def _totals(running: np.ndarray, target_class: Any) -> list[str]:
    if target_class is None:
        return format_together(running.tolist())
    return [format_percent(chance) for chance in running.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)]


def _steps(
    explanation: Explanation,
    names: tuple[str, str],
    amounts: pd.Series,
    values: Mapping[Hashable, str],
    most: int,
    edited: Collection[Hashable],
) -> pd.DataFrame:
    pairs, target_class = explanation.pairs, explanation.target_class
    start, end = explanation.base, float(explanation.prediction.iloc[0])
    large, rest = fold(amounts, most, "effects" if pairs or explanation.parts else "features")
    steps = np.r_[large.to_numpy(float), rest.to_numpy(float)]
    if explanation.factors is None and target_class is None:
        running, shown, factors = start + steps.cumsum(), _shown(start, steps, end), {}
    else:
        if target_class is None:
            running, scale = start * np.exp(steps.cumsum()), "log"
        else:
            start, end = np.clip([start, end], 0, 1)
            running, scale = special.expit(_log_odds(np.array(start)) + steps.cumsum()), "log_odds"
        factors = {"factor": np.r_[np.nan, np.exp(steps), np.nan]}
        first, *_, last = _totals(np.r_[start, running, end], target_class)
        shown = [first, *format_effects(steps, scale), last]
        steps = np.diff(running, prepend=start)
    titles = [explanation.titles.get(name, str(name)) for name in large.index]
    texts = [" and ".join(values[term] for term in pairs.get(name, [name])) for name in large.index]
    marks = ["edited" * (name in edited) for name in large.index]
    marks += [
        "partly edited"
        * any(name in edited for name in amounts.index.difference(large.index, sort=False))
    ] * len(rest)
    return pd.DataFrame(
        {
            "step": [names[0], *titles, *rest.index, names[1]],
            "value": ["", *texts, *[""] * len(rest), ""],
            "amount": np.r_[start, steps, end],
            "running": np.r_[start, running, end],
            "shown": shown,
            **factors,
            **({"edited": ["", *marks, ""]} if any(marks) else {}),
        }
    )


def _shown(start: float, steps: np.ndarray, end: float) -> list[str]:
    """Round to one decimal place for all, so that the rounded steps lead from start to end."""
    numbers = np.r_[start, steps, end]
    size = np.abs(numbers).max()
    place = common_place(size, last_place(np.abs(steps).max(initial=0) or size, 3))
    exact = numbers / 10.0**place
    units = np.round(exact)
    # The largest remainder method, so that the rounded steps add up to the rounded total.
    while len(steps) and (short := units[-1] - units[:-1].sum()):
        lost = np.where(steps == 0, -np.inf, (exact - units)[1:-1] * np.sign(short))
        units[1 + lost.argmax()] += np.sign(short)
    like, last = int(np.abs(units).max()), len(units) - 1
    return [
        format_units(int(count), place, like=like, signed=0 < row < last)
        for row, count in enumerate(units)
    ]

"""Bar charts of named amounts: importance, shares of an uncertainty, and class probabilities."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.model.results import Explanation
from evinam_core.plots import style
from evinam_core.plots.labels import term_labels
from evinam_core.plots.scales import IMPORTANCE_TITLES, format_effect
from evinam_core.plots.style import escape, translucent
from evinam_core.text.decisions import chance_interval
from evinam_core.text.formatting import format_percent, format_value

BACKGROUND = "Common to all rows"
# A bar this much shorter than the longest is labelled 0, and not with a power of ten.
_NEGLIGIBLE = 1e-4


def fold(amounts: pd.Series, most: int, noun: str = "features") -> tuple[pd.Series, pd.Series]:
    """The largest amounts, of either sign, and the sum of the rest: at most ``most`` in all.

    >>> large, rest = fold(pd.Series({"a": 1, "b": -5, "c": 2}), most=2)
    >>> large.to_dict(), rest.to_dict()
    ({'b': -5}, {'2 other features': 3})
    """
    ranked = amounts.iloc[np.argsort(-amounts.abs().to_numpy(), kind="stable")]
    if len(ranked) <= most:
        return ranked, ranked.iloc[:0]
    rest = ranked.iloc[most - 1 :]
    return ranked.iloc[: most - 1], pd.Series({f"{len(rest):,} other {noun}": rest.sum()})


def label_axis(labels: Sequence[str]) -> dict[str, Any]:
    """Plotly's settings for rows 0, 1, ... from the top down, with escaped ``labels``.

    Rows are placed by number, so that labels which look alike never share a bar.
    """
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": list(labels),
        "range": [len(labels) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "ticklabelstandoff": 6,
    }


def importance_figure(
    importance: pd.Series, scale: str, chosen: Hashable = None, most: int = 15, width: int = 22
) -> go.Figure:
    """The ``most`` important features, with ``chosen`` picked out and names cut to ``width``.

    A bar's ``y`` is its position in ``importance``.
    """
    shown = importance.iloc[:most]
    faint = translucent(style.MAIN, 0.4)
    colours = [style.MAIN if chosen in (None, name) else faint for name in shown.index]
    visible = shown.where(shown >= _NEGLIGIBLE * shown.max(), 0)
    texts = [format_effect(amount, scale, signed=False) for amount in visible]
    return _bars(shown, texts, colours, IMPORTANCE_TITLES[scale], width)


def shares_figure(
    explanation: Explanation, kind: str, *, learned: bool, most: int = 8
) -> go.Figure:
    """Where the first row's "aleatoric" or "epistemic" uncertainty comes from, as signed bars.

    They are percentages of the whole. A classifier's noise is near 0 wherever it is sure, so there
    they are percentages of the average row's noise, which they raise or lower.
    """
    shares, is_class = getattr(explanation, kind), explanation.target_class is not None
    background, whole = float(shares.background.iloc[0]), float(shares.total.iloc[0])
    colour = style.ALEATORIC if kind == "aleatoric" else style.EPISTEMIC
    title = "Share of the whole" if is_class else "Share of its variance"
    if learned and kind == "epistemic":
        title = "Share, by the evidence supplied"
    elif is_class and kind == "aleatoric":
        title, whole, background = "Change from the average row's noise", background, 0.0
    terms, background = shares.terms.iloc[0] / (whole or 1.0), background / (whole or 1.0)
    noun = "effects" if explanation.pairs or explanation.parts else "features"
    large, rest = fold(terms.rename(explanation.titles), most, noun)
    amounts = pd.concat([large, rest, *([pd.Series({BACKGROUND: background})] * bool(background))])
    colours = [colour if amount >= 0 else translucent(colour, 0.45) for amount in amounts]
    if background:
        colours[-1] = translucent(style.NEUTRAL, 0.6)
    texts = [format_percent(amount) for amount in amounts]
    return _bars(amounts, texts, colours, title)


def probabilities_figure(
    probabilities: pd.Series,
    target: str,
    true_class: Any = None,
    most: int = 6,
    *,
    predicted: Any = None,
    interval: Callable[[Any], Sequence[float]] | None = None,
) -> go.Figure:
    """The chance of each class. The true one is marked, and never folded away.

    The ``predicted`` class, by default the likeliest, has the darker bar. ``interval`` gives the
    ends of a class's whisker, and is asked only about the classes that are drawn.
    """
    true = probabilities.index == true_class
    ranked = probabilities.mask(true, 2.0)
    large, rest = fold(ranked, most, "classes")
    large = probabilities[probabilities.index.isin(large.index)].sort_values(ascending=False)
    amounts = pd.concat([large.rename(format_value), rest])
    texts = [format_percent(amount) for amount in amounts]
    for row in np.flatnonzero(large.index == true_class):
        texts[row] += "  ✓ true class"
    colours = [translucent(style.MAIN, 0.4)] * len(amounts)
    colours[0 if predicted is None else list(large.index).index(predicted)] = style.MAIN
    title = f"{target}: the chance of each class"
    if interval is None:
        return _bars(amounts, texts, colours, title, room=0.35)
    ends = np.array([interval(label) for label in large.index])
    clear = np.maximum(amounts.to_numpy(), np.r_[ends[:, 1], np.zeros(len(rest))])
    return _bars(amounts, texts, colours, title, room=0.35, clear=clear).add_trace(_whiskers(ends))


def _whiskers(ends: np.ndarray) -> go.Scatter:
    """A line between each row's two ``ends``, which are chances."""
    return go.Scatter(
        x=ends.mean(1),
        y=np.arange(len(ends)),
        mode="markers",
        marker_opacity=0,
        error_x={"array": np.diff(ends)[:, 0] / 2, "color": style.EPISTEMIC, "width": 5},
        hovertext=[escape(f"Interval: {chance_interval(*pair)}") for pair in ends],
        hoverinfo="text",
    )


def _bars(
    amounts: pd.Series,
    texts: list[str],
    colours: list[str],
    title: str,
    width: int = 26,
    room: float = 0.25,
    clear: np.ndarray | None = None,
) -> go.Figure:
    """Horizontal bars, each with its text on its right, where the axis leaves ``room``.

    A text starts at the end of its bar, or else at ``clear``.
    """
    rows, x = np.arange(len(amounts)), amounts.to_numpy(float)
    clear = np.maximum(x, 0) if clear is None else clear
    bars = go.Bar(
        x=x,
        y=rows,
        orientation="h",
        width=0.68,
        marker={"color": colours, "line_width": 0, "cornerradius": 3},
        unselected={"marker": {"opacity": 1}},
        hovertext=[
            f"{escape(name, 100)}: {escape(text)}"
            for name, text in zip(amounts.index, texts, strict=True)
        ],
        hoverinfo="text",
    )
    low, high = min(x.min(), 0.0), clear.max()
    span = (high - low) or 1.0
    labels = term_labels(amounts.index, width)
    return style.finish(
        go.Figure([bars, bar_texts(clear, [escape(text) for text in texts])]),
        height=56 + (36 if any("<br>" in label for label in labels) else 30) * len(amounts),
        showlegend=False,
        hovermode="y",
        margin={"t": 4, "r": max(24, 6 * max(map(len, texts)) - 30)},
        xaxis={
            "title": {"text": escape(title, 52), "font_size": 12},
            "range": [low - 0.01 * span, high + room * span],
            "showticklabels": False,
            "showgrid": False,
            "zeroline": True,
            "fixedrange": True,
        },
        yaxis=label_axis(labels),
    )


def bar_texts(x: np.ndarray, texts: list[str]) -> go.Scatter:
    """Escaped ``texts`` to the right of ``x``, one for each of ``label_axis``'s rows."""
    return go.Scatter(
        x=x,
        y=np.arange(len(x)),
        mode="text",
        text=["\u2002" + text for text in texts],
        textposition="middle right",
        cliponaxis=False,
        hoverinfo="skip",
        showlegend=False,
    )

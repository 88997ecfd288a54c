"""A project's batches, one after another: each score, and the columns' parts of the change."""

import pandas as pd
import plotly.graph_objects as go

from evinam_core.plots.style import (
    ALEATORIC,
    EPISTEMIC,
    LOWERS,
    MAIN,
    NEUTRAL,
    RAISES,
    escape,
    finish,
)

_COLUMN_COLOURS = (RAISES, ALEATORIC, MAIN, EPISTEMIC)
_MOST_TICKS = 12


def score_figure(scores: pd.DataFrame, batches: pd.DataFrame, as_share: bool) -> go.Figure:
    """One score's ``value`` by ``batch``, with its interval and its ``reference``.

    ``batches`` has the ``file`` and ``model`` of each, indexed by its number.
    """
    number = ".1%" if as_share else ".3~g"
    reference = go.Scatter(
        x=scores["batch"],
        y=scores["reference"],
        mode="markers",
        marker={"symbol": "line-ew", "size": 26, "line": {"color": NEUTRAL, "width": 2}},
        hovertemplate=f"Expected: %{{y:{number}}}<extra></extra>",
    )
    found = go.Scatter(
        x=scores["batch"],
        y=scores["value"],
        mode="lines+markers",
        line={"color": MAIN, "width": 1},
        marker={
            "size": 10,
            "color": [LOWERS if worse else MAIN for worse in scores["worse"]],
            "symbol": ["diamond" if worse else "circle" for worse in scores["worse"]],
        },
        error_y={
            "array": (scores["high"] - scores["value"]).fillna(0),
            "arrayminus": (scores["value"] - scores["low"]).fillna(0),
            "color": MAIN,
            "thickness": 1.5,
            "width": 0,
        },
        customdata=_about(scores),
        hovertemplate=f"%{{y:{number}}}<br>%{{customdata}}<extra></extra>",
    )
    return _by_batch(go.Figure([reference, found]), batches, as_share, showlegend=False)


def parts_figure(parts: pd.DataFrame, batches: pd.DataFrame, as_share: bool) -> go.Figure:
    """Each ``column``'s ``value`` by ``batch``, stacked. The smaller columns share one bar."""
    sizes = parts["value"].abs().groupby(parts["column"]).max()
    largest = sizes.nlargest(len(_COLUMN_COLOURS)).index
    bars = [
        (escape(name, 24), parts[parts["column"] == name], colour)
        for name, colour in zip(largest, _COLUMN_COLOURS, strict=False)
    ]
    if len(rest := parts[~parts["column"].isin(largest)]):
        total = rest.groupby("batch")["value"].transform("sum")
        bars.append(("Other columns", rest.assign(value=total).drop_duplicates("batch"), NEUTRAL))
    number = "+.1%" if as_share else "+.3~g"
    figure = go.Figure(
        [
            go.Bar(
                x=rows["batch"],
                y=rows["value"],
                name=name,
                width=0.5,
                marker_color=colour,
                customdata=_about(rows),
                hovertemplate=f"{name}: %{{y:{number}}}<br>%{{customdata}}<extra></extra>",
            )
            for name, rows, colour in bars
        ]
    )
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}
    return _by_batch(figure, batches, as_share, barmode="relative", showlegend=True, legend=legend)


def _about(rows: pd.DataFrame) -> list[str]:
    return [
        f"{escape(row['file'], 40)}, {row['rows']:,} rows, {row['uploaded']}<br>"
        f"Model {row['model']}: {row['verdict']}"
        + ("" if pd.isna(row["class"]) else f"<br>Chance of {escape(row['class'], 30)}")
        for _, row in rows.iterrows()
    ]


def _by_batch(
    figure: go.Figure, batches: pd.DataFrame, as_share: bool, **layout: object
) -> go.Figure:
    """Name the batches on the axis, and draw a line wherever another model takes over."""
    named = batches.iloc[:: 1 + (len(batches) - 1) // _MOST_TICKS]
    finish(figure, height=260, **layout)
    figure.update_xaxes(
        tickvals=named.index,
        ticktext=[escape(name, 16) for name in named["file"]],
        range=[0.5, len(batches) + 0.5],
        showgrid=False,
    )
    figure.update_yaxes(tickformat=".1~%" if as_share else None)
    if batches["model"].nunique() > 1:
        for number, model in batches["model"][batches["model"].diff() != 0].items():
            figure.add_vline(
                number - 0.5,
                line={"color": NEUTRAL, "dash": "dot", "width": 1},
                annotation={"text": f"Model {model}", "font_color": NEUTRAL},
            )
    return figure

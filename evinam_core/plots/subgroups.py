"""Scores and calibration by subgroup: a sentence, a table and a figure."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.diagnostics.subgroups import Subgroup, Subgroups
from evinam_core.metrics import Scores
from evinam_core.plots import style
from evinam_core.plots.bars import label_axis
from evinam_core.plots.effects import interval_bars
from evinam_core.plots.labels import shorten_apart
from evinam_core.plots.style import escape
from evinam_core.text import quality
from evinam_core.text.formatting import format_percent, format_together, listed

TOO_FEW = "too few to tell"
_NO_INTERVAL = (math.nan, math.nan)


def score_names(overall: Scores) -> list[str]:
    """The scores that are shown for each subgroup, the main one first.

    R² is not among them: a subgroup's narrower range lowers it even where the misses are the same.
    """
    if "mae" in overall.model:
        return [quality.main_error(overall), "coverage"]
    return ["auroc", "brier"] if overall.has_rare_class else ["accuracy", "auroc", "brier"]


def what_is_averaged(overall: Scores, target: str, strong: Callable[[str], str] = str) -> str:
    """What "Predicted" and "Observed" are."""
    if "mae" in overall.model:
        cases = " Cases are rows where it is not 0." * bool(overall.case_class)
        return f"Predicted and observed are averages of {strong(target)}.{cases}"
    if overall.case_class:
        return (
            f"Cases are rows where {strong(target)} is {strong(overall.case_class)}. Predicted is "
            "the average chance of that, and observed is how often it was so."
        )
    return (
        "Predicted is the average chance of the likeliest class, and observed is how often that "
        "class was right."
    )


def range_sentence(found: Subgroups, strong: Callable[[str], str] = str) -> str:
    """The lowest and highest main score. Empty unless two subgroups have enough rows for one."""
    name = score_names(found.overall)[0]
    scored = [each for each in found.each if name in each.scores.intervals]
    if len(scored) < 2:
        return ""
    lowest, *_, highest = sorted(scored, key=lambda each: each.scores.model[name])
    low, high = (
        f"{quality.with_interval(name, each.scores)} for {strong(each.label)}"
        for each in (lowest, highest)
    )
    overlap = lowest.scores.intervals[name][1] >= highest.scores.intervals[name][0]
    return (
        f"{quality.label_of(name)}: from {low} to {high}."
        + " Those two intervals overlap." * overlap
    )


def bias_sentence(found: Subgroups, strong: Callable[[str], str] = str) -> str:
    """Where the predictions are off on average, and where that cannot be told."""
    by_bias = {
        bias: [strong(each.label) for each in found.each if each.bias == bias]
        for bias in ("too low", "too high", "too few")
    }
    few = by_bias.pop("too few")
    if len(few) == len(found.each):
        return "Every group has too few rows or cases to tell whether its predictions are off."
    what = "predictions are"
    if "accuracy" in found.overall.model:
        what = "chances are" if found.overall.case_class else "confidence is"
    biased = [f"{bias} for {listed(labels)}" for bias, labels in by_bias.items() if labels]
    if biased:
        words = f"Its {what} on average {', and '.join(biased)}, beyond chance."
    else:
        words = "No group's average prediction is off by more than chance explains."
    return words + f" There are too few rows or cases to tell for {listed(few)}." * bool(few)


def in_words(found: Subgroups) -> pd.DataFrame:
    """The table to read, all of it text."""

    means = [mean for each in found.each for mean in (each.predicted, each.observed)]
    texts = (
        format_together(means) if "mae" in found.overall.model else [*map(format_percent, means)]
    )

    def line(each: Subgroup, predicted: str, observed: str) -> dict[str, str]:
        scores = each.scores
        cells = {"Group": each.label, "Rows": f"{scores.rows:,}"}
        if scores.case_class:
            cells["Cases"] = f"{scores.cases:,}"
        for name in score_names(found.overall):
            known = name in scores.intervals
            cells[quality.label_of(name)] = (
                quality.with_interval(name, scores) if known else TOO_FEW
            )
        cells |= {"Predicted": predicted, "Observed": observed}
        return cells | {"Predicted is": TOO_FEW if each.bias == "too few" else each.bias}

    return pd.DataFrame(map(line, found.each, texts[::2], texts[1::2]))


def in_numbers(found: Subgroups) -> pd.DataFrame:
    """The table to download. A score with too few rows or cases behind it is left blank."""

    def line(each: Subgroup) -> dict[str, object]:
        scores = each.scores
        cells: dict[str, object] = {"group": each.label, "rows": scores.rows}
        if scores.case_class:
            cells["cases"] = scores.cases
        for name in score_names(found.overall):
            cells[name] = scores.model[name] if name in scores.intervals else math.nan
            cells[f"{name}_low"], cells[f"{name}_high"] = scores.intervals.get(name, _NO_INTERVAL)
        cells |= {"predicted": each.predicted, "observed": each.observed}
        cells["gap"] = each.observed - each.predicted
        cells["gap_low"], cells["gap_high"] = each.gap
        return cells | {"predicted_is": each.bias}

    return pd.DataFrame(map(line, found.each))


def subgroups_figure(found: Subgroups) -> go.Figure:
    """The main score and the calibration gap side by side, with any intervals' coverage."""
    numbers, overall = in_numbers(found), found.overall
    main, of_numbers = score_names(overall)[0], "mae" in overall.model
    # Each panel's title, and where its dashed line is.
    panels = {
        main: (quality.label_of(main), overall.model[main]),
        "gap": ("Observed minus predicted" + ", in points" * (not of_numbers), 0.0),
    }
    if of_numbers:
        promised = overall.model.get("expected_coverage", overall.confidence_level)
        panels["coverage"] = (quality.label_of("coverage"), promised)
    figure = go.Figure().set_subplots(1, len(panels), shared_yaxes=True, horizontal_spacing=0.05)
    for column, (name, (title, mark)) in enumerate(panels.items(), start=1):
        at = {"row": 1, "col": column}
        known = numbers.dropna(subset=f"{name}_low")
        unit = 100 if name == "gap" and not of_numbers else 1
        middle, low, high = (unit * known[name + end] for end in ("", "_low", "_high"))
        figure.add_scatter(
            x=middle,
            y=known.index,
            mode="markers",
            name=title,
            marker={"color": style.MAIN, "size": 9},
            error_x=interval_bars(middle, low, high),
            text=[escape(label, 100) for label in known["group"]],
            hovertemplate="%{text}: %{x}<extra></extra>",
            **at,
        )
        line = {"color": style.NEUTRAL, "width": 1.5, "dash": "dash"}
        if np.isfinite(mark):
            figure.add_vline(mark, line=line, layer="below", exclude_empty_subplots=False, **at)
        share = {"tickformat": ".3~%"} if name in ("accuracy", "coverage") else {}
        figure.update_xaxes(
            title=title, showgrid=True, zeroline=False, fixedrange=True, **share, **at
        )
    figure.update_yaxes(label_axis(list(map(escape, shorten_apart(numbers["group"], 30)))))
    return style.finish(figure, height=90 + 28 * len(numbers), showlegend=False)

"""Which rows a model should not be trusted on."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from evinam_core.diagnostics.hand_off import doubts_and_errors, hand_off_curve
from evinam_core.domain import ranking
from evinam_core.model.protocols import (
    GlassBox,
)
from evinam_core.plots import placement, screening
from evinam_core.plots.notebook.arguments import (
    features_of,
    need_evinam,
    one_row,
    regression_target,
    row_name,
    with_target,
)
from evinam_core.plots.notebook.sheet import alone


def uncertainty_scatter(model: GlassBox, X: Any, *, false_alarm_rate: float = 0.01) -> go.Figure:
    """Both uncertainties of up to 2,000 flagged rows, and of a random 2,000 or so others."""
    need_evinam(model)
    X = features_of(model, X)
    verdicts = model.check_domain(X, false_alarm_rate)
    drawn = ranking.Ranking.of(verdicts).to_draw(false_alarm_rate, screening.MOST_FLAGGED_DOTS)
    rows = np.unique(np.concatenate(drawn))
    dots = model.predict_uncertainty(X.iloc[rows]).set_axis(rows)
    dots["label"] = [row_name(label) for label in X.index[rows]]
    dots["status"] = np.where(verdicts["flagged"].iloc[rows], "Flagged", "Not flagged")
    return alone(screening.uncertainty_scatter(dots, regression_target(model)))


def hand_off(model: GlassBox, X: Any, y: Any) -> go.Figure:
    """The error on the rows that the model keeps, as a person takes the most doubtful ones."""
    need_evinam(model)
    curve = hand_off_curve(*doubts_and_errors(model, *with_target(model, X, y)))
    return alone(screening.hand_off_figure(curve, regression_target(model)))


def row_placement(model: GlassBox, row: Any, *, most: int = 6) -> go.Figure:
    """Where a row's ``most`` unusual values fall among the training rows."""
    values, columns = one_row(model, row), model.columns_
    shapes = [model.shape(column.name) for column in columns]
    verdict = model.check_domain(values, with_partner=True).iloc[0]
    placements, blamed = placement.place_row(columns, shapes, values, verdict)
    return alone(placement.placement_figure(placements[: max(most, 1)], blamed))

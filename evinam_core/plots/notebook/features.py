"""What a model has learned about its features."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evinam_core.errors import InputError
from evinam_core.estimators import inputs
from evinam_core.model.protocols import (
    AdditiveModel,
    GlassBox,
)
from evinam_core.plots import terms
from evinam_core.plots.bars import importance_figure
from evinam_core.plots.notebook.arguments import (
    has_shapes,
    is_evinam,
    need_evinam,
    row_name,
    with_target,
)
from evinam_core.plots.notebook.sheet import alone, side_by_side
from evinam_core.plots.overlay import overlay_figure
from evinam_core.plots.pairs import pair_figure
from evinam_core.plots.scales import effect_title
from evinam_core.plots.shapes import MOST_DOTS, shape_figure
from evinam_core.plots.view import view_of


def importance(model: GlassBox, target_class: Any = None, *, most: int = 15) -> go.Figure:
    """The ``most`` important features and pairs, by the mean size of their effect."""
    need_evinam(model)
    ranked, scale = model.importance(target_class), model.shape_scale
    return alone(importance_figure(ranked, scale, most=max(most, 1)))


def shape(
    model: GlassBox,
    feature: Hashable,
    X: Any = None,
    y: Any = None,
    *,
    target_class: Any = None,
    confidence_level: float = 0.9,
    span: float = 0.3,
    shares: bool = False,
    tails: bool = False,
) -> go.Figure:
    """One feature's shape with both bands, above the training rows. Given a pair, it is `pair`.

    ``X`` and ``y`` add up to 1,000 partial residuals. ``shares`` draws the feature's own part of
    each uncertainty instead of the bands. ``tails`` goes beyond the central 99% of its values.
    """
    need_evinam(model)
    is_pair = isinstance(feature, list | tuple) or feature in model.pairs_
    if is_pair and feature not in [column.name for column in model.columns_]:
        if X is not None or shares:
            raise InputError("A pair is a heat map, which shows neither rows nor shares.")
        return pair(model, feature, target_class=target_class, tails=tails)
    bands, dots = model.bands(feature, target_class, confidence_level, span), None
    if (X is None) != (y is None):
        raise InputError("To draw rows as dots, pass both X and y.")
    if X is not None:
        X, y = with_target(model, X, y)
        rows = np.random.default_rng(0).permutation(len(X))[:MOST_DOTS]
        X, y = X.iloc[rows], y.iloc[rows]
        residuals = model.partial_residuals(X, y, feature, target_class).to_numpy()
        columns = {"value": X[bands.feature].array, "residual": residuals}
        dots = pd.DataFrame(columns | {"label": [row_name(label) for label in X.index]}, rows)
    view = view_of(bands, tails=tails, ordered=terms.is_ordered(model, feature))
    return alone(shape_figure(view, model.target_name_, shares=shares, residuals=dots))


def pair(
    model: GlassBox,
    pair: Any,
    *,
    target_class: Any = None,
    with_shapes: bool = False,
    uncertainty: bool = False,
    confidence_level: float = 0.9,
    tails: bool = False,
) -> go.Figure:
    """One of ``model.pairs_``, by label or as two names, as a heat map. Blank means no rows.

    ``with_shapes`` adds the two features' own effects. ``uncertainty`` shows instead how far the
    pair's true effect may lie from the fitted one.
    """
    need_evinam(model)
    inputs.check_share("confidence_level", confidence_level)
    grid = terms.pair_grid(model, pair, target_class, with_shapes=with_shapes, tails=tails)
    target = model.target_name_
    return alone(
        pair_figure(grid, target, uncertainty=uncertainty, confidence_level=confidence_level)
    )


def gallery(
    model: GlassBox, target_class: Any = None, *, most: int = 12, confidence_level: float = 0.9
) -> go.Figure:
    """The ``most`` important shapes on one vertical scale, and pairs on one scale of colours."""
    need_evinam(model)
    bands = model.bands(model.columns_[0].name, target_class)
    target_class = bands.target_class
    shown = list(model.importance(target_class).index[: max(most, 1)])
    views = terms.small_views(
        model, shown, target_class, lambda name: model.bands(name, target_class, confidence_level)
    )
    figure = side_by_side(terms.thumbnails(views, shown), shown, min(len(shown), 3))
    return alone(figure, effect_title(bands, model.target_name_))


def shape_overlay(
    models: Mapping[str, AdditiveModel], feature: Hashable, target_class: Any = None
) -> go.Figure:
    """One feature's shape in several named models. The first, an EviNAM, sets the axis."""
    first = next(iter(models.values()), None) if isinstance(models, Mapping) else None
    if not is_evinam(first):
        raise InputError('Pass the models by name, with an EviNAM first: {"Free": a, "Rising": b}.')
    bands = first.bands(feature, target_class)
    for name, model in models.items():
        if not has_shapes(model) or model.shape_scale != bands.scale:
            raise InputError(f"{name!r} has no shapes on the first model's {bands.scale!r} scale.")
    shapes = {name: model.shape(feature, bands.target_class) for name, model in models.items()}
    view = view_of(bands, ordered=terms.is_ordered(first, feature))
    return alone(overlay_figure(view, shapes, bands.scale, effect_title(bands, first.target_name_)))

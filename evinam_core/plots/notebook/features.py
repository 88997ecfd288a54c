"""What a model has learned about its features."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from evinam_core.errors import InputError
from evinam_core.estimators import inputs
from evinam_core.model.protocols import (
    AdditiveModel,
    GlassBox,
    is_classifier,
)
from evinam_core.plots import terms
from evinam_core.plots.bars import importance_figure
from evinam_core.plots.effects import effects_of, excerpt, forest_figure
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
    """The most important features and pairs, by the mean size of their effect.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted model.
    target_class : label, optional
        For a classifier, the class whose effects are ranked. The default is the mean over all.
    most : int, default 15
        How many bars to draw.

    Returns
    -------
    plotly.graph_objects.Figure
        A bar for each, the largest first. ``model.importance()`` gives the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> figure = plots.importance(model, most=2)
    >>> figure.layout.yaxis.ticktext[0] == model.importance().idxmax()
    True
    """
    need_evinam(model)
    ranked, scale = terms.titled(model, model.importance(target_class)), model.shape_scale
    return alone(importance_figure(ranked, scale, most=max(most, 1)))


def forest(
    model: GlassBox,
    features: Sequence[Hashable] = (),
    *,
    reference: Mapping[Hashable, Any] | None = None,
    target_class: Any = None,
    confidence_level: float = 0.9,
) -> go.Figure:
    """A forest plot of differences, ratios or odds ratios against each feature's reference.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted model.
    features : list of column names, optional
        By default, the most important ones that fit. A title says what is left out.
    reference : dict, optional
        The value to compare with, by feature.
    target_class : label, optional
        For a classifier. By default it is the second of two classes, and otherwise the first.
    confidence_level : float, default 0.9
        The level of the intervals, between 0 and 1.

    Returns
    -------
    plotly.graph_objects.Figure
        A dot and an interval for each value. ``model.effects()`` gives the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> plots.forest(model, ["sex"], reference={"sex": 2}).layout.yaxis.ticktext
    ('<b>sex</b>', '1', '2')
    """
    need_evinam(model)
    effects = effects_of(model, reference, target_class, confidence_level)
    features = [features] if isinstance(features, str) else list(features)
    if unknown := [name for name in features if name not in effects.features]:
        raise InputError(f"model.effects() lists no feature {unknown[0]!r}.")
    shown, left_out = excerpt(model, effects, features)
    return alone(forest_figure(shown), left_out)


def shape(
    model: GlassBox,
    feature: Hashable,
    X: Any = None,
    y: Any = None,
    *,
    target_class: Any = None,
    confidence_level: float = 0.9,
    span: float = 0.3,
    shares: bool | None = None,
    chances: bool = False,
    tails: bool = False,
) -> go.Figure:
    """One feature's shape with both bands, above a histogram of the training rows.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted model.
    feature : column name
        A feature, or a cycle of a date. Given one of ``model.pairs_``, this draws `pair`.
    X : DataFrame or array, optional
        Rows to draw as dots (partial residuals, or predicted chances), a random 1,000 at most.
    y : array-like, optional
        Their true targets. Pass both ``X`` and ``y``, or neither.
    target_class : label, optional
        For a classifier, the class to draw. By default it is the second of two classes, and
        otherwise the first.
    confidence_level : float, default 0.9
        The level of the bands, between 0 and 1.
    span : float, default 0.3
        The share of the rows that each point of a band averages over.
    shares : bool, optional
        Draw the feature's own share of each uncertainty instead of the bands. That is the default
        with learned evidence.
    chances : bool, default False
        For two classes, draw the class's average chance instead of the effect on its odds. More
        classes, and learned evidence, are always drawn so.
    tails : bool, default False
        Go beyond the central 99% of the training values.

    Returns
    -------
    plotly.graph_objects.Figure
        The effect of each value against the average row, in an epistemic and an aleatoric band.
        ``model.bands(feature)`` gives the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> figure = plots.shape(model, "bmi", X[140:], y[140:])
    >>> effect = next(figure.select_traces({"name": "Effect"})).y
    >>> bool(effect[0] < 0 < effect[-1])  # Diabetes progresses more at a high body mass index.
    True
    """
    need_evinam(model)
    is_pair = isinstance(feature, list | tuple) or feature in model.pairs_
    if is_pair and feature not in [column.name for column in model.terms_]:
        if X is not None or shares:
            raise InputError("A pair is a heat map, which shows neither rows nor shares.")
        return pair(model, feature, target_class=target_class, tails=tails)
    beyond, dots = feature != model.exposure_, None  # An exposure cannot go on below zero.
    bands = model.bands(feature, target_class, confidence_level, span, beyond=beyond)
    view = terms.shape_view(model, bands, chances=_chances(model, chances), tails=tails)
    if (X is None) != (y is None):
        raise InputError("To draw rows as dots, pass both X and y.")
    if X is not None:
        X, y = with_target(model, X, y)
        rows = np.random.default_rng(0).permutation(len(X))[:MOST_DOTS]
        X, y = X.iloc[rows], y.iloc[rows]
        labels = [row_name(label) for label in X.index]
        dots = terms.dots_of(model, view, X, y).assign(label=labels).set_axis(rows)
    shares = terms.draws_shares(model, shares)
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
    """What two features do together, as a heat map.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted model.
    pair : str or two column names
        One of ``model.pairs_``, by its label or by its two features.
    target_class : label, optional
        For a classifier, the class to draw. By default it is the second of two classes, and
        otherwise the first.
    with_shapes : bool, default False
        Add the two features' own effects to the pair's.
    uncertainty : bool, default False
        Show instead how far the pair's true effect may lie from the fitted one.
    confidence_level : float, default 0.9
        The level of that uncertainty, between 0 and 1.
    tails : bool, default False
        Go beyond the central 99% of the training values.

    Returns
    -------
    plotly.graph_objects.Figure
        The first feature across and the second up. Cells with no training rows near are blank.
        ``model.surface(pair)`` gives the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor(interactions=[("bmi", "bp")]).fit(X[:140], y[:140])
    >>> figure = plots.pair(model, "bmi × bp")
    >>> figure.data[0].type, figure.layout.xaxis.title.text, figure.layout.yaxis.title.text
    ('heatmap', 'bmi', 'bp')
    """
    need_evinam(model)
    inputs.check_share("confidence_level", confidence_level)
    grid = terms.pair_grid(model, pair, target_class, with_shapes=with_shapes, tails=tails)
    target = model.target_name_
    return alone(
        pair_figure(grid, target, uncertainty=uncertainty, confidence_level=confidence_level)
    )


def gallery(
    model: GlassBox,
    target_class: Any = None,
    *,
    most: int = 12,
    confidence_level: float = 0.9,
    chances: bool = False,
) -> go.Figure:
    """Small drawings of the most important shapes and pairs, side by side.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted model.
    target_class : label, optional
        For a classifier, the class to draw. By default it is the second of two classes, and
        otherwise the first.
    most : int, default 12
        How many cards to draw.
    confidence_level : float, default 0.9
        The level of the bands, between 0 and 1.
    chances : bool, default False
        For two classes, draw the class's average chance instead of the effect on its odds. More
        classes, and learned evidence, are always drawn so.

    Returns
    -------
    plotly.graph_objects.Figure
        A card for each, the most important first. Shapes share one vertical scale, and pairs one
        scale of colours.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> figure = plots.gallery(model, most=3)
    >>> titles = [note.text for note in figure.layout.annotations]
    >>> titles == [f"<b>{name}</b>" for name in model.importance().index[:3]]
    True
    """
    need_evinam(model)
    bands = model.bands(model.columns_[0].name, target_class)
    target_class, chances = bands.target_class, _chances(model, chances)
    shown = list(model.importance(target_class).index[: max(most, 1)])
    views = terms.small_views(
        model,
        shown,
        target_class,
        lambda name: model.bands(name, target_class, confidence_level),
        chances,
    )
    titles = [terms.title_of(model, term) for term in shown]
    figure = side_by_side(
        terms.thumbnails(views, shown, model.exposure_), titles, min(len(shown), 3)
    )
    return alone(figure, effect_title(view_of(bands, chances=chances), model.target_name_))


def shape_overlay(
    models: Mapping[str, AdditiveModel], feature: Hashable, target_class: Any = None
) -> go.Figure:
    """One feature's shape in several models, on the same axes.

    Parameters
    ----------
    models : dict of str to estimator
        Fitted models, by the name to show. The first is an EviNAM, and sets the axis. The others
        may be additive baselines, and must have the same ``shape_scale``.
    feature : column name
        One of the features that the model was trained on.
    target_class : label, optional
        For a classifier, the class to draw. By default it is the second of two classes, and
        otherwise the first.

    Returns
    -------
    plotly.graph_objects.Figure
        A line for each model, the first the boldest.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from evinam_core import EviNAMRegressor, plots
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = EviNAMRegressor().fit(X[:140], y[:140])
    >>> rising = EviNAMRegressor(monotone={"bmi": 1}).fit(X[:140], y[:140])
    >>> figure = plots.shape_overlay({"Free": model, "Only rises": rising}, "bmi")
    >>> [line.name for line in figure.data]
    ['Free', 'Only rises']
    """
    first = next(iter(models.values()), None) if isinstance(models, Mapping) else None
    if not is_evinam(first):
        raise InputError('Pass the models by name, with an EviNAM first: {"Free": a, "Rising": b}.')
    bands = first.bands(feature, target_class)
    for name, model in models.items():
        if not has_shapes(model) or model.shape_scale != bands.scale:
            raise InputError(f"{name!r} has no shapes on the first model's {bands.scale!r} scale.")
    shapes = {name: model.shape(feature, bands.target_class) for name, model in models.items()}
    if bands.scale == "probability":
        shapes = {
            name: terms.possible_points(first, shapes[name], bands.target_class) for name in shapes
        }
    view = view_of(bands, ordered=terms.is_ordered(first, feature))
    return alone(overlay_figure(view, shapes, bands.scale, effect_title(bands, first.target_name_)))


def _chances(model: GlassBox, wanted: bool) -> bool:
    chances = terms.draws_chances(model, wanted)
    if wanted and not chances:
        raise InputError(terms.NO_CHANCES if is_classifier(model) else "Only classes have chances.")
    return chances

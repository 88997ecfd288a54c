"""What a model's explanations return. Free of torch, so that pages can import it at once."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from evinam_core.text.formatting import trend_name

Scale = Literal["target", "log", "log_odds", "probability"]
"""The target's units, or their log; a counted classifier's log-odds; a learned one's chances."""
RATIO_SCALES = ("log", "log_odds")
"""On these, a difference is told as a ratio."""
LinkReason = Literal["given", "exposure", "counts", "zeros", "skewed", "adds", "signed", "even"]
"""Why a model has its link. docs/library.md says what each means."""
Style = Literal["curve", "points", "levels"]
"""A curve; a few separate numbers; or categories."""
Part = Literal["trend", "season", "weekday", "hour"]
"""Of a date that has cycles."""


@dataclass(frozen=True)
class Shares:
    """One uncertainty split over the terms: ``background + terms.sum(axis=1) == total``.

    A regressor's amounts are squares (``total`` is ``aleatoric**2`` or ``epistemic**2``), since
    variances add and scales do not. A classifier's are on the scale of ``predict_uncertainty``.
    Amounts can be negative. With ``evidence="learned"`` the epistemic split is the paper's, by
    the evidence that each term supplies.

    Attributes
    ----------
    terms : DataFrame
        A row for each row explained, and a column for each feature or pair.
    background : Series
        The part that belongs to no term.
    total : Series

    Examples
    --------
    >>> from evinam_core import EviNAMRegressor
    >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
    >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
    >>> shares = EviNAMRegressor().fit(X, y).explain(X).epistemic
    >>> np.allclose(shares.background + shares.terms.sum(axis=1), shares.total)
    True
    """

    terms: pd.DataFrame
    background: pd.Series
    total: pd.Series


@dataclass(frozen=True)
class Explanation:
    """Each row's prediction by term: ``base + contributions.sum(axis=1) == prediction``.

    For a classifier the prediction is the probability of ``target_class``.

    Attributes
    ----------
    base : float
        The starting point, the same for all rows.
    contributions : DataFrame
        A row for each row explained, and a column for each feature or pair.
    prediction : Series
    aleatoric, epistemic : Shares
        Each uncertainty, split over the same terms.
    target_class : label or None
        The class that a classifier's result is about.
    pairs : dict
        The two features of each column that stands for a pair.
    factors : DataFrame or None
        With the log link, each term's multiplier: ``base * factors.prod(axis=1) == prediction``.
    parts : dict
        For the columns that split a date between them: ``"trend"``, or which cycle it is.

    Examples
    --------
    >>> from evinam_core import EviNAMRegressor
    >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
    >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
    >>> why = EviNAMRegressor().fit(X, y).explain(pd.DataFrame({"dose": [1]}))
    >>> why.contributions["dose"].round().item()
    2.0
    """

    base: float
    contributions: pd.DataFrame
    prediction: pd.Series
    aleatoric: Shares
    epistemic: Shares
    target_class: Any = None
    pairs: dict[str, tuple[Hashable, Hashable]] = field(default_factory=dict)
    factors: pd.DataFrame | None = None
    parts: dict[Hashable, Part] = field(default_factory=dict)

    @property
    def titles(self) -> dict[Hashable, str]:
        """The names to show for the columns that are trends. Others go by their own."""
        return {name: trend_name(name) for name, part in self.parts.items() if part == "trend"}


@dataclass(frozen=True)
class Bands:
    """One term's shape, ready to draw.

    ``frame`` has a row per point, in axis order, and these columns:

    ``value``
        The feature's value: a number, a timestamp or a level.
    ``place``
        ``"data"``; ``"beyond"`` for points past either end of a curve's training range; or
        ``"missing"`` for the one last row that stands for missing values, if training had any.
    ``contribution``
        Measured on ``scale``.
    ``count``
        Training rows at or around the point. Rows between two points are split between them.
    ``epistemic_low``, ``epistemic_high``
        The band of the shape itself. A learned classifier has none (NaN).
    ``chance``, ``chance_low``, ``chance_high``
        Classifiers: the class's mean chance over the training rows, had they all this value, and
        its epistemic band. Absent from a model that was saved in format 1.
    ``noise_low``, ``noise_high``
        Regressors: the band that holds ``confidence_level`` of the partial residuals.
    ``noise``
        The smoothed aleatoric uncertainty of the rows near the point. For a classifier it lies
        in 0..1 and has no band on the contribution's axis.
    ``aleatoric_share``, ``epistemic_share``
        The paper's Figure 2: the term's own smoothed part of each uncertainty, with no level.
        For a regressor they are half-widths in the target's units; for a classifier they are on
        the scale of ``predict_uncertainty``.
    ``edited``
        Only from a model that has edits: whether one covers the point. A curve then has a row at
        each end of an edited range, and one a hair outside it.

    Attributes
    ----------
    feature : str
    frame : DataFrame
        See above.
    style : {"curve", "points", "levels"}
        How to draw it: as a curve, a few separate numbers, or categories.
    scale : {"target", "log", "log_odds", "probability"}
        What the contributions are measured in.
    central : tuple or None
        The range of the central 99% of the training values. None for categories.
    confidence_level : float
        The level of the bands.
    target_class : label or None
        The class that a classifier's result is about.
    kind : {"number", "date", "category", "clock", "season"}
        What the values are. A clock's are times since midnight, and a season's dates in 2000.
    part : {"trend", "season", "weekday", "hour"} or None
        Which part of a date this is, if that date has cycles.

    Examples
    --------
    >>> from evinam_core import EviNAMRegressor
    >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
    >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
    >>> bands = EviNAMRegressor().fit(X, y).bands("dose")
    >>> bands.style, bands.scale
    ('curve', 'target')
    """

    feature: Hashable
    frame: pd.DataFrame
    style: Style
    scale: Scale
    central: tuple[Any, Any] | None
    confidence_level: float
    target_class: Any = None
    kind: str = "number"
    part: Part | None = None

    @property
    def title(self) -> str:
        """The name to show."""
        return trend_name(self.feature) if self.part == "trend" else str(self.feature)


@dataclass(frozen=True)
class Surface:
    """One pair's table, ready to draw. The arrays are (len(first), len(second)).

    Attributes
    ----------
    features : tuple of str
    label : str
        The pair's name in ``pairs_`` and in explanations.
    first, second : Series
        The values along each axis, a missing one last. Between numbers the model is linear.
    styles, central, kinds, parts : tuple
        For each axis, as ``style``, ``central``, ``kind`` and ``part`` of `Bands`.
    contribution : array
    epistemic : array
        The contribution's standard deviation.
    count : array
        Training rows around the point. Under half a row, the table there is only a guess.
    scale : {"target", "log", "log_odds", "probability"}
        What the contributions are measured in.
    target_class : label or None
        The class that a classifier's result is about.
    removed : bool
        Whether an edit has removed the pair.

    Examples
    --------
    >>> from evinam_core import EviNAMRegressor
    >>> X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (300, 2)), columns=["a", "b"])
    >>> model = EviNAMRegressor(interactions=[("a", "b")]).fit(X, X["a"] * X["b"])
    >>> surface = model.surface(("a", "b"))
    >>> surface.contribution.shape == (len(surface.first), len(surface.second))
    True
    """

    features: tuple[Hashable, Hashable]
    label: str
    first: pd.Series
    second: pd.Series
    styles: tuple[Style, Style]
    contribution: np.ndarray
    epistemic: np.ndarray
    count: np.ndarray
    scale: Scale
    central: tuple[tuple[Any, Any] | None, tuple[Any, Any] | None]
    target_class: Any = None
    kinds: tuple[str, str] = ("number", "number")
    parts: tuple[Part | None, Part | None] = (None, None)
    removed: bool = False

    @property
    def frame(self) -> pd.DataFrame:
        """A row for each point."""
        points = self.first.to_frame("first").merge(self.second.to_frame("second"), how="cross")
        names = ("contribution", "epistemic", "count")
        return points.assign(**{name: getattr(self, name).ravel() for name in names})


@dataclass(frozen=True)
class AverageChange:
    """Some rows' average prediction, beside training's: ``before + sum(parts.values()) == after``.

    Attributes
    ----------
    before, after : float
        For the training rows and the new ones, in the target's units or as a chance.
    parts : dict
        What each feature and pair accounts for, in the same units, the largest first.
    scale : {"target", "log", "log_odds", "probability"}
        Where the effects add up, and so where the average is taken. It is the mean, the geometric
        mean, the chance at the mean log-odds, or the chance at the mean evidence.
    target_class : str or None
        The class that a classifier's result is about.

    Examples
    --------
    >>> change = AverageChange(10.0, 13.0, {"dose": 4.0, "age": -1.0}, "target")
    >>> change.before + sum(change.parts.values())
    13.0
    """

    before: float
    after: float
    parts: dict[str, float]
    scale: Scale
    target_class: str | None = None

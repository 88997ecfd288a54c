"""A model, and optionally a screened table, as one HTML file that needs no network."""

import datetime
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape
from plotly.offline import get_plotlyjs

from evinam_core.domain.screening import NewRows
from evinam_core.metrics import Scores
from evinam_core.model.protocols import GlassBox, is_classifier
from evinam_core.plots import style
from evinam_core.plots.effects import how_to_read
from evinam_core.plots.report.charts import Choices, charts_of, strong
from evinam_core.plots.report.effects import effect_sections
from evinam_core.plots.report.rows import section_on
from evinam_core.plots.terms import draws_chances, draws_shares, edit_in_words
from evinam_core.text import decisions, link, quality
from evinam_core.text.formatting import format_percent, format_value
from evinam_core.text.rows import on_copies, on_weights
from evinam_core.text.units import Units

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__, "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["count"] = "{:,.0f}".format
_TEMPLATES.filters["cell"] = format_value


def report(
    model: GlassBox,
    table: NewRows | pd.DataFrame | None = None,
    *,
    table_name: str = "",
    trained_on: str = "",
    cautions: Sequence[str] = (),
    units: Mapping[str, str] | None = None,
    false_alarm_rate: float = 0.01,
    confidence_level: float = 0.9,
    target_class: Any = None,
    chances: bool = False,
    shares: bool | None = None,
    reference: Mapping[Hashable, Any] | None = None,
    effects_level: float = 0.95,
    expect_new: Collection[Hashable] = (),
    progress: Callable[[float], None] = lambda done: None,
) -> str:
    """The model's summary, quality and shapes and, given a table, its verdict and flagged rows.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted model. Its scores are shown if it has ``held_out_``.
    table : DataFrame or NewRows, optional
        Rows to screen: a frame that the model can predict from, or what
        `evinam_core.domain.screening.read_for` returns. If it has the target, it is scored too.
    table_name : str, optional
        What the report calls ``table``.
    trained_on : str, optional
        What the report calls the training table.
    cautions : sequence of str, optional
        Sentences to put in the summary.
    units : dict, optional
        A currency sign or unit by column name, such as ``{"price": "$"}``, for the sentences.
        By default they are the model's ``units_``.
    false_alarm_rate : float, default 0.01
        About this share of ordinary rows is flagged.
    confidence_level : float, default 0.9
        The level of the shapes' bands and the rows' intervals, between 0 and 1.
    target_class : label, optional
        The class that a classifier's report opens on. By default it is the second of two classes,
        and otherwise the first.
    chances : bool, default False
        For two classes, draw the class's average chance instead of the effect on its odds.
    shares : bool, optional
        Draw each feature's own share of the uncertainties instead of the bands. That is the
        default with learned evidence.
    reference : dict, optional
        By feature, the value that the table of effects compares with, as in ``model.effects``.
    effects_level : float, default 0.95
        The level of that table's intervals, between 0 and 1.
    expect_new : collection of str, optional
        Features whose change is expected, and is not called a shift.
    progress : callable, optional
        Called with the share of the charts drawn so far, from 0 to 1.

    Returns
    -------
    str
        One HTML page that needs no network. Write it to a file as UTF-8.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from evinam_core import EviNAMRegressor
    >>> from evinam_core.plots.report import report
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 200))
    >>> model = EviNAMRegressor(random_state=0).fit(pd.DataFrame({"x": x}), x + noise)
    >>> page = report(model, pd.DataFrame({"x": [0.0, 50.0]}), table_name="new rows")
    >>> "Flagged 1 of 2 rows" in page
    True
    """
    if isinstance(table, pd.DataFrame):
        table = NewRows(table, table, ())
    # Asking for one shape checks the class and the level, and fills in the default class.
    target_class = model.bands(model.columns_[0].name, target_class, confidence_level).target_class
    choices = Choices(
        target_class,
        confidence_level,
        draws_chances(model, chances),
        draws_shares(model, shares),
        Units(units or model.units_, escape),
    )
    screened = (
        None
        if table is None
        else section_on(
            model, table, false_alarm_rate, confidence_level, Units(choices.units.signs), expect_new
        )
    )
    charts = charts_of(model, choices, progress)
    return _TEMPLATES.get_template("report.html").render(
        model=model,
        target=model.target_name_,
        classes=list(model.classes_) if is_classifier(model) else [],
        held_out=model.held_out_,
        on_rows=[on_weights(model), on_copies(model)],
        charts=charts,
        effects=effect_sections(model, target_class, reference, effects_level),
        edits=[(edit, edit_in_words(model, edit)) for edit in model.edits_],
        on_effects=how_to_read(model),
        level=format_percent(confidence_level),
        shares=choices.shares,
        screened=screened,
        table_name=table_name or "the table",
        trained_on=trained_on,
        cautions=[*cautions, *link.caveats(model)],
        link=Markup(link.choice(model, strong)),
        threshold=Markup(decisions.summary(model, strong)),
        today=datetime.date.today().isoformat(),
        quality=quality,
        summary=partial(_summary, exposure=model.exposure_, units=choices.units),
        style=style,
        plotly=Markup(get_plotlyjs()),
    )


def _summary(scores: Scores, target: str, **words: Any) -> Markup:
    # Safe as HTML: `strong` escapes the user's text, and the "<" in our "<0.1%" opens no tag.
    return Markup(quality.summary(scores, target, strong, **words))

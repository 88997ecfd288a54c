"""A model, and optionally a screened table, as one HTML file that needs no network."""

import datetime
from collections.abc import Callable, Sequence
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from evinam_core.domain.screening import NewRows
from evinam_core.plots import style
from evinam_core.plots.report.charts import charts_of, strong
from evinam_core.plots.report.rows import screen
from evinam_core.text import quality
from evinam_core.text.formatting import format_value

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
    model: Any,
    table: NewRows | pd.DataFrame | None = None,
    *,
    table_name: str = "",
    trained_on: str = "",
    cautions: Sequence[str] = (),
    false_alarm_rate: float = 0.01,
    progress: Callable[[float], None] = lambda done: None,
) -> str:
    """The model's summary, quality and shapes and, given a table, its flagged rows.

    ``table`` is what `screening.read_for` returns, or a frame that the model can predict from.
    ``trained_on`` names the training table, and ``cautions`` are sentences to put in the summary.
    """
    if isinstance(table, pd.DataFrame):
        table = NewRows(table, table, ())
    screened = None if table is None else screen(model, table, false_alarm_rate)
    charts = charts_of(model, progress)
    return _TEMPLATES.get_template("report.html").render(
        model=model,
        target=model.target_name_,
        classes=list(getattr(model, "classes_", ())),
        held_out=getattr(model, "held_out_", None),
        charts=charts,
        screened=screened,
        table_name=table_name or "the table",
        trained_on=trained_on,
        cautions=cautions,
        today=datetime.date.today().isoformat(),
        quality=quality,
        summary=_summary,
        style=style,
        plotly=Markup(get_plotlyjs()),
    )


def _summary(scores: Any, target: str, **words: str) -> Markup:
    # The other words are our own, and the "<" of "<0.1%" opens no tag.
    return Markup(quality.summary(scores, target, strong, **words))

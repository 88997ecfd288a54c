"""What one feature adds to a parameter as the other varies, for either place of the link."""

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from evinam_core.lessons.forwarding import LIMIT, Forwarded
from evinam_core.plots import style
from evinam_core.plots.lessons.parts import TRUTH, add, band, finish, line

_TITLES = {"sum": "Link after the sum: φ(A + B)", "feature": "Forwarded: φ(A) + φ(B)"}


def figure(result: Forwarded) -> go.Figure:
    titles = list(_TITLES.values())
    chart = make_subplots(1, 2, shared_yaxes=True, subplot_titles=titles, horizontal_spacing=0.04)
    for col, place in enumerate(_TITLES, start=1):
        table, chosen = result.table[result.table["link_at"] == place], result.chosen.loc[place]
        b, without, with_a = table["b"], table["without"], table["with_a"]
        ends = [chosen["without"], chosen["with_a"]]
        for trace in (
            band(b, without, with_a, "What A adds", style.RAISES, 0.22),
            line(b, without, "With A at 0", **TRUTH),
            line(b, with_a, f"With A at {result.a:g}", color=style.MAIN, width=3),
            line([chosen["b"]] * 2, ends, None, color=style.RAISES, width=7),
        ):
            add(chart, trace, col=col)
        chart.add_annotation(
            x=chosen["b"],
            y=max(ends),
            text=f"<b>{chosen['adds']:+.2f}</b>",
            showarrow=False,
            xshift=-16,
            yshift=18,
            row=1,
            col=col,
        )
    chart.update_xaxes(title="Feature B's output", range=[-LIMIT, LIMIT], zeroline=False)
    # exp would flatten everything else, so the axis follows the marked values.
    top = max(6.0, 1.25 * result.chosen[["without", "with_a"]].max(axis=None))
    chart.update_yaxes(range=[0, top]).update_yaxes(title="The parameter, such as β", col=1)
    return finish(chart)

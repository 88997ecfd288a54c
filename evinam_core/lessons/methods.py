"""The paper's Table 1, live: each method on one cubic with a gap, and what it cost."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from evinam_core.baselines import METHODS
from evinam_core.lessons.fits import remembered
from evinam_core.lessons.uncertainty import cubic_with_gap, curve

COMPARED = {name: METHODS[name].title for name in ("nam", "namlss", "ensnam", "bnn", "bnam")} | {
    "der": "DER",
    "learned": "EviNAM, learned",
    "evinam": "EviNAM, counted",
}
"""The methods on offer, with titles short enough for a small panel."""
NOISE, LIMIT = 6.0, 4.0
TIMED_ROWS = 1000


class Comparison(NamedTuple):
    rows: pd.DataFrame
    table: pd.DataFrame
    """The curves, by ``method`` and ``x``."""
    summary: pd.DataFrame
    """Table 1 by method. Those fitted also have the processor's ``fit_seconds`` and
    ``predict_seconds``, and ``gap_ratio``: the epistemic uncertainty in the middle of the gap
    over its mean at the training rows."""
    gap: float


def run(methods: Sequence[str], rows: int, gap: float) -> Comparison:
    """Fit the chosen ``methods`` only."""
    fits = {name: _fit(name, rows, gap) for name in COMPARED if name in methods}
    properties = ("additive", "aleatoric", "epistemic", "single_pass")
    summary = pd.DataFrame(
        [
            {field: getattr(METHODS[name], field) for field in properties}
            | (fits[name][1] if name in fits else {})
            for name in COMPARED
        ],
        index=list(COMPARED),
        columns=[*properties, "fit_seconds", "predict_seconds", "gap_ratio"],
    )
    summary.insert(0, "title", pd.Series(COMPARED))
    curves = [table.assign(method=name) for name, (table, _) in fits.items()]
    table = pd.concat(curves, ignore_index=True) if curves else pd.DataFrame({"method": []})
    return Comparison(cubic_with_gap(rows, NOISE, gap, LIMIT), table, summary, gap)


@remembered
def _fit(name: str, rows: int, gap: float) -> tuple[pd.DataFrame, dict[str, float]]:
    toy = cubic_with_gap(rows, NOISE, gap, LIMIT)
    asked = toy[["x"]].sample(TIMED_ROWS, replace=True, random_state=0, ignore_index=True)
    # Small fits run on one thread, whose own clock leaves out the other students' work.
    start = time.thread_time()
    model = METHODS[name].make("regression", device="cpu").fit(toy[["x"]], toy["y"])
    fitted = time.thread_time()
    at_rows = model.predict_uncertainty(asked)["epistemic"]
    predicted = time.thread_time()
    table = curve(model)
    return table, {
        "fit_seconds": fitted - start,
        "predict_seconds": predicted - fitted,
        "gap_ratio": table.loc[table["x"].abs().idxmin(), "epistemic"] / at_rows.mean(),
    }

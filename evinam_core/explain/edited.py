"""A shape's frame with the edits laid over it."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from evinam_core.model.edits import ABOVE, AT, BELOW, Change
from evinam_core.model.fitted import Fitted
from evinam_core.model.knots import Term

_FROM_THE_EDITED = ["contribution", "chance", "chance_slope"]
_SHARES = ["aleatoric_share", "epistemic_share"]


def overlaid(
    fitted: Fitted,
    index: int,
    frame: pd.DataFrame,
    values: np.ndarray,
    shape_at: Callable[[np.ndarray], pd.DataFrame],
    is_curve: bool,
) -> pd.DataFrame:
    """The unedited model's ``frame``, at encoded ``values``, as the edited one has it.

    Starting from that frame keeps smoothing from spreading an edit, or narrowing a band. A curve
    gains a row at each end of an edited range, and one just outside it.
    """
    if fitted.layout.layer is None:
        return frame
    change = fitted.layout.change_of(index)
    if change is not None and is_curve:
        ends = _range_ends(fitted.layout.terms[index - 1], change)
        frame, values = _with_rows_at(frame, values, ends)
    edited = shape_at(values)
    frame = frame.drop(
        columns=[name for name in _FROM_THE_EDITED[1:] if name in frame and name not in edited]
    )
    for name in ("value", *_FROM_THE_EDITED):
        if name in frame:
            frame[name] = edited[name]
    if change is None:
        return frame.assign(edited=False)
    marked = change.covers(values)
    frame["epistemic"] = np.hypot(frame["epistemic"], change.at(values))
    frame.loc[marked, _SHARES] = np.maximum(frame[_SHARES], edited[_SHARES])[marked]
    return frame.assign(edited=marked)


def _range_ends(term: Term, change: Change) -> np.ndarray:
    """Where the change has points of its own, and a hair beside each of its jumps."""
    points = change.points
    # Dates and times are shown to the millisecond.
    hair = {"date": 1e-3, "clock": 1e-3, "season": 1e-6}.get(term.column.kind)
    hairs = np.maximum(hair or 1e-9 * np.ptp(term.knots), 2 * np.spacing(np.abs(points)))
    found = [points[change.marks[:, AT]]]
    for side, sign in ((BELOW, -1), (ABOVE, 1)):
        jumps = change.amounts[:, side] != change.amounts[:, AT]
        found.append(
            (points + sign * hairs)[jumps | (change.marks[:, side] != change.marks[:, AT])]
        )
    return np.concatenate(found)


def _with_rows_at(
    frame: pd.DataFrame, values: np.ndarray, wanted: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    known = values[~np.isnan(values)]
    new = np.setdiff1d(wanted[(wanted > known[0]) & (wanted < known[-1])], known)
    if not len(new):
        return frame, values
    after = np.searchsorted(known, new)
    added = frame.iloc[after].copy()
    for name in frame.columns.difference(["value", "place"]):
        added[name] = np.interp(new, known, frame[name].iloc[: len(known)])
    added["count"] = 0.0
    if "place" in frame:
        added.loc[frame["place"].to_numpy()[after - 1] == "beyond", "place"] = "beyond"
    order = np.argsort(values := np.append(values, new), kind="stable")
    return pd.concat([frame, added]).iloc[order].reset_index(drop=True), values[order]

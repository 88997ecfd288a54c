"""An edit as a sentence, for the pages, the report and the exports."""

import pandas as pd

from evinam_core.model.edits import Edit
from evinam_core.text.formatting import format_cells, listed


def in_words(edit: Edit, kind: str, amount: str, ending: str = "") -> str:
    """``kind`` is that of the edited column, and ``amount`` the value that "set" sets, in words.

    >>> in_words(Edit("age", "line", between=(80, None)), "number", "")
    'Made a straight line from 80 up.'
    """
    where = _where(edit, kind)
    if edit.action == "remove":
        return f"Removed{where}."
    done = {"set": f"Set to {amount}", "line": "Made a straight line"}
    return f"{done.get(edit.action, f'Made {edit.action}')}{where or ' throughout'}{ending}."


def _where(edit: Edit, kind: str) -> str:
    if edit.levels is not None:
        return f" for {listed(format_cells(kind, edit.levels), most=12)}"
    low, high = (
        None
        if end is None
        else format_cells(kind, [pd.Timestamp(end) if kind == "season" else end])[0]
        for end in edit.between or (None, None)
    )
    if low and high:
        return f" from {low} to {high}"
    return f" from {low} up" if low else f" up to {high}" if high else ""

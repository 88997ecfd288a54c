"""What the reader decided about a file, and the user's overrides."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from dashboard.widgets import ui
from dashboard.workspace.facts import Facts, Origin, Upload
from evinam_core.data.read.options import KINDS, ReadOptions

SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"}
DECIMALS = {".": "Point, as in 1,234.5", ",": "Comma, as in 1.234,5"}
DATE_ORDERS = {True: "Day first, as in 31/01", False: "Month first, as in 01/31"}
ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "mac_roman": "Western (Mac)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB 18030)",
    "big5": "Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
}
_SHOWN_NOTES = 8
_SHOWN_EXAMPLES = 500


def warn_of_losses(facts: Facts) -> None:
    """Point out the rows and cells that may be data but could not be read."""
    if lost := [entry for entry in facts.set_aside if entry.data]:
        st.warning(_bullets([str(entry) for entry in lost]), icon=":material/warning:")


def show(facts: Facts, key: str) -> ReadOptions | None:
    """Say how the table was read. Returns other options if the user has just applied some."""
    if decisions := _decisions(facts):
        st.caption(ui.literal(decisions))
    remarks = [*(str(entry) for entry in facts.set_aside if not entry.data), *facts.notes]
    if remarks:
        st.caption(_bullets(remarks))
    if facts.set_aside:
        with st.expander("See what was set aside", icon=":material/rule:"):
            st.dataframe(_examples(facts), hide_index=True, placeholder="")
    if facts.origin is None:
        return None
    with st.expander("Change how it is read", icon=":material/tune:"):
        layout = {
            "sheet": bool(facts.sheets),
            "separator": facts.used.separator is not None,
            "encoding": facts.used.encoding is not None,
            "header_row": facts.used.header_row is not None,
        }
        shown = {name for name, applies in layout.items() if applies}
        options = _ask(facts.asked, shown, facts.sheets, list(facts.summary.index), key)
    return None if options == facts.asked else options


def ask_after_failure(origin: Origin, asked: ReadOptions, key: str) -> ReadOptions | None:
    """The options for a table that could not be read, once the user has applied them."""
    shown = (
        {"separator", "encoding", "header_row", "sheet"} if isinstance(origin, Upload) else set()
    )
    return _ask(asked, shown, None, None, key)


def _ask(
    asked: ReadOptions,
    shown: set[str],
    sheets: tuple[str, ...] | None,
    columns: list[str] | None,
    key: str,
) -> ReadOptions | None:
    """``sheets`` and ``columns`` are None where the file did not open, so their names are typed."""
    chosen: dict[str, Any] = {}

    def pick(name: str, label: str, names: dict[Any, str]) -> None:
        choices = [None, *names]
        value = getattr(asked, name)
        chosen[name] = st.selectbox(
            label,
            choices,
            index=choices.index(value) if value in choices else 0,
            format_func=lambda choice: "Automatic" if choice is None else names[choice],
            placeholder="Automatic",
            key=f"{key}-{name}",
            width=230,
        )

    with st.form(key, border=False):
        with st.container(horizontal=True):
            if "sheet" in shown and sheets is None:
                typed = st.text_input(
                    "Sheet", asked.sheet, placeholder="Automatic", key=f"{key}-sheet", width=230
                )
                chosen["sheet"] = typed or None
            elif "sheet" in shown and sheets:
                pick("sheet", "Sheet", {name: name for name in sheets})
            if "separator" in shown:
                pick("separator", "Separator", SEPARATORS)
            if "header_row" in shown:
                chosen["header_row"] = st.number_input(
                    "Row with the column names",
                    min_value=0,
                    value=asked.header_row,
                    placeholder="Automatic",
                    help="Counting from 1, as a spreadsheet does. 0 if the columns have no names.",
                    key=f"{key}-header_row",
                    width=230,
                )
            pick("decimal", "Decimal mark", DECIMALS)
            pick("day_first", "Order of dates", DATE_ORDERS)
            if "encoding" in shown:
                pick("encoding", "Encoding", ENCODINGS)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            names = st.multiselect(
                "Change the type of these columns",
                columns or list(asked.types),
                accept_new_options=columns is None,
                placeholder="Choose columns" if columns else "Type a column's name",
                key=f"{key}-columns",
                width=476,
            )
            kind = st.selectbox(
                "To",
                [*KINDS, "automatic"],
                format_func=str.capitalize,
                key=f"{key}-kind",
                width=230,
            )
            applied = st.form_submit_button("Read again", key=f"{key}-apply")
        if asked.types:
            listed = ", ".join(f"{name} ({kind})" for name, kind in asked.types.items())
            st.caption(f"Types you have set: {ui.literal(listed)}.")
    if not applied:
        return None
    # Another layout has other columns, to which the earlier types do not apply.
    same_columns = all(chosen[name] == getattr(asked, name) for name in shown)
    types: dict[str, Any] = {**(asked.types if same_columns else {}), **dict.fromkeys(names, kind)}
    return replace(asked, **chosen, types={n: k for n, k in types.items() if k != "automatic"})


def _decisions(facts: Facts) -> str:
    used, parts = facts.used, []
    if used.sheet is not None:
        parts.append(f"Sheet: {used.sheet}")
    if used.separator is not None:
        parts.append(f"Separator: {SEPARATORS.get(used.separator, used.separator).lower()}")
    if used.encoding is not None:
        parts.append(f"Encoding: {ENCODINGS.get(used.encoding, used.encoding)}")
    if used.header_row is not None:
        parts.append(f"Column names: {f'row {used.header_row}' if used.header_row else 'none'}")
    return " · ".join(parts)


def _bullets(lines: list[str]) -> str:
    if len(lines) == 1:
        return ui.literal(lines[0])
    more = [f"And {len(lines) - _SHOWN_NOTES:,} more."] if len(lines) > _SHOWN_NOTES else []
    return "\n".join(f"- {ui.literal(line)}" for line in [*lines[:_SHOWN_NOTES], *more])


def _examples(facts: Facts) -> pd.DataFrame:
    lines = [
        (row, entry.column, content[:200], entry.reason.capitalize())
        for entry in facts.set_aside
        for row, content in entry.examples
    ]
    return pd.DataFrame(lines[:_SHOWN_EXAMPLES], columns=["Row", "Column", "Content", "Why"])

"""Arguments that several commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def output(metavar: str, words: str) -> Decorator:
    """The required ``-o``."""
    path = click.Path(path_type=Path, readable=False)
    return click.option("-o", "--output", type=path, required=True, metavar=metavar, help=words)


def _rate(context: click.Context, option: click.Parameter, text: str) -> float:
    try:
        rate = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        rate = 0
    if not 0 < rate < 1:
        raise click.BadParameter(f"{text!r} is not a share between 0 and 1, such as 0.01 or 1%.")
    return rate


false_alarm_rate = click.option(
    "--false-alarm-rate",
    default="0.01",
    show_default=True,
    metavar="RATE",
    callback=_rate,
    help="The share of ordinary rows that may be flagged: 0.01 is about 1 in 100.",
)


expect_new = click.option(
    "--expect-new",
    multiple=True,
    metavar="COLUMN",
    help="Do not flag a row merely for a new value here, such as a batch number. May be repeated.",
)


def _separator(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    return "\t" if text in ("tab", "\\t") else text


def _types(context: click.Context, option: click.Parameter, texts: list[str]) -> dict[str, str]:
    if wrong := [text for text in texts if "=" not in text]:
        raise click.BadParameter(f"Write COLUMN=KIND, such as zip=category, not {wrong[0]!r}.")
    return dict(text.rsplit("=", 1) for text in texts)


column_types = click.option(
    "--type",
    "types",
    multiple=True,
    metavar="COLUMN=KIND",
    callback=_types,
    help="Read a column as a number, date or category. May be repeated.",
)

_READING: list[tuple[str, dict[str, Any], str]] = [
    ("--separator", {"metavar": "MARK", "callback": _separator}, "Between cells: ';' or tab, say."),
    ("--decimal", {"type": click.Choice([".", ","])}, "The decimal mark, for cells like 1,234."),
    ("--day-first/--month-first", {"default": None}, "The order of dates like 01/02/2024."),
    ("--header-row", {"type": int, "metavar": "N"}, "The row of column names; 0 if there is none."),
    ("--sheet", {"metavar": "NAME"}, "The workbook's sheet."),
    ("--encoding", {"metavar": "NAME"}, "The text's encoding, such as cp1251."),
]


def reading(command: Callable[..., None]) -> Callable[..., None]:
    """The reader's options, under the names that ``ReadOptions`` has for them."""
    for name, settings, words in reversed(_READING):
        command = click.option(name, help=words, **settings)(command)
    return command

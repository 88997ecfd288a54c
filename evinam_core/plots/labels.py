"""Long names, cut to fit a chart and still told apart."""

import os
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from evinam_core.plots.style import TIMES, escape
from evinam_core.text.formatting import shorten


def shorten_apart(names: Iterable[Any], width: int) -> list[str]:
    """`shorten` each name. Those that would then look the same show where they differ instead.

    >>> shorten_apart([f"level of compound {n} in the river basin" for n in (7, 12)] + ["pH"], 20)
    ['…compound 7 in the…', '…compound 12 in the…', 'pH']
    """
    texts = [str(name) for name in names]
    short = {text: shorten(text, width) for text in texts}
    for group in _twins(short):
        short |= {text: _from(text, _parting(group, width), width) for text in group}
    # Names that differ in two places far apart show both, and take more room.
    for group in _twins(short):
        half = max(width // 2, 4)
        start = _parting(group, half)
        short |= {text: short[text].rstrip("…") + _from(text, start, half) for text in group}
    return [short[text] for text in texts]


def option_labels(names: Iterable[Any], width: int) -> list[str]:
    """Names for a list that shows only their first ``width`` characters.

    Those that start alike lead with what differs. The whole name follows, so that typing finds it.

    >>> option_labels(["samples of site 7 in May", "samples of site 8 in May", "pH"], 12)[1:]
    ['…site 8 in… · samples of site 8 in May', 'pH']
    """
    texts = [str(name) for name in names]
    labels = {text: text for text in texts}
    for group in _twins({text: text[:width] for text in texts}):
        shorts = shorten_apart(group, width)
        labels |= {text: f"{short} · {text}" for text, short in zip(group, shorts, strict=True)}
    return [labels[text] for text in texts]


def _twins(short: dict[str, str]) -> list[list[str]]:
    """The groups of names that have one short form."""
    groups = defaultdict(list)
    for text, label in short.items():
        groups[label].append(text)
    return [group for group in groups.values() if len(group) > 1]


def _parting(group: list[str], width: int) -> int:
    """Where to start names so that their first difference shows, at a word if possible."""
    shared = os.path.commonprefix(group)  # noqa: RUF071 (these are not paths)
    earliest = max(len(shared) - min(width // 2, max(width - 6, 0)), 1)
    return shared.find(" ", earliest - 1) + 1 or earliest


def _from(text: str, start: int, width: int) -> str:
    rest = text[start:]
    return "…" + (rest if len(rest) < width else rest[: width - 2].rstrip() + "…")


def term_lines(names: Iterable[Any], width: int) -> list[list[str]]:
    """Terms' names in lines of ``width``. A pair that is too long for one line takes two.

    >>> term_lines(["age × dose", "latitude × longitude"], 12)
    [['age × dose'], ['latitude', '× longitude']]
    """
    terms = [name.split(TIMES, 1) if len(name) > width else [name] for name in map(str, names)]
    short = iter(shorten_apart([part for parts in terms for part in parts], width))
    return [["× " * at + next(short) for at in range(len(parts))] for parts in terms]


def term_labels(names: Iterable[Any], width: int) -> list[str]:
    """`term_lines`, escaped for ticks."""
    return ["<br>".join(map(escape, lines)) for lines in term_lines(names, width)]


def two_lines(title: str, width: int) -> str:
    """An axis title, escaped, that takes a second line rather than run over its neighbours.

    >>> two_lines("Effect on the yearly cost of treatment", 20)
    'Effect on the yearly<br>cost of treatment'
    """
    first, *rest = textwrap.wrap(title, width) or [""]
    return escape(first) + f"<br>{escape(' '.join(rest), width)}" * bool(rest)

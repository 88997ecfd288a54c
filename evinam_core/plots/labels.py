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
    twins = defaultdict(list)
    for text, label in short.items():
        twins[label].append(text)
    for group in (group for group in twins.values() if len(group) > 1):
        shared = os.path.commonprefix(group)  # noqa: RUF071 (these are not paths)
        earliest = max(len(shared) - width // 2, 1)
        start = shared.find(" ", earliest - 1) + 1 or earliest
        for text in group:
            rest = text[start:]
            short[text] = "…" + (rest if len(rest) < width else rest[: width - 2].rstrip() + "…")
    return [short[text] for text in texts]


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

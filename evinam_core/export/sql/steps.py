"""A query as a chain of named steps, each of which adds columns to the one before."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from evinam_core.errors import InputError
from evinam_core.export.sql.syntax import Dialect, comment, line, quoted, wrapped


@dataclass
class Step:
    name: str
    purpose: str
    columns: dict[str, str] = field(default_factory=dict)
    """Each new column's expression, by its name."""

    def add(self, name: str, expression: str) -> str:
        self.columns[name] = expression
        return name


def render(source: str, steps: list[Step], results: list[tuple[str, str]], sql: Dialect) -> str:
    """``results`` are the query's columns, each a name and an expression."""
    steps = [step for step in steps if step.columns]
    # A step must not have the table's name, which it would hide.
    prefix = "step"
    while prefix in source.lower():
        prefix += "_"
    names = [f"{prefix}{at}_{step.name}" for at, step in enumerate(steps, start=1)]
    sources, blocks = [source, *names], []
    # Engines limit the number of columns, so a step passes on only those that are still needed.
    needed = _words(expression for _, expression in results)
    for at in reversed(range(len(steps))):
        step = steps[at]
        carried = [name for earlier in steps[:at] for name in earlier.columns if name in needed]
        _check_width(len(carried) + len(step.columns), sql)
        needed |= _words(step.columns.values())
        items = [wrapped(carried, 2)] if carried else []
        items += [f"{expression} AS {name}" for name, expression in step.columns.items()]
        blocks.append(
            f"{comment(step.purpose)}\n{names[at]} AS {sql.fence}(\n"
            f"  SELECT{line(2)}{f',{line(2)}'.join(items)}\n  FROM {sources[at]}\n)"
        )
    _check_width(len(results), sql)
    final = ",\n  ".join(
        f"{expression} AS {quoted(name)}"
        for name, (_, expression) in zip(_distinct(results, sql), results, strict=True)
    )
    return "WITH\n" + ",\n".join(reversed(blocks)) + f"\nSELECT\n  {final}\nFROM {names[-1]}\n"


def _words(expressions: Iterable[str]) -> set[str]:
    return {word for each in expressions for word in re.findall(r"\b[a-z]\w*", each)}


def _distinct(results: list[tuple[str, str]], sql: Dialect) -> list[str]:
    """Names that still differ where case is ignored and long ones are cut. The first come first."""
    names: dict[str, str] = {}
    for wanted, _ in results:
        count = 1
        while True:
            suffix = f" ({count})" if count > 1 else ""
            start = wanted.encode()[: sql.most_name_bytes - len(suffix)].decode(errors="ignore")
            if (start + suffix).lower() not in names:
                break
            count += 1
        names[(start + suffix).lower()] = start + suffix
    return list(names.values())


def _check_width(count: int, sql: Dialect) -> None:
    if count > sql.most_columns:
        raise InputError(
            f"The query needs {count:,} columns, and {sql.name} allows {sql.most_columns:,}. "
            "Keep fewer columns, or export for duckdb."
        )

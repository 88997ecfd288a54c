"""``evinam fit``."""

import csv
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import evinam_core
from dashboard.commands import options
from dashboard.commands.terminal import progress, remark, say, writing

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from evinam_core.data.roles import Roles, Task
    from evinam_core.data.split import Split

_TABLES = {".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".arff"}
_MOST_CONCERNS = 10


@click.command(
    short_help="Train a model on a table and save it.",
    epilog="\b\nExample:\n  evinam fit houses.csv --target price --ignore agent -o houses.evinam",
)
@click.argument("table", type=options.INPUT)
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@options.output("MODEL", "The model file to write, such as houses.evinam.")
@click.option(
    "--ignore",
    multiple=True,
    metavar="A,B",
    help="Columns not to use. Put a name that holds a comma in double quotation marks.",
)
@click.option(
    "--blank-isolated",
    multiple=True,
    metavar="A,B",
    help="Columns whose isolated values, such as an age of 9999, are treated as missing.",
)
@click.option(
    "--task",
    type=click.Choice(["regression", "classification"]),
    help="Predict a number or a class.  [default: whichever suits the target]",
)
@click.option(
    "--evidence",
    type=click.Choice(["counted", "learned"]),
    default="counted",
    show_default=True,
    help="Count the rows that support a prediction, or learn how sure to be, as in the paper.",
)
@click.option(
    "--tune",
    is_flag=True,
    help="With learned evidence, try 25 sets of settings and keep the best, as in the paper.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**31 - 1),
    default=0,
    metavar="N",
    help="The same seed gives the same held-out rows and model.",
)
@options.column_types
@options.reading
def fit(
    table: Path,
    target: str,
    output: Path,
    ignore: tuple[str, ...],
    blank_isolated: tuple[str, ...],
    task: "Task | None",
    evidence: str,
    tune: bool,
    seed: int,
    **reading: Any,
) -> None:
    """Train a model on TABLE (CSV, TSV, Excel, Parquet or ARFF) and save it.

    A fifth of the rows is held out to measure the model. The one that is saved is then trained on
    all rows. Identifiers, free text and constant columns are left out.
    """
    if output.suffix.lower() in _TABLES:
        raise click.UsageError(f"The output is a model, not a table: call it {output.stem}.evinam.")
    if tune and evidence != "learned":
        raise click.UsageError(
            "Counted evidence has nothing to tune. Leave out --tune, or add --evidence learned."
        )
    ignored = _names(ignore)
    with writing(output, table) as file:
        from evinam_core.data.split import hold_out
        from evinam_core.data.tables import ReadOptions, read_with_notes

        with progress("Reading"):
            read = read_with_notes(table, ReadOptions(ignore=ignored, **reading))
        remark([*read.notes, *read.set_aside])
        roles = _roles(read.table, target, task, ignored)
        rows = _blanked(read.table, _names(blank_isolated))
        split = hold_out(rows, roles, seed)
        _point_out(rows, roles, read.row_numbers)
        model = _train(rows, roles, split, tune, evidence=evidence, random_state=seed)

        from evinam_core import model_file, quality

        file.write(model_file.to_bytes(model))

    if ignored:
        say(f"Left out, as asked: {', '.join(map(repr, ignored))}.")
    if split.without_target:
        say(f"Rows left out, having no target: {split.without_target:,}.")
    if tune:
        say(quality.tuned_settings(model))
    say(quality.summary(model.held_out_, roles.target))
    for caveat in filter(None, quality.caveats(model.held_out_)):
        say(caveat)
    count = len(roles.features)
    say(
        f"Saved {output}: {roles.task} from {count:,} feature{'s' * (count != 1)}, "
        f"trained on all {len(split.train) + len(split.test):,} rows."
    )


def _names(given: tuple[str, ...]) -> tuple[str, ...]:
    rows = csv.reader(given, skipinitialspace=True)
    return tuple(name.strip() for row in rows for name in row if name)


def _blanked(table: "pd.DataFrame", names: tuple[str, ...]) -> "pd.DataFrame":
    from evinam_core.data.columns import match_columns
    from evinam_core.data.isolated import find_isolated

    for at in match_columns(names, list(table.columns), "There is no column {} to blank."):
        found = find_isolated(table.iloc[:, at])
        count = len(found.rows) if found else 0
        say(f"Isolated values in {table.columns[at]!r} treated as missing: {count:,}.")
        if found:
            table = found.as_missing(table)
    return table


def _point_out(table: "pd.DataFrame", roles: "Roles", row_numbers: "np.ndarray") -> None:
    from evinam_core.data.concerns import find_concerns

    found = find_concerns(table, roles)
    for lines, advice in (
        ([each.describe() for each in found.giveaways], "Leave it out with --ignore."),
        (
            [each.describe(row_numbers) for each in found.isolated],
            "Treat such values as missing with --blank-isolated.",
        ),
        ([each.describe() for each in found.alike], "Keep just one, and --ignore the others."),
    ):
        remark(f"{line} {advice}" for line in lines[:_MOST_CONCERNS])
        if len(lines) > _MOST_CONCERNS:
            remark([f"There are {len(lines) - _MOST_CONCERNS:,} more of that kind."])


def _roles(
    table: "pd.DataFrame", target: str, task: "Task | None", ignored: tuple[str, ...]
) -> "Roles":
    from evinam_core.data.columns import match_columns
    from evinam_core.data.roles import columns_to_leave_out, suggest_roles

    names = list(table.columns)
    try:
        target = names[match_columns([target], names, "There is no column {} to predict.")[0]]
    except evinam_core.InputError as error:
        listed = ", ".join(map(repr, names[:30])) + ", ..." * (len(names) > 30)
        which = "not ignored " * bool(ignored)
        raise evinam_core.InputError(f"{error} The columns {which}are {listed}.") from error
    left_out = columns_to_leave_out(table)
    for name, reason in left_out.items():
        if name != target:
            say(f"Left out {name!r}. {reason}")
    roles = suggest_roles(table, target, left_out=left_out)
    return replace(roles, task=task or roles.task)


def _train(
    table: "pd.DataFrame", roles: "Roles", split: "Split", tuned: bool, **settings: Any
) -> Any:
    """A model of all rows, with the held-out scores of its twin."""
    with progress("Tuning" if tuned else "Measuring") as move:
        from evinam_core.diagnostics.trial import fit_and_score

        regression = roles.task == "regression"
        estimator = evinam_core.EviNAMRegressor if regression else evinam_core.EviNAMClassifier
        model, _ = fit_and_score(
            estimator(**settings),
            table,
            roles,
            split,
            tuned=tuned,
            progress=lambda point: move(point.fraction),
        )
    X, y, scores = table[list(roles.features)], table[roles.target], model.held_out_
    with progress("Training on all rows") as move:
        model.fit(X, y, progress=lambda point: move(point.fraction))
    model.held_out_ = scores
    return model

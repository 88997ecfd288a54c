"""``evinam fit``."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from dashboard.cli import fit_threshold, fit_valid, options
from dashboard.cli.fit_columns import (
    choose_roles,
    corrected,
    names_in,
    point_out,
    with_noticed_groups,
)
from dashboard.cli.fit_effects import Effects, report_effects
from dashboard.cli.terminal import progress, remark, say, writing
from dashboard.workspace.warmup import importing
from evinam_core.errors import DeviceWarning

if TYPE_CHECKING:
    import pandas as pd

    from evinam_core.data.roles import Roles, Task, Weighting
    from evinam_core.diagnostics.advice import Advice
    from evinam_core.model.protocols import GlassBox

_TABLES = {".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".arff", ".jsonl", ".sav", ".dta"}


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
    "--groups",
    metavar="COLUMN",
    help="Rows that share its value, such as one patient's, are held out together.  "
    "[default: an id that repeats]",
)
@click.option("--no-groups", is_flag=True, help="Do not take an id that repeats for the groups.")
@click.option("--time", metavar="COLUMN", help="Hold out the latest rows by this column.")
@click.option("--weights", metavar="COLUMN", help="How much each row counts; 0 leaves it out.")
@click.option(
    "--weighting",
    type=click.Choice(["auto", "counts", "relative"]),
    default="auto",
    help="The weights count cases, or only their ratios matter.  "
    "[default: counts, if they are small whole numbers]",
)
@click.option(
    "--ids",
    metavar="COLUMN",
    help="Rows that differ in it are never taken for copies.  [default: any identifier]",
)
@click.option(
    "--interactions",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Add up to N pairs of features that act together.",
)
@click.option("--pair", multiple=True, metavar="A,B", help="Add this pair. May be repeated.")
@click.option("--rising", multiple=True, metavar="A,B", help="Features whose shape may only rise.")
@click.option("--falling", multiple=True, metavar="A,B", help="Features whose shape may only fall.")
@click.option(
    "--link",
    type=click.Choice(["auto", "identity", "log"]),
    default="auto",
    show_default=True,
    help="Effects add up (identity) or multiply as percentages (log). auto goes by the target.",
)
@click.option(
    "--exposure",
    metavar="COLUMN",
    help="A feature, such as years insured, to which the prediction is proportional.",
)
@fit_threshold.option
@fit_valid.option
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
@click.option(
    "--device",
    default="auto",
    metavar="auto|cpu|cuda",
    help="Where to train.  [default: a GPU for a large table, and the CPU if that fails]",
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
    groups: str | None,
    no_groups: bool,
    time: str | None,
    weights: str | None,
    weighting: "Weighting | Literal['auto']",
    ids: str | None,
    interactions: int,
    pair: tuple[str, ...],
    rising: tuple[str, ...],
    falling: tuple[str, ...],
    link: str,
    exposure: str | None,
    threshold: fit_threshold.Threshold | None,
    valid: tuple[str, ...],
    evidence: str,
    tune: bool,
    seed: int,
    device: str,
    **reading: Any,
) -> None:
    """Train a model on TABLE and save it.

    TABLE is CSV, TSV, Excel, Parquet, JSON Lines, SPSS, Stata or ARFF, and may be compressed.

    The model is measured by cross-validation, or on a fifth of a large table. The one that is saved
    is then trained on all rows. Identifiers, free text and constant columns are left out.
    """
    if output.suffix.lower() in _TABLES:
        raise click.UsageError(f"The output is a model, not a table: call it {output.stem}.evinam.")
    if tune and evidence != "learned":
        raise click.UsageError(
            "Counted evidence has nothing to tune. Leave out --tune, or add --evidence learned."
        )
    if no_groups and groups is not None:
        raise click.UsageError("Give --groups or --no-groups, not both.")
    if weighting != "auto" and weights is None:
        raise click.UsageError("--weighting says how to read the weights. Add --weights COLUMN.")
    effects = Effects(
        interactions,
        [names_in((each,)) for each in pair],
        names_in(rising),
        names_in(falling),
        link,
        exposure,
    )
    effects.check(evidence)
    ignored = names_in(ignore)
    with writing(output, table) as file:
        with importing():
            from evinam_core.data.split import classes_left_out, hold_out
            from evinam_core.data.tables import ReadOptions, read_with_notes
            from evinam_core.text.formatting import listed
            from evinam_core.text.units import Units

        with progress("Reading"):
            read = read_with_notes(table, ReadOptions(ignore=ignored, **reading))
        if read.options.sheet and reading["sheet"] is None and len(read.sheets) > 1:
            others = listed([repr(name) for name in read.sheets if name != read.options.sheet])
            remark([f"Read the sheet {read.options.sheet!r}, not {others}. Choose with --sheet."])
        remark([*read.notes, *read.set_aside])
        rows, corrections = corrected(read.table, target, names_in(blank_isolated))
        roles = choose_roles(
            rows, target, task, ignored, groups=groups, time=time, weights=weights, ids=ids
        )
        if groups is None and not no_groups:
            roles = with_noticed_groups(rows, roles)
        roles = replace(roles, weighting=weighting)
        settings = effects.settings(rows, roles, evidence)
        declared = fit_valid.declarations(valid, rows[list(roles.features)])
        split = hold_out(rows, roles, seed)
        if lacking := classes_left_out(rows, roles, split):
            remark([f"Only the latest rows have {listed(lacking)}, so the test counts them wrong."])
        if threshold is not None:
            settings["threshold"] = threshold.setting(rows[roles.target].iloc[split.rows], roles)
        point_out(rows, roles, read.row_numbers)
        model, advice = _train(
            rows,
            roles,
            seed,
            tune,
            evidence=evidence,
            weighting=weighting,
            random_state=seed,
            device=device,
            **settings,
        )

        from evinam_core.domain.screening import remember_reading
        from evinam_core.text import decisions, quality
        from evinam_core.text.rows import on_copies, on_weights

        remember_reading(model, roles, corrections, read.units)
        file.write(model.declaring(declared).to_bytes())

    if ignored:
        say(f"Left out, as asked: {', '.join(map(repr, ignored))}.")
    if split.without_target:
        say(f"Rows left out, having no target: {split.without_target:,}.")
    used = len(split.rows)
    if weightless := len(rows) - split.without_target - used:
        say(f"Rows left out, having a weight of 0: {weightless:,}.")
    if reading_of_weights := on_weights(model):
        say(reading_of_weights + " Change that with --weighting." * (weighting == "auto"))
    if copies := on_copies(model):
        has_remedy = model.weighting_ != "counts" and ids is None
        say(copies + " If they are separate, name a column of ids with --ids." * has_remedy)
    if tune:
        say(quality.tuned_settings(model))
    assert model.held_out_ is not None
    say(
        quality.summary(
            model.held_out_, roles.target, exposure=model.exposure_, units=Units(read.units)
        )
    )
    say(model.held_out_.how)
    for caveat in filter(None, quality.caveats(model.held_out_)):
        say(caveat)
    if threshold is not None:
        say(decisions.summary(model))
    report_effects(model, advice)
    if model.device_note_:
        say(model.device_note_)
    say(f"Trained on {quality.device_name(model.device_)}.")
    count = len(roles.features)
    say(
        f"Saved {output}: {roles.task} from {count:,} feature{'s' * (count != 1)}, "
        f"trained on all {used:,} rows."
    )


def _train(
    table: "pd.DataFrame", roles: "Roles", seed: int, tuned: bool, **settings: Any
) -> "tuple[GlassBox, Advice]":
    """A model of all rows, with advice, and the scores of fits that held some out."""
    with progress("Tuning" if tuned else "Training") as move:
        with importing():
            from evinam_core import EviNAMClassifier, EviNAMRegressor
            from evinam_core.diagnostics.advice import advise
            from evinam_core.diagnostics.trial import splits_for, validate_and_fit

        estimator = EviNAMRegressor if roles.task == "regression" else EviNAMClassifier
        model = estimator(**settings)
        warnings.simplefilter("ignore", DeviceWarning)  # The summary has its note.
        splits = splits_for(model, table, roles, seed, tuned)
        model, _ = validate_and_fit(
            model, table, roles, splits, tuned=tuned, progress=lambda point: move(point.fraction)
        )
    with progress("Looking for gains"):
        return model, advise(model, table, roles, splits[0].rows)

"""``evinam score``."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import evinam_core
from dashboard.commands import options
from dashboard.commands.terminal import check_suffix, progress, remark, say, writing

if TYPE_CHECKING:
    import pandas as pd


@click.command(
    short_help="Predict new rows, and flag those that are out of domain.",
    epilog="\b\nExample:\n  evinam score houses.evinam listings.csv -o scored.xlsx",
)
@click.argument("model_path", metavar="MODEL", type=options.INPUT)
@click.argument("table", type=options.INPUT)
@options.output("OUT", "The table to write: .csv, .xlsx or .parquet.")
@click.option(
    "--explain", is_flag=True, help="Add each feature's and pair's part of the prediction."
)
@options.false_alarm_rate
@options.column_types
@options.reading
def score(
    model_path: Path,
    table: Path,
    output: Path,
    explain: bool,
    false_alarm_rate: float,
    **reading: Any,
) -> None:
    """Predict each row of TABLE with MODEL, and flag the rows unlike its training data.

    The output has every row in order, with its columns as they were. After them come the
    prediction, its uncertainties, whether the row is flagged, and why.
    """
    check_suffix(output, ".csv", ".xlsx", ".parquet")
    suffix, flagged = output.suffix.lower(), 0
    with writing(output, model_path, table) as file:
        with progress("Reading"):
            import pandas as pd

            from evinam_core import export, export_excel, screening

            model = evinam_core.load(model_path)
            written, typed, notes = screening.read_for(model, table, **reading)
        remark(notes)
        if suffix == ".xlsx":
            export_excel.check_rows(len(written))

        def scored() -> Iterator["pd.DataFrame"]:
            nonlocal flagged
            width = written.shape[1] + len(getattr(model, "classes_", ()))
            width += explain * (len(model.columns_) + len(model.pairs_))
            with progress("Scoring") as move:
                for rows in export.row_chunks(len(written), width):
                    results = screening.score_rows(model, typed.iloc[rows], false_alarm_rate)
                    flagged += int(results["flagged"].sum())
                    if explain:
                        effects = screening.effects_of(model, typed.iloc[rows])
                        results = pd.concat([results, effects], axis=1)
                    yield screening.with_results(written.iloc[rows], results)
                    move(min(1, rows.stop / len(written)))

        if suffix == ".xlsx":
            # Whether a column holds numbers or codes can only be told from all of it.
            whole = pd.concat(scored())
            with progress("Writing") as move:
                export_excel.write_excel(whole, file, move)
        else:
            (export.write_csv if suffix == ".csv" else export.write_parquet)(scored(), file)

    say(screening.flags_found(flagged, len(written), false_alarm_rate))
    say(f"Saved {output}.")

"""``evinam score``."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from dashboard.cli import options
from dashboard.cli.saved_model import open_model
from dashboard.cli.terminal import check_suffix, progress, remark, say, writing

if TYPE_CHECKING:
    import pandas as pd

    from evinam_core.domain.screened import Screened


@click.command(
    short_help="Predict new rows, and flag those that are out of domain.",
    epilog="\b\nExamples:\n  evinam score houses.evinam listings.csv -o scored.csv\n"
    "  evinam score houses.evinam listings.csv --least-trustworthy 50 -o check.xlsx",
)
@click.argument("model_path", metavar="MODEL", type=options.INPUT)
@click.argument("table", type=options.INPUT)
@options.output("OUT", "The table to write: .csv, .xlsx or .parquet.")
@click.option(
    "--least-trustworthy",
    type=click.IntRange(min=1),
    metavar="N",
    help="Write only the N rows least like the training rows, by rank, each with its reason.",
)
@click.option(
    "--explain", is_flag=True, help="Add each feature's and pair's part of the prediction."
)
@options.false_alarm_rate
@options.expect_new
@options.column_types
@options.reading
def score(
    model_path: Path,
    table: Path,
    output: Path,
    least_trustworthy: int | None,
    explain: bool,
    false_alarm_rate: float,
    expect_new: tuple[str, ...],
    **reading: Any,
) -> None:
    """Predict each row of TABLE with MODEL, and flag the rows unlike its training data.

    The output has every row in order, with its columns as they were. After them come the
    prediction, its interval and uncertainties, whether the row is flagged, and why. A threshold
    that was saved with the model decides between two classes.
    """
    check_suffix(output, ".csv", ".xlsx", ".parquet")
    suffix = output.suffix.lower()
    with writing(output, model_path, table) as file:
        with progress("Reading"):
            model = open_model(model_path, expect_new)

            import pandas as pd

            from evinam_core.data.write import excel
            from evinam_core.data.write.chunks import row_chunks
            from evinam_core.domain import flags, screening
            from evinam_core.domain.screened import VERDICT, Screened
            from evinam_core.model.protocols import is_classifier
            from evinam_core.text.decisions import rule

            written, typed, notes = screening.read_for(model, table, **reading)
        remark(notes)
        count = min(least_trustworthy or len(written), len(written))
        if suffix == ".xlsx":
            excel.check_rows(count)
        values = screening.features_of(model, typed).reset_index(drop=True)

        def explained(results: pd.DataFrame) -> pd.DataFrame:
            if not explain:
                return results
            return results.join(screening.effects_of(model, values.iloc[results.index]))

        def every_row(verdicts: list[pd.DataFrame]) -> Iterator[pd.DataFrame]:
            width = written.shape[1] + (len(model.classes_) if is_classifier(model) else 0)
            width += explain * (len(model.terms_) + len(model.pairs_))
            with progress("Scoring") as move:
                for rows in row_chunks(len(written), width):
                    results = screening.score_rows(model, values.iloc[rows], false_alarm_rate)
                    verdicts.append(results[VERDICT])
                    cells = written.iloc[rows]
                    yield screening.with_results(cells, explained(results).set_axis(cells.index))
                    move(min(1, rows.stop / len(written)))

        if least_trustworthy:
            with progress("Scoring") as move:
                screened = Screened.of(model, values, move)
            results = explained(screened.least_trustworthy(count, false_alarm_rate))
            _write(iter([flags.hand_over(written, results)]), file, suffix)
        else:
            # Each chunk is written as it is scored, so only the verdicts stay in memory.
            verdicts: list[pd.DataFrame] = []
            _write(every_row(verdicts), file, suffix)
            screened = Screened(model, values, pd.concat(verdicts))

    if decided := rule(model):
        say(decided)
    _sum_up(screened, false_alarm_rate)
    say(f"Saved {output}" + f": the {count:,} least trustworthy" * bool(least_trustworthy) + ".")


def _write(parts: Iterator["pd.DataFrame"], file: BinaryIO, suffix: str) -> None:
    import pandas as pd

    from evinam_core.data.write import excel, export

    if suffix == ".xlsx":
        # Whether a column holds numbers or codes can only be told from all of it.
        whole = pd.concat(parts)
        with progress("Writing") as move:
            excel.write_excel(whole, file, move)
    else:
        (export.write_csv if suffix == ".csv" else export.write_parquet)(parts, file)


def _sum_up(screened: "Screened", false_alarm_rate: float) -> None:
    from evinam_core.domain.flags import flags_by_feature

    say(screened.summary(false_alarm_rate))
    if len(blamed := screened.blamed(false_alarm_rate)):
        say(flags_by_feature(blamed))
    for name in screened.flooding:
        say(
            f"{name!r} buries the other flags. If its new values are expected, add "
            f"--expect-new {shlex.quote(str(name))}."
        )

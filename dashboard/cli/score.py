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

_VERDICT = ["score", "p_value", "feature"]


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
    prediction, its uncertainties, whether the row is flagged, and why.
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
            from evinam_core.domain.ranking import Ranking

            written, typed, notes = screening.read_for(model, table, **reading)
        remark(notes)
        count = min(least_trustworthy or len(written), len(written))
        if suffix == ".xlsx":
            excel.check_rows(count)
        verdicts: list[pd.DataFrame] = []

        def results_of(rows: pd.DataFrame) -> pd.DataFrame:
            results = screening.score_rows(model, rows, false_alarm_rate)
            return results.join(screening.effects_of(model, rows)) if explain else results

        def chunks() -> Iterator[slice]:
            width = written.shape[1] + len(getattr(model, "classes_", ()))
            width += explain * (len(model.columns_) + len(model.pairs_))
            with progress("Scoring") as move:
                for rows in row_chunks(len(written), width):
                    yield rows
                    move(min(1, rows.stop / len(written)))

        def every_row() -> Iterator[pd.DataFrame]:
            for rows in chunks():
                results = results_of(typed.iloc[rows])
                verdicts.append(results[_VERDICT])
                yield screening.with_results(written.iloc[rows], results)

        def least() -> Iterator[pd.DataFrame]:
            X = typed[[column.name for column in model.columns_]].reset_index(drop=True)
            # The lowest rate spares the sentences of rows that will not be written.
            verdicts.extend(model.check_domain(X.iloc[rows], 1e-9)[_VERDICT] for rows in chunks())
            order = Ranking.of(pd.concat(verdicts)).order[:count]
            yield flags.hand_over(written, results_of(X.iloc[order]))

        _write(least() if least_trustworthy else every_row(), file, suffix)

    _sum_up(pd.concat(verdicts), typed, false_alarm_rate)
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


def _sum_up(verdicts: "pd.DataFrame", rows: "pd.DataFrame", false_alarm_rate: float) -> None:
    from evinam_core.domain import flags, screening

    blamed = verdicts["feature"][verdicts["p_value"] <= false_alarm_rate]
    say(screening.flags_found(len(blamed), len(verdicts), false_alarm_rate))
    if len(blamed):
        say(flags.flags_by_feature(blamed))
    for name in flags.flooding(verdicts, rows):
        say(
            f"{name!r} buries the other flags. If its new values are expected, add "
            f"--expect-new {shlex.quote(str(name))}."
        )

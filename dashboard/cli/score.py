"""``evinam score``."""

import shlex
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from dashboard.cli import options
from dashboard.cli.saved_model import expected_features, open_model
from dashboard.cli.terminal import check_suffix, progress, remark, say, writing

if TYPE_CHECKING:
    import pandas as pd

    from evinam_core.diagnostics.batch_text import BatchText
    from evinam_core.domain.screened import Screened

_BAD_VERDICT = 3
_FAILING = {"worse": ("worse",), "shifted": ("worse", "shifted")}


@click.command(
    short_help="Predict new rows, and flag those that are out of domain.",
    epilog="\b\nExamples:\n  evinam score houses.evinam listings.csv -o scored.csv\n"
    "  evinam score houses.evinam listings.csv --least-trustworthy 50 -o check.xlsx\n"
    "  evinam score houses.evinam sold.csv -o scored.csv --verdict v.json --fail-on worse",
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
@click.option(
    "--verdict",
    "verdict_path",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE.json",
    help="Also write the verdict on the table as JSON.",
)
@click.option(
    "--fail-on",
    type=click.Choice(list(_FAILING)),
    help=f"Exit with status {_BAD_VERDICT} if the model has got worse; with 'shifted', also if the "
    "rows have shifted. The outputs are written all the same.",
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
    verdict_path: Path | None,
    fail_on: str | None,
    false_alarm_rate: float,
    expect_new: tuple[str, ...],
    **reading: Any,
) -> None:
    """Predict each row of TABLE with MODEL, and flag the rows unlike its training data.

    The output has every row in order, with its columns as they were. After them come the
    prediction, its interval and uncertainties, whether the row is flagged, and why. A threshold
    that was saved with the model decides between two classes.

    A verdict on the table is printed first: whether the model has got worse, if TABLE has the true
    values, and which columns have shifted.
    """
    check_suffix(output, ".csv", ".xlsx", ".parquet")
    suffix = output.suffix.lower()
    with ExitStack() as outputs:
        file, verdict_file = outputs.enter_context(writing(output, model_path, table)), None
        if verdict_path is not None:
            check_suffix(verdict_path, ".json")
            verdict_file = outputs.enter_context(writing(verdict_path, model_path, table))
        with progress("Reading"):
            model = open_model(model_path, expect_new)

            import pandas as pd

            from evinam_core.data.examples import groups_in
            from evinam_core.data.write import excel
            from evinam_core.data.write.chunks import row_chunks
            from evinam_core.diagnostics.batch import judge_screened
            from evinam_core.diagnostics.batch_text import BatchText
            from evinam_core.domain import flags, screening
            from evinam_core.domain.screened import VERDICT, Screened
            from evinam_core.model.protocols import is_classifier
            from evinam_core.text.decisions import rule
            from evinam_core.text.units import Units

            written, typed, notes = screening.read_for(model, table, **reading)
        remark(notes)
        count = min(least_trustworthy or len(written), len(written))
        if suffix == ".xlsx":
            excel.check_rows(count)
        values = screening.features_of(model, typed).reset_index(drop=True)
        groups = groups_in(written, model.groups_name_)

        def explained(results: pd.DataFrame) -> pd.DataFrame:
            if not explain:
                return results
            return results.join(screening.effects_of(model, values.iloc[results.index]))

        def every_row(verdicts: list[pd.DataFrame]) -> Iterator[pd.DataFrame]:
            width = written.shape[1] + (len(model.classes_) if is_classifier(model) else 0)
            width += explain * (len(model.terms_) + len(model.pairs_))
            with progress("Scoring") as move:
                for rows in row_chunks(len(written), width):
                    cells = written.iloc[rows]
                    results = screening.score_rows(
                        model, values.iloc[rows], false_alarm_rate, cells
                    )
                    verdicts.append(results[VERDICT])
                    yield screening.with_results(cells, explained(results).set_axis(cells.index))
                    move(min(1, rows.stop / len(written)))

        if least_trustworthy:
            with progress("Scoring") as move:
                screened = Screened.of(model, values, move, groups)
            results = explained(screened.least_trustworthy(count, false_alarm_rate, written))
            _write(iter([flags.hand_over(written, results)]), file, suffix)
        else:
            # Each chunk is written as it is scored, so only the verdicts stay in memory.
            verdicts: list[pd.DataFrame] = []
            _write(every_row(verdicts), file, suffix)
            screened = Screened(model, values, pd.concat(verdicts), groups)
        with progress("Judging"):
            verdict = judge_screened(screened, typed.get(model.target_name_), false_alarm_rate)
        verdict = verdict.expecting(expected_features(model, expect_new))
        if verdict_file is not None:
            verdict_file.write(f"{verdict.as_json()}\n".encode())

    _tell(BatchText(verdict, model.target_name_, Units(model.units_)))
    if decided := rule(model):
        say(decided)
    _sum_up(screened, false_alarm_rate)
    say(f"Saved {output}" + f": the {count:,} least trustworthy" * bool(least_trustworthy) + ".")
    if verdict_path is not None:
        say(f"Saved {verdict_path}.")
    if fail_on is not None and verdict.status in _FAILING[fail_on]:
        click.get_current_context().exit(_BAD_VERDICT)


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


def _tell(words: "BatchText") -> None:
    say(" ".join([words.headline, *words.grounds]))
    if not words.verdict.measures:
        say(" ".join(words.cautions))
    if words.verdict.shifted:
        say(words.average)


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

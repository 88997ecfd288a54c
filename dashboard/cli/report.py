"""``evinam report``."""

from pathlib import Path
from typing import Any

import click

from dashboard.cli import options
from dashboard.cli.saved_model import expected_features, open_model
from dashboard.cli.terminal import check_suffix, progress, remark, say, writing


@click.command(
    short_help="Describe a model in one HTML file.",
    epilog="\b\nExample:\n  evinam report houses.evinam listings.csv -o houses.html",
)
@click.argument("model_path", metavar="MODEL", type=options.INPUT)
@click.argument("table", type=options.INPUT, required=False)
@options.output("OUT.html", "The report to write.")
@options.false_alarm_rate
@options.expect_new
@options.column_types
@options.reading
def report(
    model_path: Path,
    table: Path | None,
    output: Path,
    false_alarm_rate: float,
    expect_new: tuple[str, ...],
    **reading: Any,
) -> None:
    """Describe MODEL in one HTML file that works offline: its quality and all its shapes.

    Given a TABLE, the report opens with a verdict on it, and lists the rows that are unlike the
    training data and the columns that have shifted.
    """
    check_suffix(output, ".html", ".htm")
    with writing(output, model_path, table) as file:
        with progress("Reading"):
            model = open_model(model_path, expect_new)

            from evinam_core.domain import screening
            from evinam_core.plots.report import report as draw

            rows = screening.read_for(model, table, **reading) if table else None
        remark(rows.notes if rows else ())
        if rows and expect_new:
            told = f"New values of {', '.join(expect_new)} are expected, and raise no flag."
            rows = rows._replace(notes=(*rows.notes, told))
        with progress("Drawing") as move:
            page = draw(
                model,
                rows,
                table_name=table.name if table else "",
                false_alarm_rate=false_alarm_rate,
                expect_new=expected_features(model, expect_new),
                progress=move,
            )
        file.write(page.encode(errors="replace"))
    say(f"Saved {output}.")

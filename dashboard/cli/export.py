"""``evinam export``."""

from pathlib import Path

import click
from click.core import ParameterSource

from dashboard.cli import options
from dashboard.cli.saved_model import open_model
from dashboard.cli.terminal import check_suffix, progress, say, writing


@click.command(
    short_help="Write a model as a SQL query or an Excel workbook.",
    epilog="\b\nExamples:\n"
    "  evinam export houses.evinam -o houses.sql --dialect postgresql --table listings\n"
    "  evinam export houses.evinam -o houses.xlsx",
)
@click.argument("model_path", metavar="MODEL", type=options.INPUT)
@options.output("OUT.sql|OUT.xlsx", "The file to write.")
@click.option(
    "--dialect",
    type=click.Choice(["sqlite", "postgresql", "duckdb"], case_sensitive=False),
    default="sqlite",
    show_default=True,
    help="The database that is to run the query.",
)
@click.option(
    "--table", default="rows", show_default=True, metavar="NAME", help="The table that it reads."
)
@click.option("--schema", metavar="NAME", help="The schema that the table is in.")
@click.option(
    "--keep",
    multiple=True,
    metavar="COLUMN",
    help="Repeat this column in the result, such as an id, in place of the features. "
    "May be repeated.",
)
@click.pass_context
def export(
    context: click.Context,
    model_path: Path,
    output: Path,
    dialect: str,
    table: str,
    schema: str | None,
    keep: tuple[str, ...],
) -> None:
    """Write MODEL as one SQL query, or as a workbook with a calculator.

    Both give the model's predictions and their parts without EviNAM. Neither has intervals.
    """
    check_suffix(output, ".sql", ".xlsx")
    is_query = output.suffix.lower() == ".sql"
    for name in () if is_query else ("dialect", "table", "schema", "keep"):
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name} is only for a query, whose name ends in .sql.")
    with writing(output, model_path) as file, progress("Exporting"):
        model = open_model(model_path, ())
        if is_query:
            file.write(model.to_sql(table, dialect, schema=schema, keep=keep or None).encode())
        else:
            model.to_excel(file)
    say(f"Saved {output}." + f" It is for {dialect}, and reads the table {table!r}." * is_query)

"""The ``evinam`` command. Anything slow to import is imported by the command that needs it."""

import click


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="Port to listen on.  [default: the first free one from 8501]",
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="H",
    help="Address to listen on. 0.0.0.0 lets other computers connect.",
)
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.version_option(package_name="evinam")
@click.pass_context
def main(context: click.Context, port: int | None, host: str, no_browser: bool) -> None:
    """Start the EviNAM dashboard: see what drives a prediction, and how sure it is."""
    if context.invoked_subcommand is not None:
        return
    from dashboard.server import serve

    try:
        serve(host, port, open_browser=not no_browser)
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {host}: {error.strerror}.") from error

"""The ``evinam`` command. Anything slow to import is imported by the command that needs it."""

from typing import Any

import click

from dashboard.cli import fit, report, score
from dashboard.cli.terminal import one_line_errors


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with one_line_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with one_line_errors():
            return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Commands,
    commands=[fit.fit, score.score, report.report],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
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
    """See what drives a prediction, and how sure it is.

    Without a command, this starts the EviNAM dashboard.
    """
    if context.invoked_subcommand is not None:
        return
    from dashboard.server.launch import serve

    try:
        serve(host, port, open_browser=not no_browser)
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {host}: {error.strerror}.") from error

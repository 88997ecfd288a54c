"""The ``evinam`` command. Anything slow to import is imported by the command that needs it."""

from typing import Any

import click

from dashboard.cli import export, fit, report, score
from dashboard.cli.terminal import one_line_errors
from dashboard.workspace.allowance import Allowance
from dashboard.workspace.warmup import importing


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
    commands=[fit.fit, score.score, report.report, export.export],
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
@click.option(
    "--memory-only", is_flag=True, help="Keep no projects on disk, for a class or sensitive data."
)
@click.option(
    "--visitor-days",
    type=click.IntRange(1, 365),
    default=Allowance.days,
    show_default=True,
    metavar="N",
    help="On a shared server, delete a visitor's projects this long after their last visit.",
)
@click.option(
    "--visitor-mb",
    type=click.IntRange(1),
    default=Allowance.quota_mb,
    show_default=True,
    metavar="N",
    help="On a shared server, the disk space for each visitor.",
)
@click.option(
    "--total-mb",
    type=click.IntRange(0),
    default=Allowance.total_mb,
    show_default=True,
    metavar="N",
    help="On a shared server, the disk space for all visitors together.",
)
@click.version_option(package_name="evinam")
@click.pass_context
def main(
    context: click.Context,
    port: int | None,
    host: str,
    no_browser: bool,
    memory_only: bool,
    visitor_days: int,
    visitor_mb: int,
    total_mb: int,
) -> None:
    """See what drives a prediction, and how sure it is.

    Without a command, this starts the EviNAM dashboard.
    """
    if context.invoked_subcommand is not None:
        return
    with importing():
        from dashboard.server.launch import serve

    allowance = None if memory_only else Allowance(visitor_days, visitor_mb, total_mb)
    try:
        serve(host, port, open_browser=not no_browser, allowance=allowance)
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {host}: {error.strerror}.") from error

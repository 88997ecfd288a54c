"""What the commands share: errors, imports, progress, remarks and the output file."""

import gc
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import click

from evinam_core.data.write.atomic import atomic_write
from evinam_core.errors import EviNAMError, InputError

# Phrases in the table reader's errors, and the command-line options that do what they advise.
_HINTS = {
    "Choose the decimal mark": "--decimal",
    "Choose the order of dates": "--day-first or --month-first",
    "Choose its encoding": "--encoding",
    "or set its type": "--type COLUMN=KIND",
    "Check the separator and the header row": "--separator, --header-row",
}
_STEPS = 1000


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Turn what the user can put right into one line: status 2 for arguments, otherwise 1."""
    try:
        yield
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "evinam"
        message = f"{error.format_message()} See '{command} --help'."
        raise click.UsageError(plain(message)) from error
    except EviNAMError as error:
        hints = [f" ({option})" for advice, option in _HINTS.items() if advice in str(error)]
        raise click.ClickException(plain(str(error) + "".join(hints))) from error
    except MemoryError as error:
        raise click.ClickException("There is not enough memory for this table.") from error


@contextmanager
def importing() -> Iterator[None]:
    """Import large libraries without the garbage collector, and keep it off them afterwards.

    Their objects last until exit, and searching them again and again is a third of a short run.
    """
    before = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > before:
            gc.freeze()
        gc.enable()


def plain(text: str) -> str:
    """One line, in which a name from a file cannot steer the terminal."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)


def say(text: str) -> None:
    """Print a line of the result."""
    click.echo(plain(text))


def remark(notes: Iterable[object]) -> None:
    """Print notes on how a table was read."""
    for note in notes:
        click.echo(plain(f"Note: {note}"), err=True)


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal's standard error, and the function that moves it to a fraction."""
    with click.progressbar(
        length=_STEPS, label=f"{label:<20}", file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:

        def move(fraction: float) -> None:
            bar.update(max(0, round(fraction * _STEPS) - bar.pos))

        yield move
        move(1)


@contextmanager
def writing(output: Path, *inputs: Path | None) -> Iterator[BinaryIO]:
    """Claim the output before any slow work. It appears only if the block ends well."""
    for source in inputs:
        if source is not None and _same(output, source):
            raise InputError(f"The output would overwrite the input {source}. Choose another name.")
    # A kill signal becomes an exception, so that clean-up removes the unfinished file.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with atomic_write(output) as file:
            yield file
    finally:
        signal.signal(signal.SIGTERM, before)


def check_suffix(output: Path, *suffixes: str) -> None:
    """Refuse an output whose name promises another format."""
    if output.suffix.lower() not in suffixes:
        raise click.UsageError(f"The output's name must end in {' or '.join(suffixes)}.")


def _same(output: Path, source: Path) -> bool:
    try:
        return output.samefile(source)
    except OSError:
        return False

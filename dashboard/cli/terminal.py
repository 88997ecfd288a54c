"""What the commands share: errors, imports, progress, remarks and the output file."""

import os
import re
import signal
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NoReturn, TextIO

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
_POWER = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_IN_ASCII = {"−": "-", "–": "-", "×": "x", "÷": "/", "±": "+/-", "≤": "<=", "≥": ">=", "→": "->"}
# A request to end, a closed terminal, and Windows' Ctrl+Break. Each system has two of them.
_ENDINGS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]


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
    except BrokenPipeError:
        raise  # click ends quietly, as is usual after "| head".
    except OSError as error:
        try:
            sys.stdout.flush()
        except OSError:
            _discard(sys.stdout)
        place = f" ({error.filename})" if error.filename else ""
        raise click.ClickException(plain(f"{error.strerror or error}{place}.")) from error
    except MemoryError as error:
        raise click.ClickException("There is not enough memory for this table.") from error


def plain(text: str) -> str:
    """One line that the output's encoding can hold, and that cannot steer the terminal."""
    line = "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)
    return spelled(line, getattr(sys.stdout, "encoding", None) or "utf-8")


def spelled(text: str, encoding: str) -> str:
    r"""The text, with other spellings for the characters that an encoding lacks.

    >>> print(spelled("Größe: −2×10⁻¹² Δ in m², 日", "cp1252"))
    Größe: -2×10^-12 Delta in m², \u65e5
    """

    def held(part: str) -> bool:
        return part.encode(encoding, "ignore").decode(encoding) == part

    def power(match: re.Match[str]) -> str:
        return match[0] if held(match[0]) else "^" + unicodedata.normalize("NFKC", match[0])

    def respelled(character: str) -> str:
        if greek := re.fullmatch(r"GREEK (\w+) LETTER (\w+)", unicodedata.name(character, "")):
            return greek[2].title() if greek[1] == "CAPITAL" else greek[2].lower()
        return _IN_ASCII.get(character) or character.encode("unicode_escape").decode()

    return "".join(c if held(c) else respelled(c) for c in _POWER.sub(power, text))


def say(text: str) -> None:
    """Print a line of the result."""
    try:
        click.echo(plain(text))
    except OSError as error:
        _discard(sys.stdout)
        # A reader that has left, as after "| head", is no reason to give up the output file.
        if not isinstance(error, BrokenPipeError):
            cause = (error.strerror or str(error)).lower()
            raise click.ClickException(f"Cannot write to standard output: {cause}.") from error


def remark(notes: Iterable[object]) -> None:
    """Print notes on how a table was read."""
    for note in notes:
        try:
            click.echo(plain(f"Note: {note}"), err=True)
        except OSError:
            _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Send a failed stream nowhere, or Python would try it again at exit and complain."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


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
    with _signals_as_exits(), atomic_write(output) as file:
        yield file


@contextmanager
def _signals_as_exits() -> Iterator[None]:
    """Turn a signal to end into an exception, so that unfinished files are removed."""
    # Under nohup, SIGHUP is ignored and must stay so.
    caught = [each for each in _ENDINGS if signal.getsignal(each) == signal.SIG_DFL]

    def end(number: int, _frame: object) -> NoReturn:
        # A closing terminal signals twice, and the second must not interrupt the clean-up.
        for each in caught:
            signal.signal(each, signal.SIG_IGN)
        sys.exit(128 + number)

    for each in caught:
        signal.signal(each, end)
    try:
        yield
    finally:
        for each in caught:
            signal.signal(each, signal.SIG_DFL)


def check_suffix(output: Path, *suffixes: str) -> None:
    """Refuse an output whose name promises another format."""
    if output.suffix.lower() not in suffixes:
        raise click.UsageError(f"The output's name must end in {' or '.join(suffixes)}.")


def _same(output: Path, source: Path) -> bool:
    try:
        return output.samefile(source)
    except OSError:
        return False

"""What the user is told when a project cannot be read or stored."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from evinam_core.errors import InputError

_FULL = "the disk is full"
_BUSY = "another program is using its files"


class ProjectError(InputError):
    """Its message is about a whole project, and needs no further explanation."""


class QuotaError(Exception):
    """A write would take a visitor's projects past their limit."""


def require(holds: Any, fault: str) -> None:
    """Refuse the project as damaged unless this holds."""
    if not holds:
        raise _damaged(fault)


def check_version(version: Any, newest: int) -> None:
    require(type(version) is int and version >= 1, "it states no version")
    if version > newest:
        raise ProjectError(
            f"The project comes from a newer EviNAM: its format is version {version}, and this "
            f"one reads up to version {newest}. Update EviNAM to open it."
        )


def check_size(size: float, limit: float) -> None:
    if size > limit:
        raise ProjectError(f"The project is larger than the limit of {limit / 1e6:,.0f} MB.")


@contextmanager
def as_damage(fault: str) -> Iterator[None]:
    """Blame the project for any error that is not the computer's."""
    try:
        yield
    except ProjectError:
        raise
    except Exception as error:
        if cause := _outside_cause(error):
            raise ProjectError(f"The project cannot be opened now: {cause}.") from error
        raise _damaged(fault) from error


def why_not_stored(error: Exception) -> str:
    """The end of a sentence that says what could not be done."""
    if cause := _outside_cause(error):
        return cause
    if isinstance(error, ProjectError | sqlite3.Error):
        return "its copy on disk is damaged, or comes from a newer EviNAM"
    return "it holds something that EviNAM cannot write"


def _outside_cause(error: Exception) -> str | None:
    if isinstance(error, QuotaError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    if isinstance(error, sqlite3.Error):
        return {
            sqlite3.SQLITE_FULL: _FULL,
            sqlite3.SQLITE_IOERR: "the disk is full or faulty",
            sqlite3.SQLITE_BUSY: _BUSY,
            sqlite3.SQLITE_READONLY: "its folder is read-only",
        }.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)  # The low byte is the primary code.
    if isinstance(error, OSError) and error.strerror:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return _FULL
        return f"the system says “{error.strerror.lower()}”"
    return None


def _damaged(fault: str) -> ProjectError:
    return ProjectError(f"The project is damaged: {fault}. Your other projects are not affected.")

"""Whose work is whose, and how long the work of someone who has left is kept."""

import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from dashboard.workspace.memory import held_bytes

COOKIE = "evinam_visitor"


def id_in(cookies: Mapping[str, str]) -> str | None:
    """The visitor's id among a request's cookies, if it has the form of one of ours."""
    value = cookies.get(COOKIE)
    return value if isinstance(value, str) and re.fullmatch("[0-9a-f]{32}", value) else None


@dataclass(frozen=True)
class Limits:
    """What is kept for visitors with no tab open. A refresh fits well within the grace."""

    idle_seconds: float = 12 * 3600
    count: int = 50
    total_bytes: int = 4 * 1024**3
    grace_seconds: float = 120


class Work(Protocol):
    @property
    def title(self) -> str | None: ...

    def close(self) -> bool: ...


W = TypeVar("W", bound=Work)


@dataclass
class _Entry(Generic[W]):
    work: W
    last_seen: float = 0.0
    open_tabs: int = 0
    size: int | None = None


class Visitors(Generic[W]):
    """Each visitor's work, by secret id. Nobody with a tab open loses anything."""

    def __init__(
        self,
        new_work: Callable[[], W],
        limits: Limits | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._new_work = new_work
        self._limits = limits or Limits()
        self._clock = clock
        self._lock = threading.RLock()
        self._entries: dict[str, _Entry[W]] = {}
        self._cleared: deque[str] = deque(maxlen=10_000)

    def visit(self, visitor: str) -> W:
        return self._touch(visitor).work

    @contextmanager
    def present(self, visitor: str) -> Iterator[None]:
        """Count an open tab for as long as this lasts."""
        self._touch(visitor, tabs=1)
        try:
            yield
        finally:
            self._touch(visitor, tabs=-1)

    def was_cleared(self, visitor: str) -> bool:
        """True once for a visitor whose work was cleared, so that they can be told."""
        with self._lock:
            if cleared := visitor in self._cleared:
                self._cleared.remove(visitor)
            return cleared

    def sweep(self) -> None:
        """Clear departed visitors' work until it is within the limits, longest gone first."""
        limits, now = self._limits, self._clock()
        with self._lock:
            departed = [
                (entry.last_seen, visitor, entry)
                for visitor, entry in self._entries.items()
                if not entry.open_tabs and now - entry.last_seen > limits.grace_seconds
            ]
        count = total = 0
        for last_seen, visitor, entry in sorted(departed, reverse=True):
            # Measuring a large table is slow, so it happens once, and outside the lock.
            size = entry.size = entry.size or held_bytes(entry.work)
            if (
                entry.work.title is not None
                and now - last_seen <= limits.idle_seconds
                and count < limits.count
                and total + size <= limits.total_bytes
            ):
                count, total = count + 1, total + size
            else:
                self._clear(visitor, last_seen)

    def _clear(self, visitor: str, last_seen: float) -> None:
        with self._lock:
            entry = self._entries[visitor]
            if entry.last_seen != last_seen:  # They came back during the sweep.
                return
            del self._entries[visitor]
            if entry.work.title is not None:
                self._cleared.append(visitor)
        entry.work.close()

    def _touch(self, visitor: str, tabs: int = 0) -> _Entry[W]:
        with self._lock:
            if visitor not in self._entries:
                self._entries[visitor] = _Entry(self._new_work())
            entry = self._entries[visitor]
            entry.last_seen, entry.size = self._clock(), None
            entry.open_tabs += tabs
            return entry

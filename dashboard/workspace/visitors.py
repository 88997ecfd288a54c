"""Each visitor's work in memory, and how long it stays there once they have left."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from dashboard.workspace.memory import held_bytes


@dataclass(frozen=True)
class Limits:
    """What stays in memory for visitors with no tab open. A refresh fits well within the grace."""

    idle_seconds: float = 12 * 3600
    count: int = 50
    total_bytes: int = 4 * 1024**3
    grace_seconds: float = 120


class Work(Protocol):
    @property
    def title(self) -> str | None: ...

    def close(self) -> bool:
        """Store what can be stored, free the memory, and say whether any work was lost."""


W = TypeVar("W", bound=Work)


@dataclass
class _Entry(Generic[W]):
    work: W | None = None
    last_seen: float = 0.0
    open_tabs: int = 0
    size: int | None = None
    # Held while the work is opened or closed, which is slow and must delay nobody else.
    lock: threading.Lock = field(default_factory=threading.Lock)


class Visitors(Generic[W]):
    """Each visitor's work, by their name. Nobody with a tab open loses anything."""

    def __init__(
        self,
        new_work: Callable[[str], W],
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
        entry = self._touch(visitor)
        with entry.lock:
            if entry.work is None:
                entry.work = self._new_work(visitor)
            return entry.work

    @contextmanager
    def present(self, visitor: str) -> Iterator[None]:
        """Count an open tab for as long as this lasts."""
        self._touch(visitor, tabs=1)
        try:
            yield
        finally:
            self._touch(visitor, tabs=-1)

    def absences(self) -> dict[str, float]:
        """For each visitor in memory, the seconds since they last had a tab open."""
        with self._lock:
            now = self._clock()
            return {
                visitor: 0 if entry.open_tabs else now - entry.last_seen
                for visitor, entry in self._entries.items()
            }

    def was_cleared(self, visitor: str) -> bool:
        """True once for a visitor who lost work that was not stored, so that they can be told."""
        with self._lock:
            if cleared := visitor in self._cleared:
                self._cleared.remove(visitor)
            return cleared

    def sweep(self) -> None:
        """Free departed visitors' memory until it is within the limits, longest gone first."""
        limits, now = self._limits, self._clock()
        with self._lock:
            departed = [
                (entry.last_seen, visitor, entry)
                for visitor, entry in self._entries.items()
                if not entry.open_tabs and now - entry.last_seen > limits.grace_seconds
            ]
        count = total = 0
        for last_seen, visitor, entry in sorted(departed, reverse=True):
            work = entry.work
            # Measuring a large table is slow, so it happens once, and outside the lock.
            size = entry.size = entry.size or held_bytes(work)
            if (
                work is not None
                and work.title is not None
                and now - last_seen <= limits.idle_seconds
                and count < limits.count
                and total + size <= limits.total_bytes
            ):
                count, total = count + 1, total + size
            else:
                self._forget(visitor, entry, last_seen)

    def release(self, visitor: str, then: Callable[[], None]) -> None:
        """Close a visitor's work, and run ``then`` before they can open it again."""
        entry = self._touch(visitor)
        with entry.lock:
            self._close(visitor, entry)
            then()

    def close(self) -> None:
        """Close everyone's work, as the server stops."""
        with self._lock:
            entries = list(self._entries.items())
        for visitor, entry in entries:
            with entry.lock:
                self._close(visitor, entry)

    def _forget(self, visitor: str, entry: _Entry[W], last_seen: float) -> None:
        """They may come back before their work is closed, or while it is."""
        with entry.lock:
            if entry.last_seen == last_seen:
                self._close(visitor, entry)
            with self._lock:
                if entry.last_seen == last_seen:
                    del self._entries[visitor]

    def _close(self, visitor: str, entry: _Entry[W]) -> None:
        work, entry.work = entry.work, None
        if work is not None and work.close():
            with self._lock:
                self._cleared.append(visitor)

    def _touch(self, visitor: str, tabs: int = 0) -> _Entry[W]:
        with self._lock:
            entry = self._entries.setdefault(visitor, _Entry())
            entry.last_seen, entry.size = self._clock(), None
            entry.open_tabs += tabs
            return entry

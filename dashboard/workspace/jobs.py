"""Background training: a few jobs run at once, and long ones give way to quick ones."""

import logging
import os
import threading
import time
from bisect import bisect
from collections.abc import Callable
from functools import partial
from typing import Literal

from evinam_core.errors import EviNAMError, TrainingCancelledError, memory_errors
from evinam_core.progress import Progress

Status = Literal["queued", "running", "done", "cancelled", "failed"]

_LOG = logging.getLogger(__name__)
# A multilevel feedback queue: a job's priority drops each time its processor time passes one of
# these numbers of seconds. Jobs of the same priority run first come, first served.
_TURN_ENDS = (0.25, 1, 4, 16, 64)


class Checkpoint(threading.Event):
    """The ``cancel`` to hand to a fit. Fits look at it on every step, so they can pause there."""

    def __init__(self, cancel: threading.Event) -> None:
        super().__init__()
        self._cancel = cancel
        self.give_way: Callable[[], None] = lambda: None

    def is_set(self) -> bool:
        self.give_way()
        return self._cancel.is_set()

    def wait(self, timeout: float | None = None) -> bool:
        self.give_way()
        return self._cancel.wait(timeout)


class Job:
    """One piece of work. Its thread writes these attributes, and pages only read them.

    A ``large`` job needs much memory. An ``unasked`` one has nobody waiting for its result.
    """

    def __init__(
        self,
        work: Callable[["Job"], None],
        title: str = "Training",
        *,
        large: bool = False,
        unasked: bool = False,
    ) -> None:
        self.title, self.large, self.unasked = title, large, unasked
        self._work: Callable[[Job], None] | None = work
        self.status: Status = "queued"
        self.history: list[Progress] = []
        self.error = ""
        self.cancel = threading.Event()
        self.checkpoint = Checkpoint(self.cancel)
        self.paused_seconds = 0.0
        self.ended = threading.Event()

    @property
    def active(self) -> bool:
        """Whether a result is still to be expected."""
        return not self.ended.is_set() and not self.cancel.is_set()

    def run(self) -> None:
        """Do the work on this thread, and record how it ended."""
        try:
            if self._work is not None and not self.cancel.is_set():
                self.status = "running"
                with memory_errors():
                    self._work(self)
            self.status = "cancelled" if self.cancel.is_set() else "done"
        except TrainingCancelledError:
            self.status = "cancelled"
        except EviNAMError as error:
            self._fail(str(error))
        except Exception:
            _LOG.exception("Training failed")
            self._fail("Something unexpected went wrong. The details are in EviNAM's terminal.")
        finally:
            self._work = None  # It refers to the table, which may be large.
            self.ended.set()

    def _fail(self, message: str) -> None:
        self.error = message
        self.status = "failed"


class JobQueue:
    """Gives ``slots`` jobs a turn at once: those that have had least, then those that came first.

    Nobody knows beforehand how long a job will take. So one that has used up a turn pauses while
    newer ones have theirs, and a quick fit never waits for the end of a long one.
    """

    def __init__(self, slots: int, clock: Callable[[], float] = time.thread_time) -> None:
        self._slots = slots
        self._clock = clock
        self._changed = threading.Condition()
        self._turns: dict[Job, int] = {}  # Turns used by each job, in order of arrival.
        self._threads: dict[Job, threading.Thread] = {}
        self._running: set[Job] = set()

    def submit(self, job: Job) -> None:
        with self._changed:
            self._turns[job] = 0
            self._advance()

    def cancel(self, job: Job) -> None:
        """A job that has not begun ends at once; any other at its next step."""
        with self._changed:
            if job.active:
                job.cancel.set()
            if job in self._turns and job not in self._threads:
                del self._turns[job]
                job.run()
            self._changed.notify_all()

    def place(self, job: Job) -> int:
        """The job's place in line, from 1; 0 if it is not waiting."""
        with self._changed:
            waiting = [each for each in self._in_order() if each not in self._running]
            return waiting.index(job) + 1 if job in waiting else 0

    def stop(self) -> None:
        """Cancel everything and wait: Python aborts if it exits with a thread inside torch."""
        with self._changed:
            threads = list(self._threads.values())
            for job in list(self._turns):
                self.cancel(job)
        for thread in threads:
            thread.join()

    def _in_order(self) -> list[Job]:
        # An unasked job counts half a turn extra: it waits for new fits, but not for long ones.
        return sorted(self._turns, key=lambda job: self._turns[job] + job.unasked / 2)

    def _advance(self) -> None:
        for job in self._in_order():
            if len(self._running) == self._slots:
                break
            if job not in self._threads:
                # A paused job keeps its memory, so only a few large ones may have begun.
                if job.large and sum(each.large for each in self._threads) == self._slots:
                    continue
                self._threads[job] = threading.Thread(
                    target=self._run, args=[job], name="evinam-job", daemon=True
                )
                self._threads[job].start()
            self._running.add(job)
        self._changed.notify_all()

    def _run(self, job: Job) -> None:
        job.checkpoint.give_way = partial(self._give_way, job)
        job.run()
        with self._changed:
            del self._turns[job], self._threads[job]
            self._running.discard(job)
            self._advance()

    def _give_way(self, job: Job) -> None:
        """Pause the job's own thread for as long as others come before it."""
        with self._changed:
            self._turns[job] = bisect(_TURN_ENDS, self._clock())
            if len(self._turns) == len(self._running):
                return
            self._running.discard(job)
            self._advance()
            since = time.perf_counter()
            self._changed.wait_for(lambda: job in self._running or job.cancel.is_set())
            job.paused_seconds += time.perf_counter() - since


# Each fit uses several cores itself, and pages need their share.
QUEUE = JobQueue(slots=max(2, min(4, (os.cpu_count() or 1) // 2)))

"""Background training: a few jobs run at once, and the rest wait in line."""

import logging
import os
import threading
from collections.abc import Callable
from typing import Literal

from evinam_core.errors import EviNAMError, TrainingCancelledError
from evinam_core.progress import Progress

Status = Literal["queued", "running", "done", "cancelled", "failed"]

_LOG = logging.getLogger(__name__)


class Job:
    """One piece of work. Its thread writes these attributes, and pages only read them."""

    def __init__(self, work: Callable[["Job"], None], title: str = "Training") -> None:
        self.title = title
        self._work: Callable[[Job], None] | None = work
        self.status: Status = "queued"
        self.history: list[Progress] = []
        self.error = ""
        self.cancel = threading.Event()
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
                self._work(self)
            self.status = "cancelled" if self.cancel.is_set() else "done"
        except TrainingCancelledError:
            self.status = "cancelled"
        except EviNAMError as error:
            self._fail(str(error))
        except MemoryError:
            self._fail("This computer ran out of memory. Try fewer rows or features.")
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
    """Runs at most ``slots`` jobs at once, in the order they came."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._lock = threading.RLock()
        self._waiting: list[Job] = []
        self._running: dict[Job, threading.Thread] = {}

    def submit(self, job: Job) -> None:
        with self._lock:
            self._waiting.append(job)
            self._advance()

    def cancel(self, job: Job) -> None:
        """A waiting job ends at once; a running one at its next step."""
        with self._lock:
            if job.active:
                job.cancel.set()
            if job in self._waiting:
                self._waiting.remove(job)
                job.run()

    def place(self, job: Job) -> int:
        """The job's place in line, from 1; 0 if it is not waiting."""
        with self._lock:
            return self._waiting.index(job) + 1 if job in self._waiting else 0

    def stop(self) -> None:
        """Cancel everything and wait: Python aborts if it exits with a thread inside torch."""
        with self._lock:
            threads = list(self._running.values())
            for job in [*self._waiting, *self._running]:
                self.cancel(job)
        for thread in threads:
            thread.join()

    def _advance(self) -> None:
        while self._waiting and len(self._running) < self._slots:
            job = self._waiting.pop(0)
            thread = threading.Thread(target=self._run, args=[job], name="evinam-job", daemon=True)
            self._running[job] = thread
            thread.start()

    def _run(self, job: Job) -> None:
        job.run()
        with self._lock:
            del self._running[job]
            self._advance()


# Each fit uses several cores itself. Two slots keep a small job from waiting behind a large one.
QUEUE = JobQueue(slots=max(2, min(4, (os.cpu_count() or 1) // 2)))

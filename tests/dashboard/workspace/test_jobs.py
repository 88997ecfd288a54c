import threading

import pytest

from dashboard.workspace.jobs import Job, JobQueue
from evinam_core import InputError, TrainingCancelledError

WAIT = 60


def until_cancelled():
    started = threading.Event()

    def work(job):
        started.set()
        job.cancel.wait(WAIT)
        raise TrainingCancelledError

    return Job(work), started


@pytest.fixture
def queue():
    queue = JobQueue(slots=1)
    yield queue
    queue.stop()


def test_jobs_wait_in_line_and_move_up(queue):
    jobs, starts = zip(*(until_cancelled() for _ in range(3)), strict=True)
    for job in jobs:
        queue.submit(job)
    assert starts[0].wait(WAIT)
    assert [queue.place(job) for job in jobs] == [0, 1, 2]

    queue.cancel(jobs[1])
    assert (jobs[1].status, queue.place(jobs[2])) == ("cancelled", 1)
    assert not starts[2].is_set()

    queue.cancel(jobs[0])
    assert starts[2].wait(WAIT)
    assert [job.status for job in jobs] == ["cancelled", "cancelled", "running"]
    assert not starts[1].is_set()


class Stepped:
    """Jobs that go on until cancelled, on a clock that the test sets for each."""

    def __init__(self):
        self.queue = JobQueue(slots=1, clock=lambda: self.seconds[threading.current_thread()]())
        self.seconds = {}

    def submit(self, seconds, **kind):
        def work(job):
            self.seconds[threading.current_thread()] = lambda: job.seconds
            while not job.checkpoint.wait(0.002):
                job.stepped.set()

        job = Job(work, **kind)
        job.seconds, job.stepped = seconds, threading.Event()
        self.queue.submit(job)
        return job

    def has_turn(self, job):
        job.stepped.clear()
        return job.stepped.wait(WAIT) and not self.queue.place(job)


@pytest.fixture
def stepped():
    stepped = Stepped()
    yield stepped
    stepped.queue.stop()


def test_a_long_job_gives_way_to_new_fits_then_to_advice_and_goes_on(stepped):
    long = stepped.submit(seconds=0)
    assert stepped.has_turn(long)
    advice, quick = stepped.submit(seconds=0, unasked=True), stepped.submit(seconds=0)
    assert stepped.has_turn(long)
    assert [stepped.queue.place(job) for job in (long, quick, advice)] == [0, 1, 2]

    long.seconds = 100
    assert stepped.has_turn(quick)
    assert [stepped.queue.place(job) for job in (quick, advice, long)] == [0, 1, 2]
    for ended, following in ((quick, advice), (advice, long)):
        stepped.queue.cancel(ended)
        assert stepped.has_turn(following)
    assert long.paused_seconds > 0


def test_a_paused_job_can_be_cancelled(stepped):
    long, quick = stepped.submit(seconds=100), stepped.submit(seconds=0)
    assert stepped.has_turn(quick)
    stepped.queue.cancel(long)
    assert long.ended.wait(WAIT)
    assert long.status == "cancelled"
    assert stepped.has_turn(quick)


def test_large_jobs_do_not_pile_up_in_memory(stepped):
    first, second = (stepped.submit(seconds=100, large=True) for _ in range(2))
    small = stepped.submit(seconds=0)
    assert stepped.has_turn(small)
    assert second.status == "queued"
    for ended, following in ((small, first), (first, second)):
        stepped.queue.cancel(ended)
        assert stepped.has_turn(following)


def test_stopping_ends_running_and_waiting_jobs(queue):
    jobs = [until_cancelled()[0] for _ in range(3)]
    for job in jobs:
        queue.submit(job)
    queue.stop()
    assert all(job.ended.is_set() and job.status == "cancelled" for job in jobs)


@pytest.mark.parametrize(
    ("error", "shown", "logged"),
    [
        (InputError("Too few rows."), "Too few rows.", False),
        (MemoryError(), "out of memory", False),
        (KeyError("internal"), "unexpected", True),
    ],
)
def test_a_failure_gets_a_message_and_frees_its_slot(queue, caplog, error, shown, logged):
    def fail(job):
        raise error

    failing, following = Job(fail), Job(lambda job: None)
    queue.submit(failing)
    queue.submit(following)
    assert following.ended.wait(WAIT)
    assert (failing.status, following.status) == ("failed", "done")
    assert shown in failing.error
    assert "internal" not in failing.error
    assert ("KeyError" in caplog.text) == logged


def test_cancelling_a_finished_job_changes_nothing(queue):
    job = Job(lambda job: None)
    job.run()
    queue.cancel(job)
    assert job.status == "done"
    assert not job.cancel.is_set()

import threading
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dashboard.workspace.dataset import Dataset
from dashboard.workspace.desk import Desk
from dashboard.workspace.jobs import Job
from dashboard.workspace.memory import held_bytes
from dashboard.workspace.trained import Trained
from dashboard.workspace.visitors import Limits, Visitors

MB = 1_000_000


@pytest.fixture
def clock():
    return SimpleNamespace(now=0)


@pytest.fixture
def visitors(clock):
    limits = Limits(idle_seconds=1000, count=3, total_bytes=5 * MB, grace_seconds=10)
    return Visitors(lambda _: Desk(None), limits, lambda: clock.now)


def load(visitors, visitor, megabytes=0):
    work = visitors.visit(visitor)
    work.start(Dataset(visitor, pd.DataFrame(np.zeros(megabytes * MB // 8)), roles=None))
    return work


def test_an_idle_visitor_loses_work_and_job_and_is_told_once(visitors, clock):
    work = load(visitors, "a")
    job = Job(lambda job: job.cancel.wait(60))
    work.workspace.start_job(job, work.workspace.dataset)
    clock.now = 1001
    visitors.sweep()
    assert job.ended.wait(60)
    assert job.status == "cancelled"
    assert visitors.visit("a").workspace.dataset is None
    assert [visitors.was_cleared("a"), visitors.was_cleared("a")] == [True, False]


@pytest.mark.parametrize(("megabytes", "kept"), [(0, "cde"), (2, "de"), (6, "")])
def test_the_longest_gone_go_first(visitors, clock, megabytes, kept):
    for clock.now, visitor in enumerate("abcde"):
        load(visitors, visitor, megabytes)
    clock.now = 100
    visitors.sweep()
    assert "".join(v for v in "abcde" if visitors.visit(v).workspace.dataset) == kept


def test_an_open_tab_or_a_refresh_keeps_work_past_every_limit(visitors, clock):
    work = load(visitors, "a", megabytes=6)
    with visitors.present("a"):
        with visitors.present("a"):
            pass
        clock.now = 5000
        visitors.sweep()
    clock.now += 5
    visitors.sweep()
    assert work.workspace.dataset is not None
    clock.now += 10
    visitors.sweep()
    assert work.workspace.dataset is None


def test_visitors_without_data_push_nobody_out_and_are_told_nothing(visitors, clock):
    work = load(visitors, "a")
    for clock.now, visitor in enumerate("bcdef", start=1):
        visitors.visit(visitor)
    clock.now = 100
    visitors.sweep()
    assert work.workspace.dataset is not None
    assert not visitors.was_cleared("b")


def test_memory_counts_everything_reachable_once():
    table = pd.DataFrame(np.zeros(MB // 8))
    holder = SimpleNamespace(table=table, cache={"a": [table, np.zeros(MB // 8)], "b": bytes(MB)})
    holder.itself = holder
    assert held_bytes(holder) == pytest.approx(3 * MB, rel=0.01)


def test_an_opened_model_is_kept_like_any_work(visitors, clock):
    work = visitors.visit("a")
    work.start(Trained("model", file_name="m.evinam"))
    clock.now = 100
    visitors.sweep()
    assert work.workspace.trained is not None
    clock.now = 1001
    visitors.sweep()
    assert work.workspace.trained is None
    assert visitors.was_cleared("a")


def test_a_visitor_who_returns_while_work_is_stored_waits_for_it(clock):
    order = []

    def close():
        back.start()
        back.join(0.2)
        order.append("closed")
        return False

    def new_work(_visitor):
        order.append("opened")
        return SimpleNamespace(title="data", close=close)

    visitors = Visitors(new_work, Limits(count=0), lambda: clock.now)
    back = threading.Thread(target=visitors.visit, args=["a"])
    visitors.visit("a")
    clock.now = 1000
    visitors.sweep()
    back.join(60)
    assert order == ["opened", "closed", "opened"]
    assert visitors.absences() == {"a": 0}

import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dashboard.workspace.allowance import Allowance
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.desk import Desk
from dashboard.workspace.identities import OWNER, tab_name
from dashboard.workspace.storage import Storage
from dashboard.workspace.visitors import Limits, Visitors
from evinam_core.data.roles import Roles

DAY = 24 * 3600
ANN, BO, CY = ("a" * 32, "b" * 32, "c" * 32)
SHARED = Allowance(days=2, quota_mb=2, total_mb=4)


@pytest.fixture
def clock():
    return SimpleNamespace(now=2e9)


@pytest.fixture
def start(tmp_path, clock):
    """``start(allowance)`` is a server's storage and visitors, always on the same data folder."""

    def start_(allowance):
        storage = Storage(lambda: clock.now)
        storage.start(tmp_path / "data", allowance)
        limits = Limits(count=0, grace_seconds=10)
        visitors = Visitors(lambda name: Desk(storage.store_for(name)), limits, lambda: clock.now)

        def after(seconds):
            for step in (0, seconds, 0):
                clock.now += step
                storage.sweep(visitors.absences)
                visitors.sweep()

        return SimpleNamespace(storage=storage, visitors=visitors, after=after)

    return start_


def work(server, visitor, megabytes=0.001, name="table"):
    numbers = np.random.default_rng(0).random((int(megabytes * 1e6 / 16), 2))
    table = pd.DataFrame(numbers, columns=["x", "y"])
    desk = server.visitors.visit(visitor)
    desk.start(Dataset(name, table, Roles(target="y", features=("x",), task="regression")))
    if desk.store is not None:
        desk.store.flush()


def stored(server, visitor):
    return sorted(entry.name for entry in server.visitors.visit(visitor).store.entries())


def test_freeing_memory_loses_nothing_stored_and_only_a_loss_is_announced(start):
    server = start(SHARED)
    work(server, ANN)
    work(server, BO, megabytes=3)
    server.after(60)
    assert not server.visitors.absences()
    assert server.visitors.visit(ANN).workspace.dataset.title == "table"
    assert stored(server, BO) == []
    assert [server.visitors.was_cleared(each) for each in (ANN, BO)] == [False, True]


def test_a_lifetime_counts_from_the_last_visit_and_binds_later_servers(start, clock, tmp_path):
    server = start(SHARED)
    for visitor in (ANN, BO, CY, OWNER):
        work(server, visitor)
        server.after(20)
    with server.visitors.present(BO):
        server.after(1.5 * DAY)
    server.after(20)

    def left():
        return sorted(path.name for path in tmp_path.glob("data/visitors/*"))

    assert left() == [ANN, BO, CY]
    server.after(DAY)
    assert left() == [BO]
    start(Allowance(days=1))
    assert left() == [BO]
    clock.now += 1.1 * DAY
    later = start(None)
    assert left() == []
    assert stored(later, OWNER) == ["table"]


def test_the_total_holds_and_each_visitor_is_told_their_own_room(start):
    server = start(SHARED)
    for visitor in (ANN, BO, CY):
        work(server, visitor, megabytes=1)
    assert "up to 2 MB, until 2 days after" in server.storage.sentence(ANN)
    assert server.visitors.visit(CY).store is None
    assert "no room" in server.storage.sentence(CY)
    server.after(60)
    for each in (server, start(SHARED)):
        store = each.visitors.visit(CY).store
        used = sum(path.stat().st_size for path in store.folder.parent.rglob("*") if path.is_file())
        assert 0 < store.quota_bytes == 4_000_000 - used < 2_000_000
        assert "up to 1 MB" in each.storage.sentence(CY)


def test_work_at_the_plain_address_on_loopback_has_no_limits_and_can_join_the_owners(start, clock):
    server = start(None)
    work(server, ANN, megabytes=3, name="plain")
    work(server, OWNER, name="own")
    assert "link in its terminal" in server.storage.sentence(ANN)
    server.visitors.close()
    clock.now += 1000 * DAY
    server = start(SHARED)
    assert [stored(server, each) for each in (ANN, BO, OWNER)] == [["plain"], [], ["own"]]
    server.visitors.release(ANN, lambda: server.storage.give_to_owner(ANN))
    assert [stored(server, each) for each in (ANN, OWNER)] == [[], ["own", "plain"]]


def test_nothing_is_stored_without_a_data_folder_or_a_cookie(start):
    storage, tab = start(SHARED).storage, tab_name()
    assert Storage().store_for(OWNER) is None and "memory only" in Storage().sentence(ANN)
    assert storage.store_for(tab) is None and "blocks cookies" in storage.sentence(tab)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions.")
def test_in_a_folder_that_others_can_read_they_can_read_nothing_of_ours(start, tmp_path):
    (tmp_path / "data").mkdir(0o755)
    work(start(SHARED), ANN)
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "data").iterdir()} == {0}

"""Whose projects a browser sees, and what is left on disk."""

import signal
import sys

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.steps import follow, go_to, sees, settle, upload

# Listening on every address would open a test's server to the network.
AS_IF_SHARED = "from dashboard.server import launch; launch._is_loopback = lambda host: False\n"
SLOW_DISK = """
import time
from dashboard.workspace.store import Store
write = Store._write
Store._write = lambda *arguments: (time.sleep(2), write(*arguments))
"""


@pytest.fixture
def bring(tmp_path):
    def bring_(page, name):
        table = pd.DataFrame(np.random.default_rng(0).random((40, 2)), columns=["size", "price"])
        table.to_csv(tmp_path / name, index=False)
        go_to(page, "Data")
        upload(page, tmp_path / name)
        settle(page)

    return bring_


def home_shows(page, sentence, *projects, without=()):
    follow(page, "Home")
    for text in (sentence, *projects):
        sees(page, text)
    settle(page)
    for name in without:
        expect(page.get_by_text(name)).to_have_count(0)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signal for a closed terminal.")
def test_the_owner_and_a_visitor_each_find_only_their_own_after_a_restart(serve, visit, bring):
    first = serve(SLOW_DISK)
    owner = visit(first.link)
    assert owner.url == first.url + "/"
    bring(owner, "owned.csv")
    guest = visit(owner.url.removesuffix("/data"))
    home_shows(guest, "link in its terminal", without=["owned.csv"])
    bring(guest, "guest.csv")
    first.send_signal(signal.SIGHUP)
    first.wait(timeout=90)
    paths = " ".join(map(str, first.home.rglob("*")))
    assert not any(each["value"] in paths for each in guest.context.cookies())

    second = serve(home=first.home)
    hers = str(first.home / "owner")
    guest = visit(second.url, reopening=guest)
    home_shows(guest, "link in its terminal", "guest.csv", without=["owned.csv"])
    home_shows(visit(second.url, reopening=owner), hers, "owned.csv", without=["guest.csv"])
    home_shows(visit(second.link), hers, "owned.csv", without=["guest.csv"])
    stale = visit(first.link.replace(first.url, second.url))
    home_shows(stale, "link in its terminal", without=["owned.csv", "guest.csv"])

    guest.goto(second.link)
    home_shows(guest, hers, "owned.csv", "guest.csv")


def test_a_shared_server_states_its_limits_and_sweeps(serve, visit, bring):
    server = serve(AS_IF_SHARED, "--visitor-days", "3", "--visitor-mb", "5")
    page = visit(server.url)
    bring(page, "guest.csv")
    home_shows(page, "up to 5 MB, until 3 days after", "guest.csv", without=[str(server.home)])
    server.terminate()
    server.wait(timeout=90)
    for days, left in ((2.9, 1), (3.1, 0)):
        later = f"import time; now = time.time; time.time = lambda: now() + {days} * 86400"
        serve(later, home=server.home).kill()
        assert len(list(server.home.glob("visitors/*"))) == left


def test_memory_only_leaves_nothing_on_disk(serve, visit, bring):
    server = serve("", "--memory-only")
    page = visit(server.url)
    bring(page, "secret.csv")
    page.reload()
    home_shows(page, "memory only", "secret.csv")
    server.terminate()
    server.wait(timeout=90)
    assert server.link is None and not server.home.exists()

"""An analyst finds her work again after a closed browser, a restart and a killed server."""

import signal

import pytest
from playwright.sync_api import expect

from tests.browser.steps import follow, go_to, press, sees, settle, take, upload
from tests.browser.test_analyst import loans, saved

NOTE = "Nobody is that old"
# Once a file called "kill" exists, the server dies with a write done but not yet committed.
DIES_WHILE_WRITING = """
import os, signal
from dashboard.workspace.store.folder import Writing
put = Writing.put
def put_and_die(*arguments):
    put(*arguments)
    if os.path.exists("kill"):
        os.kill(os.getpid(), signal.SIGKILL)
Writing.put = put_and_die
"""


def scores(page):
    go_to(page, "Train")
    sees(page, "rows that it had not seen")
    sees(page, "Pairs are")
    settle(page)
    values = page.get_by_test_id("stMetricValue")
    expect(values).to_have_count(3)
    return values.all_inner_texts()


def work(page, folder):
    """Upload, train, screen, mark and write a note. Gives the model's scores."""
    go_to(page, "Data")
    upload(page, saved(loans(3), folder / "march.csv"))
    page.locator(".st-key-data-train button").click()
    sees(page, "rows that it had not seen")
    found = scores(page)
    new = loans(3).drop(columns="Loss")[:100]
    new.loc[7, "Age"] = 400
    go_to(page, "Out of domain")
    page.get_by_text("A new table").click()
    page.locator("input[type=file]").set_input_files(saved(new, folder / "new.csv"))
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("Age is 400")
    settle(page)
    page.get_by_text("Confirm flag").click()
    sees(page, "1 confirmed")
    page.get_by_label("Note", exact=True).fill(NOTE)
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("stDataFrame")).to_contain_text(NOTE)
    settle(page)
    return found


def is_back(page, trained_scores):
    follow(page, "Home")
    sees(page, "You are working on march.csv")
    press(page, "Continue")
    sees(page, "What matters most")
    assert scores(page) == trained_scores
    go_to(page, "Out of domain")
    sees(page, "new.csv")
    sees(page, "1 confirmed")
    expect(page.get_by_label("Note", exact=True)).to_have_value(NOTE)
    settle(page)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="It needs POSIX signals.")
def test_work_outlasts_the_browser_the_server_and_the_computer(serve, visit, tmp_path):
    first = serve()
    page = visit(first.link)
    found = work(page, tmp_path)

    page = visit(first.url, reopening=page)
    is_back(page, found)

    first.terminate()
    first.wait(60)
    second = serve(DIES_WHILE_WRITING, home=first.home)
    page = visit(second.link)
    is_back(page, found)

    scores(page)
    page.get_by_text("Options", exact=True).click()
    second.log.with_name("kill").touch()
    page.get_by_label("Random seed", exact=True).fill("5")
    page.keyboard.press("Enter")
    assert second.wait(90) == -signal.SIGKILL
    third = serve(home=first.home)
    page = visit(third.link)
    is_back(page, found)

    follow(page, "Home")
    press(page, "More")
    file = take(page, "Download", tmp_path)
    page = visit(third.url)
    press(page, "Open a project file")
    page.locator("input[type=file]").set_input_files(file)
    sees(page, "What matters most")
    is_back(page, found)
    assert not any("Traceback" in each.log.read_text() for each in (first, second, third))

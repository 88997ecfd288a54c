"""The real server in a process of its own, and Chromium visitors to it."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
PATIENCE_MS = 90_000


def installed(*names):
    """The path of the first of these programs. Without any the test skips, but in CI it fails."""
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.getenv("CI") else pytest.skip)(f"{names[0]} is not installed.")
    return path


@pytest.fixture(scope="module")
def browser():
    path = installed("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def serve(browser, tmp_path_factory):
    """``serve(prelude, *options)`` runs that code, then ``evinam``, in an empty folder.

    It gives the process, with its ``url``, the owner's ``link``, the path of its ``log`` and its
    data folder, ``home``. Pass an earlier server's ``home`` to start again with its projects.
    """

    @contextmanager
    def running(prelude="", *options, home=None):
        folder = tmp_path_factory.mktemp("server")
        home = home or folder / "data"
        arguments = ["--port", "0", "--no-browser", *options]
        code = f"{prelude}\nfrom dashboard.cli import main; main({arguments})"
        with (
            (folder / "log").open("w") as log,
            subprocess.Popen(
                [sys.executable, "-X", "faulthandler", "-c", code],
                cwd=folder,
                env={**os.environ, "PYTHONPATH": str(ROOT), "EVINAM_HOME": str(home)},
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            ) as process,
        ):
            try:
                process.log = folder / "log"
                announced = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())
                assert announced, process.log.read_text()
                process.url = announced[0]
                link = re.search(r"http://\S+", process.stdout.readline())
                process.link, process.home = link and link[0], home
                yield process
            finally:
                print(f"Server's exit code: {process.poll()}\n{(folder / 'log').read_text()}")
                process.kill()

    with ExitStack() as stack:
        yield lambda *arguments, **named: stack.enter_context(running(*arguments, **named))


@pytest.fixture
def visit(browser):
    """``visit(url)`` is a new visitor's page. It may ask nothing of any other address.

    ``visit(url, reopening=page)`` closes that page's browser, and starts it again.
    """
    contexts, outside = [], []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    def visit_(url, reopening=None):
        context = browser.new_context(viewport={"width": 1400, "height": 1000})
        if reopening is not None:
            context.add_cookies([c for c in reopening.context.cookies() if c["expires"] > 0])
            reopening.context.close()
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), refuse)
        page = context.new_page()
        page.goto(url)
        return page

    yield visit_
    for context in contexts:
        # pytest shows this only for a test that failed.
        for page in context.pages:
            print(f"{page.url} ended as:\n{page.locator('body').inner_text()[:2000]}")
        context.close()
    assert not outside

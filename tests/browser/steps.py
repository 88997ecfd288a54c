"""What a visitor does and sees, for the browser tests."""

import pandas as pd
from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name).click()


def follow(page, name):
    """Click a link in the top bar, without waiting for its page."""
    page.get_by_test_id("stTopNavLink").filter(has_text=name).click()


def go_to(page, name):
    follow(page, name)
    expect(page.get_by_role("heading", name=name, exact=True, level=1)).to_be_visible()


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def settle(page):
    page.locator("[data-test-script-state=notRunning]").wait_for()


def upload(page, path):
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_role("heading", name=path.name)).to_be_visible()


def chart(page, key):
    plot = page.locator(f".st-key-{key} .js-plotly-plot")
    expect(plot).to_be_visible()
    return plot


def download(page, key):
    with page.expect_download() as file:
        page.locator(f".st-key-{key}-download button:visible").click()
    return pd.read_csv(file.value.path())

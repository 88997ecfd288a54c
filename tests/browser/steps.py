"""What a visitor does and sees, for the browser tests."""

import re

import numpy as np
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


def contrast(element):
    """WCAG's ratio between an element's text and its own background."""
    colours = element.evaluate("e => (s => [s.color, s.backgroundColor])(getComputedStyle(e))")
    rgb = np.array([re.findall(r"\d+", colour)[:3] for colour in colours], dtype=float) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    luminance = linear @ [0.2126, 0.7152, 0.0722] + 0.05
    return luminance.max() / luminance.min()


def download(page, key):
    with page.expect_download() as file:
        page.locator(f".st-key-{key}-download button:visible").click()
    return pd.read_csv(file.value.path())


def take(page, button, folder):
    """Click a download button, and give the path of its file in ``folder``."""
    with page.expect_download() as file:
        page.get_by_test_id("stDownloadButton").get_by_role("button", name=button).click()
    file.value.save_as(path := folder / file.value.suggested_filename)
    return path

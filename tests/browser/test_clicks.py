"""Clicks on charts and tables, which only a real browser can make."""

import re

from playwright.sync_api import expect


def click(page, target, expected):
    """Charts redraw as a page settles, so point at the target until it takes the click."""
    for _ in range(4):
        page.locator("[data-test-script-state=notRunning]").wait_for()
        target.hover(force=True)
        target.click(force=True, delay=100)
        try:
            return expect(expected).to_be_visible(timeout=3000)
        except AssertionError:
            continue
    return expect(expected).to_be_visible()


def test_from_the_gallery_to_a_shape_to_a_row(serve, visit):
    page = visit(serve().url)
    page.get_by_role("button", name="See an example").click()
    shape = page.locator(".st-key-large-shape")

    def axis(name):
        return shape.locator(".xtitle", has_text=name)

    click(page, page.locator(".st-key-thumbnail-2 .nsewdrag"), axis("Year"))
    expect(shape).to_be_in_viewport(ratio=0.9)
    click(page, page.locator(".st-key-importance .bars .point").nth(1), axis("Continent"))
    click(page, page.locator(".st-key-importance .bars .point").nth(0), axis("GDP"))

    # Options first opened after other clicks start from their kept values.
    page.get_by_role("button", name="Bands").click()
    expect(page.get_by_test_id("stSliderThumbValue")).to_have_text("0.30")
    page.get_by_text("This feature's own share", exact=True).click()
    expect(shape.locator(".legend")).to_contain_text("Own share")
    page.get_by_text("The whole uncertainty").click()
    expect(shape.locator(".legend")).to_contain_text("90%")
    page.keyboard.press("Escape")

    page.get_by_text("Show rows", exact=True).click()
    dot = shape.locator(".scatterlayer .point").first
    dot.hover(force=True)
    name = shape.locator(".hovertext .line").first.text_content()
    click(page, dot, page.get_by_role("heading", name=name))
    expect(page).to_have_url(re.compile("/rows$"))

    page.get_by_text("Browse the table").click()
    table = page.get_by_test_id("stDataFrame")
    click(page, table, page.get_by_role("heading", name="Afghanistan"))

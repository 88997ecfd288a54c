"""Clicks on charts and tables, which only a real browser can make."""

import re

from playwright.sync_api import expect


def point_at(page, target):
    """Rest the pointer there as a person would: plotly ignores a press at the moment it arrives."""
    page.wait_for_timeout(1000)  # For the page's own smooth scroll.
    page.locator("[data-test-script-state=notRunning]").wait_for()
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=5)
    page.wait_for_timeout(500)


def click(page, target, expected):
    point_at(page, target)
    page.mouse.down()
    page.mouse.up()
    expect(expected).to_be_visible()


def test_from_the_gallery_to_a_shape_to_a_row(serve, visit):
    page = visit(serve().url)
    page.get_by_role("button", name="See an example").click()
    shape = page.locator(".st-key-large-shape")

    def axis(name):
        return shape.locator(".xtitle", has_text=name).first

    click(page, page.locator(".st-key-thumbnail-2 .nsewdrag"), axis("Year"))
    expect(shape).to_be_in_viewport(ratio=0.9)
    click(page, page.locator(".st-key-importance .bars .point").nth(1), axis("Continent"))
    click(page, page.locator(".st-key-importance .bars .point").nth(0), axis("GDP"))

    # Options first opened after other clicks start from their kept values.
    page.get_by_role("button", name="Bands").click()
    expect(page.get_by_test_id("stSliderThumbValue")).to_have_text("0.30")
    page.get_by_text("This feature's own share", exact=True).click()
    expect(shape.locator(".legend", has_text="Own share").first).to_be_visible()
    page.get_by_text("The whole uncertainty").click()
    expect(shape.locator(".legend", has_text="90%").first).to_be_visible()
    page.keyboard.press("Escape")
    expect(shape.locator(".legend")).to_have_count(1)

    page.get_by_text("Show rows", exact=True).click()
    dot = shape.locator(".scatterlayer .point").first
    point_at(page, dot)
    name = shape.locator(".hovertext .line").first.text_content()
    click(page, dot, page.get_by_role("heading", name=name))
    expect(page).to_have_url(re.compile("/rows$"))

    page.get_by_text("Browse the table").click()
    table = page.get_by_test_id("stDataFrame")
    click(page, table, page.get_by_role("heading", name="Afghanistan"))

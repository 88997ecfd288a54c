"""From the example to what intelligibility costs, and back after a refresh."""

from playwright.sync_api import expect


def test_one_click_adds_the_black_box(serve, visit):
    page = visit(serve().url)
    page.get_by_role("button", name="See an example").click()
    page.get_by_text("What matters most").wait_for()
    page.get_by_test_id("stTopNav").get_by_role("link", name="Quality").click()
    expect(page.get_by_text("Too narrow")).to_be_visible()
    page.locator(".st-key-quality-add-boosted button:visible").click()
    expect(page.get_by_text("on average, and")).to_be_visible()
    page.reload()
    expect(page.get_by_test_id("stTable").nth(1).locator("tbody tr")).to_have_count(3)

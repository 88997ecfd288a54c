"""A pick is still shown after a visit to a page that ended early."""

from playwright.sync_api import expect

from tests.dashboard.charts import fitted


def test_picks_outlast_a_page_that_ends_early(serve, visit, tmp_path):
    fitted("regression", "counted").model.save(tmp_path / "houses.evinam")
    page = visit(serve().url)
    page.get_by_test_id("stTopNav").get_by_role("link", name="Train").click()
    page.get_by_text("Open a saved model").wait_for()
    page.locator("input[type=file]").set_input_files(tmp_path / "houses.evinam")
    page.get_by_role("button", name="See what drives it").click()
    page.get_by_text("Show extremes").click()
    expect(page.locator(".st-key-large-shape").get_by_text("The central 99%")).to_have_count(0)

    page.get_by_test_id("stTopNav").get_by_role("link", name="Rows").click()
    page.get_by_text("file holds no rows").wait_for()
    expect(page.get_by_text("Show extremes")).to_have_count(0)
    page.get_by_test_id("stTopNav").get_by_role("link", name="Features").click()
    expect(page.get_by_label("Show extremes", exact=True)).to_be_checked(timeout=20_000)

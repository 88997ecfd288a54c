"""From a table with a rare outcome to a threshold that other pages follow."""

from playwright.sync_api import expect

from tests.browser.steps import chart, go_to, press, sees, settle, upload
from tests.clinic import patients


def test_a_typed_number_sets_the_threshold(serve, visit, tmp_path):
    patients().to_csv(tmp_path / "ward.csv", index=False)
    page = visit(serve().url)
    go_to(page, "Data")
    upload(page, tmp_path / "ward.csv")
    go_to(page, "Quality")
    press(page, "Train a model")
    sees(page, "No threshold is set")
    settle(page)
    page.get_by_text("Rows to follow up").click()
    field = page.get_by_label("How many of the 1,000 rows")
    field.fill("200")
    field.press("Enter")
    sees(page, "200 are called")
    settle(page)
    expect(chart(page, "roc")).to_contain_text("Your threshold")
    go_to(page, "Rows")
    sees(page, "A threshold is set")
    go_to(page, "Quality")
    expect(field).to_have_value("200")
    settle(page)
    page.locator(".st-key-threshold-reset button:visible").click()
    sees(page, "No threshold is set")
    expect(field).to_have_value("")

"""Every page speaks of the same class: a rare one, until another is picked."""

from playwright.sync_api import expect

from tests.browser.steps import chart, download, go_to, sees, settle, upload
from tests.clinic import patients


def test_the_class_on_show_follows_from_page_to_page(serve, visit, tmp_path):
    table = patients()
    table.to_csv(tmp_path / "ward.csv", index=False)
    page = visit(f"{serve().url}/data")
    upload(page, tmp_path / "ward.csv")
    page.locator(".st-key-data-train button").click()
    sees(page, "Pairs are")
    settle(page)

    go_to(page, "Quality")
    expect(chart(page, "reliability")).to_contain_text("outcome = died")
    sees(page, "Side by side")
    settle(page)
    curve = download(page, "reliability")
    assert round(curve["observed"] @ curve["rows"]) == sum(table["outcome"] == "died")
    assert curve["promised"].is_monotonic_increasing
    assert curve["promised"].between(curve["low"], curve["high"]).all()

    go_to(page, "Features")
    shape = page.locator(".st-key-large-shape")
    expect(shape).to_contain_text("outcome = died")
    settle(page)
    page.get_by_role("combobox", name="Class to explain").click()
    page.get_by_role("option", name="survived").click()
    expect(shape).to_contain_text("outcome = survived")
    settle(page)
    go_to(page, "Rows")
    expect(chart(page, "waterfall")).to_contain_text("outcome = survived")

"""Someone who does not code takes a messy workbook to a report for a colleague."""

import datetime

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

from tests.browser.steps import chart, contrast, download, go_to, press, sees, settle, upload

PER_SQUARE_METRE = 2000
ZIP_CODES = {98004: 0, 98005: 150_000, 98006: 20_000}


@pytest.fixture
def workbook(tmp_path):
    rng, book = np.random.default_rng(0), openpyxl.Workbook()
    book.active.append(["Ask the valuation team before sharing"])
    sheet = book.create_sheet("Sales")
    sheet.append(["House sales 2024"])
    sheet.append([])
    sheet.append(["Ref", "Sold", "Sale price", "Area", "Area in feet", "Zip code", "Bedrooms"])
    sheet.append([None, None, "USD", "m2", "sq ft", None, None])
    total = 0
    for row in range(400):
        area, code = int(rng.integers(30, 200)), int(rng.choice(list(ZIP_CODES)))
        price = round(90_000 + PER_SQUARE_METRE * area + ZIP_CODES[code] + rng.normal(0, 10_000))
        sold = datetime.date(2024, 1, 1) + datetime.timedelta(int(rng.integers(360)))
        bedrooms = 9999 if row == 7 else int(rng.integers(1, 6))
        sheet.append([f"S-{row}", sold, f"${price:,}", area, round(area * 10.76), code, bedrooms])
        total += price
    sheet.append(["Total", None, f"${total:,}"])
    book.save(path := tmp_path / "house sales.xlsx")
    return path


def test_from_a_messy_workbook_to_a_report(serve, visit, workbook, tmp_path):
    server = serve()
    page = visit(f"{server.url}/data")  # The server's very first visitor, and not at Home.
    page.emulate_media(color_scheme="dark")
    expect(page.get_by_test_id("stTopNavLink").first).to_contain_text("Home")
    upload(page, workbook)
    sees(page, "400 rows, 7 columns.")
    sees(page, "'Bedrooms' has 9999 in row 8")
    press(page, "Treat as missing")
    sees(page, "Treated as missing in 'Bedrooms'")
    page.get_by_role("button", name="Area", exact=True).click()
    expect(page.get_by_text("are so alike")).to_have_count(0)
    settle(page)
    assert contrast(page.locator("[data-tag]").first) >= 4.5
    press(page, "Train to predict Sale price")
    sees(page, "On 400 rows that it had not seen")

    press(page, "See what drives it")
    expect(chart(page, "shape-Area")).to_contain_text("Effect on Sale price")
    sees(page, "The true effects there could be")
    shape = download(page, "shape-Area").query("place == 'data'")
    slope = np.polyfit(shape["value"], shape["contribution"], 1)[0]
    assert slope == pytest.approx(PER_SQUARE_METRE, rel=0.05)
    with page.expect_download() as sent:
        press(page, "Download the report")
    assert sent.value.suggested_filename == "Sale-price-report.html"
    sent.value.save_as(report := tmp_path / "report.html")

    go_to(page, "Rows")
    expect(chart(page, "waterfall")).to_contain_text("Zip code")
    page.reload()
    expect(chart(page, "waterfall")).to_contain_text("Area")
    assert "Traceback" not in server.log.read_text()

    colleague = visit(report.as_uri())
    summary = colleague.locator("#summary")
    expect(summary).to_contain_text("400 rows of house sales.xlsx")
    expect(summary).to_contain_text("It relies most on Area, Zip code")
    expect(colleague.locator("#shape-1-2")).to_contain_text("highest where Zip code is 98005")
    colleague.locator("#shape-1-1").scroll_into_view_if_needed()
    expect(colleague.locator("#shape-1-1 .js-plotly-plot")).to_contain_text("Effect on Sale price")

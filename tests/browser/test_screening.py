"""The analyst's journey: upload, click and lasso, mark, refresh, download, explain."""

import re
from functools import partial

import pandas as pd
from playwright.sync_api import expect

from evinam_core.data.samples import SAMPLES
from tests.browser.test_clicks import click, point_at


def test_rows_are_screened_marked_and_taken_away(serve, visit, tmp_path):
    sample = next(iter(SAMPLES.values()))
    table = sample.load().iloc[::20].reset_index(drop=True).astype({"Continent": str})
    table.loc[5, "Continent"] = "Atlantis"
    table.to_csv(tmp_path / "new.csv", index=False)

    page = visit(serve().url)
    page.get_by_role("button", name="See an example").click()
    page.locator(".st-key-large-shape").wait_for()
    page.get_by_test_id("stTopNav").get_by_role("link", name="Out of domain").click()
    page.get_by_text("Take the results away").wait_for()
    page.get_by_text("A new table").click()
    page.locator("input[type=file]").set_input_files(tmp_path / "new.csv")
    expect(page.get_by_role("alert").filter(has_text="Atlantis")).to_be_visible()
    expect(page.get_by_test_id("stSliderThumbValue")).to_have_text("1 in 100")

    chart = page.locator(".st-key-scatter")
    dot = chart.locator(".scatterlayer .point").first
    point_at(page, dot)
    name = re.search(r".*\(row \d+\)", chart.locator(".hovertext").first.text_content())[0]
    click(page, dot, page.get_by_text("1 selected row."))
    expect(page.get_by_role("heading", name=re.search(r"\(row \d+\)", name)[0])).to_be_visible()

    page.get_by_text("Lasso", exact=True).click()
    area = chart.locator(".nsewdrag")
    point_at(page, area)
    box = area.bounding_box()
    left, top = box["x"] + 2, box["y"] + 2
    right, bottom = left + box["width"] - 4, top + box["height"] - 4
    page.mouse.move(left + 12, top + 2)
    page.mouse.down()
    for corner in ((right, top), (right, bottom), (left, bottom), (left, top)):
        page.mouse.move(*corner, steps=6)
    page.mouse.up()
    expect(page.get_by_text(f"{len(table)} selected rows.")).to_be_visible()

    page.get_by_text("Confirm flag").click()
    expect(page.get_by_text("1 confirmed")).to_be_visible()
    page.get_by_label("Note", exact=True).fill("No such place")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("No such place")
    page.reload()
    expect(page.get_by_label("Note", exact=True)).to_have_value("No such place")
    for label, read in (("CSV", pd.read_csv), ("Excel", partial(pd.read_excel, engine="calamine"))):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Download {label}").click()
        taken = read(download.value.path())
        assert list(taken["Continent"]) == list(table["Continent"])
        assert taken["note"].dropna().to_dict() == {5: "No such place"}
        assert taken["mark"].dropna().to_dict() == {5: "Confirmed"}

    page.get_by_role("button", name="Open its waterfall").click()
    expect(page.locator(".st-key-waterfall")).to_contain_text("Atlantis")

"""An analyst opens last month's model, and hands over this month's least trustworthy rows."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import chart, go_to, press, sees, settle, take, upload

ODD_AGES, ODD_REGION = [7, 150, 333], 90


def loans(month):
    rng, rows = np.random.default_rng(month), 600
    debt = rng.uniform(1000, 9000, rows).round(2)
    return pd.DataFrame(
        {
            "Loan": [f"L{month}-{number}" for number in range(rows)],
            "Opened": [f"{day:02}/{month:02}/2024" for day in rng.integers(1, 29, rows)],
            "Region": rng.choice(["Nord", "Süd"], rows),
            "Age": rng.integers(21, 75, rows),
            "Debt": debt,
            "Rate": (month + rng.uniform(0, 0.5, rows)).round(2),
            "Loss": (debt / 10 + rng.normal(0, 30, rows)).round(2),
        }
    )


def saved(table, path):
    """As a German Excel saves a CSV file."""
    table.to_csv(path, index=False, sep=";", decimal=",", encoding="cp1252")
    return path


def lasso_everything(page, scatter):
    page.get_by_text("Lasso", exact=True).click()
    area = scatter.locator(".cursor-crosshair .nsewdrag, .nsewdrag.cursor-crosshair")
    area.hover(force=True)
    settle(page)
    box = area.bounding_box()
    left, top = box["x"] + 2, box["y"] + 2
    right, bottom = left + box["width"] - 4, top + box["height"] - 4
    page.mouse.move(left + 12, top + 2)
    page.mouse.down()
    for corner in ((right, top), (right, bottom), (left, bottom), (left, top)):
        page.mouse.move(*corner, steps=6)
    page.mouse.up()


def test_last_months_model_finds_this_months_least_trustworthy_rows(serve, visit, tmp_path):
    server = serve()
    page = visit(f"{server.url}/data")
    upload(page, saved(loans(3), tmp_path / "march.csv"))
    page.locator(".st-key-data-train button").click()
    sees(page, "rows that it had not seen")
    # The advice redraws the page, and Streamlit loses a download that is asked for meanwhile.
    sees(page, "Pairs are")
    settle(page)
    model = take(page, "Save the model", tmp_path)

    page = visit(f"{server.url}/domain")
    sees(page, "Open a saved model")
    page.locator("input[type=file]").set_input_files(model)
    sees(page, "It needs")

    # A pick outlasts a page that ends early, as Rows does while there are no rows.
    go_to(page, "Features")
    page.get_by_text("Show extremes").click()
    expect(page.locator(".st-key-large-shape").get_by_text("The central 99%")).to_have_count(0)
    go_to(page, "Rows")
    sees(page, "file holds no rows")
    expect(page.get_by_text("Show extremes")).to_have_count(0)
    go_to(page, "Features")
    expect(page.get_by_label("Show extremes", exact=True)).to_be_checked()

    may = loans(5).drop(columns="Loss")
    may.loc[ODD_AGES, "Age"], may.loc[ODD_REGION, "Region"] = [400, 300, 200], "Atlantis"
    go_to(page, "Out of domain")
    sees(page, "It needs")
    page.locator("input[type=file]").set_input_files(saved(may, tmp_path / "may.csv"))
    sees(page, "100% of the rows are flagged")
    page.get_by_text("Expect new values of").click()
    sees(page, "Age (3)")
    expect(page.get_by_text("100% of the rows are flagged")).to_have_count(0)

    page.get_by_text("Confirm flag").click()
    sees(page, "1 confirmed")
    page.get_by_label("Note", exact=True).fill("Nobody is that old")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("Nobody is that old")
    page.reload()
    expect(page.get_by_label("Note", exact=True)).to_have_value("Nobody is that old")

    workbook, text = (take(page, button, tmp_path) for button in ("Excel", "CSV"))
    assert workbook.name == "may-50-least-trustworthy.xlsx"
    for taken in (
        pd.read_excel(workbook, engine="calamine"),
        pd.read_csv(text, sep=";", decimal=","),
    ):
        assert list(taken["rank"]) == list(range(1, 51))
        assert list(taken["row"][:4] - 1) == [*ODD_AGES, ODD_REGION]
        for name in ("Loan", "Region", "Debt"):
            assert list(taken[name]) == list(may[name][taken["row"] - 1])
        assert taken["reason"].notna().all()
        assert taken["reason"][0].startswith("Age is 400, above the training range")
        assert taken[["mark", "note"]].dropna().to_numpy().tolist() == [
            ["Confirmed", "Nobody is that old"]
        ]

    scatter = chart(page, "scatter")
    settle(page)
    scatter.locator(".scatterlayer .point").first.hover(force=True)
    name = re.search(r"\(row \d+\)", scatter.locator(".hovertext").first.text_content())[0]
    page.mouse.down()
    page.mouse.up()
    sees(page, "1 selected row.")
    expect(page.get_by_role("heading", name=name)).to_be_visible()
    lasso_everything(page, scatter)
    sees(page, "600 selected rows")

    press(page, "Explain its prediction")
    expect(chart(page, "waterfall")).to_contain_text("Age: 400")
    assert "Traceback" not in server.log.read_text()

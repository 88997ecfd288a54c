"""A range or some levels are selected with the mouse, edited, and undone."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from evinam_core import EviNAMRegressor
from tests.browser.steps import chart, go_to, press, sees, settle
from tests.browser.test_lasso import ON_SCREEN


def drag(page, start, end):
    """From one place on the editor's axis to another."""
    settle(page)
    plot = page.locator("[class*=st-key-editing-] .js-plotly-plot")
    area = plot.locator(".nsewdrag").first
    area.hover(force=True)
    box = area.bounding_box()
    left, right = (plot.evaluate(ON_SCREEN, [x, 0])[0] for x in (start, end))
    page.mouse.move(left, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(right, box["y"] + box["height"] / 2 + 3, steps=5)
    page.mouse.up()


def test_a_drag_selects_what_is_edited(serve, visit, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(20, 96, 800), "ward": rng.choice([*"abcd"], 800)})
    y = (X["age"] - 60) ** 2 / 100 + X["ward"].map("abcd".index) + rng.normal(size=800)
    EviNAMRegressor(random_state=0, link="identity").fit(X, y).save(tmp_path / "wards.evinam")
    server = serve()
    page = visit(f"{server.url}/domain")
    sees(page, "Open a saved model")
    page.locator("input[type=file]").set_input_files(tmp_path / "wards.evinam")
    sees(page, "It needs")
    go_to(page, "Features")
    page.get_by_text("Edit this shape").click()
    sees(page, "to select a range")
    drag(page, 70, 85)
    sees(page, "If you keep it")
    expect(page.get_by_label("From", exact=True)).to_have_value("70")
    expect(page.get_by_label("To", exact=True)).to_have_value("85")
    page.get_by_label("Reason").fill("Few *old* patients")
    press(page, "Keep this edit")
    sees(page, "with 1 edit by hand")
    sees(page, "Few *old* patients")
    expect(chart(page, "shape-age")).to_contain_text("Edited by hand")

    settle(page)
    page.locator(".st-key-open-1 button").click()
    chart(page, "shape-ward")
    page.get_by_text("Edit this shape").click()
    sees(page, "to select levels")
    drag(page, 1.6, 3.4)
    sees(page, "If you keep it")
    press(page, "Keep this edit")
    sees(page, "c and d")
    settle(page)
    page.get_by_role("button", name="Undo").first.click()
    expect(page.get_by_text("Few *old* patients")).to_have_count(0)
    sees(page, "with 1 edit by hand")
    assert "Traceback" not in server.log.read_text()

"""Rows that are lassoed with the mouse are marked together, flagged or not, drawn or not."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from evinam_core import EviNAMRegressor
from tests.browser.steps import chart, download, press, sees, settle, take

# Where two values of an axis are on the screen. They are as the figure has them.
ON_SCREEN = """(plot, [x, y]) => {
    const {xaxis, yaxis} = plot._fullLayout, box = plot.getBoundingClientRect();
    return [box.x + xaxis._offset + xaxis.d2p(x), box.y + yaxis._offset + yaxis.d2p(y)];
}"""


def sites(rows, seed):
    rng = np.random.default_rng(seed)
    east = rng.random(rows) < 0.3
    X = pd.DataFrame({"x": 10 * east + rng.uniform(0, 2, rows), "y": rng.uniform(0, 2, rows)})
    return X.round(4), X["y"] + rng.normal(0, np.where(east, 5, 0.1))


def lasso_right_of(page, x):
    """Draw around all that lies to the right of ``x``."""
    settle(page)
    plot = chart(page, "scatter")
    area = plot.locator(".cursor-crosshair .nsewdrag, .nsewdrag.cursor-crosshair")
    area.hover(force=True)
    box, (left, _) = area.bounding_box(), plot.evaluate(ON_SCREEN, [x, 1])
    top, right, bottom = box["y"], box["x"] + box["width"], box["y"] + box["height"]
    page.mouse.move(left, (top + bottom) / 2)
    page.mouse.down()
    for corner in ((left, top), (right, top), (right, bottom), (left, bottom)):
        page.mouse.move(*corner, steps=3)
    page.mouse.up()


def test_a_lasso_takes_every_row_inside_it_on_either_chart(serve, visit, tmp_path):
    model = EviNAMRegressor(random_state=0).fit(*sites(1000, 0))
    model.save(tmp_path / "sites.evinam")
    batch, _ = sites(3000, 1)
    batch.loc[0, "x"] = 13
    batch.to_csv(tmp_path / "batch.csv", index=False)
    east, noise = batch["x"] > 5, model.predict_uncertainty(batch)["aleatoric"]
    assert noise[~east].max() < 0.7 < noise[east].min()

    server = serve()
    page = visit(f"{server.url}/domain")
    sees(page, "Open a saved model")
    page.locator("input[type=file]").set_input_files(tmp_path / "sites.evinam")
    sees(page, "It needs")
    page.locator("input[type=file]").set_input_files(tmp_path / "batch.csv")
    sees(page, "A lasso takes every row inside it, drawn or not")
    assert len(download(page, "scatter")) < len(batch)
    expect(chart(page, "scatter").locator(".xtitle")).to_have_text("x")

    page.get_by_text("Lasso", exact=True).click()
    lasso_right_of(page, 0.5)
    sees(page, f"{east.sum():,} rows selected")
    press(page, "Mark all as faulty")
    sees(page, f"{east.sum():,} confirmed")
    settle(page)
    page.get_by_text("All rows", exact=True).click()
    sees(page, "3,000 rows in their own order")
    settle(page)
    taken = pd.read_csv(take(page, "CSV", tmp_path))
    assert list(taken["mark"] == "Confirmed") == list(east)
    assert not taken["flagged"][east].all()

    press(page, "Deselect")
    expect(page.get_by_text("rows selected")).to_have_count(0)
    page.get_by_text("Uncertainty", exact=True).click()
    expect(chart(page, "scatter")).to_contain_text("Noise in the data")
    assert chart(page, "scatter").evaluate("plot => plot._fullLayout.xaxis.type") == "log"
    lasso_right_of(page, 0.7)
    press(page, "Mark all as fine")
    sees(page, f"0 confirmed, {east.sum():,} dismissed")
    assert "Traceback" not in server.log.read_text()

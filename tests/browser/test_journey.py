"""The main job from end to end, and what must survive a refresh."""

import signal
import sys

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

# Training waits for a file, so that a test can look at a running job for as long as it needs.
HELD_TRAINING = """
import os
from dashboard import training
from evinam_core.progress import Progress

train = training.train

def held(dataset, *, progress, cancel, **settings):
    progress(Progress(0.25, 1.0))
    while not os.path.exists("go") and not cancel.wait(0.05):
        pass
    return train(dataset, progress=progress, cancel=cancel, **settings)

training.train = held
"""


@pytest.fixture(scope="module")
def server(serve):
    return serve()


@pytest.fixture
def houses(tmp_path):
    rng = np.random.default_rng(0)
    area, town = rng.uniform(30, 200, 400).round(1), rng.choice(["North", "South"], 400)
    price = (2 * area + 50 * (town == "North") + rng.normal(0, 10, 400)).round(1)
    path = tmp_path / "houses.csv"
    pd.DataFrame({"Area": area, "Town": town, "Price": price}).to_csv(path, index=False)
    return path


def press(page, name):
    page.get_by_role("button", name=name).click()


def go_to(page, name):
    page.get_by_test_id("stTopNavLink").filter(has_text=name).click()
    expect(page.get_by_role("heading", name=name, exact=True, level=1)).to_be_visible()


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def upload(page, path):
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_role("heading", name=path.name)).to_be_visible()


def chart(page, key):
    plot = page.locator(f".st-key-{key} .js-plotly-plot")
    expect(plot).to_be_visible()
    return plot


def download(page, key):
    with page.expect_download() as file:
        page.locator(f".st-key-{key}-download button:visible").click()
    return pd.read_csv(file.value.path())


def test_upload_train_shape_waterfall(server, visit, houses):
    page = visit(f"{server.url}/data")  # The server's very first visitor, and not at Home.
    expect(page.get_by_test_id("stTopNavLink").first).to_contain_text("Home")
    upload(page, houses)
    press(page, "Continue to training")
    press(page, "Train the model")
    sees(page, "On 80 rows that it had not seen")

    press(page, "See what drives it")
    expect(chart(page, "shape-Area")).to_contain_text("Area")
    shape = download(page, "shape-Area").dropna(subset=["value"])
    assert np.polyfit(shape["value"], shape["contribution"], 1)[0] == pytest.approx(2, abs=0.2)

    go_to(page, "Rows")
    expect(chart(page, "waterfall")).to_contain_text("Town")
    page.reload()
    expect(chart(page, "waterfall")).to_contain_text("Area")
    assert "Traceback" not in server.log.read_text()


def test_home_is_one_click_from_shapes(server, visit):
    page = visit(server.url)
    press(page, "See an example")
    expect(page.locator("[class*=st-key-shape-] .js-plotly-plot").first).to_contain_text("GDP")


def test_work_survives_a_refresh_and_a_link_does_not_share_it(server, visit, houses):
    first = visit(f"{server.url}/data")
    upload(first, houses)
    first.reload()
    sees(first, "houses.csv")
    go_to(first, "Train")
    first.reload()
    sees(first, "houses.csv")

    second = visit(first.url)
    sees(second, "There is no data yet")
    go_to(second, "Data")
    upload(second, houses.rename(houses.with_name("flats.csv")))
    first.reload()
    sees(first, "houses.csv")
    assert "flats" not in first.inner_text("body")


def test_a_running_job_survives_a_refresh_and_can_be_cancelled(serve, visit):
    server = serve(HELD_TRAINING)
    page = visit(server.url)
    press(page, "See an example")
    sees(page, "Training: 25%")
    go_to(page, "Train")
    page.reload()
    chart(page, "train-live-loss")
    press(page, "Cancel")
    sees(page, "Training was cancelled.")

    press(page, "Train the model")
    sees(page, "Training: 25%")
    page.reload()
    sees(page, "Training: 25%")
    server.log.with_name("go").touch()
    sees(page, "rows that it had not seen")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl+C to one process.")
def test_ctrl_c_during_a_job_exits_cleanly(serve, visit):
    server = serve(HELD_TRAINING)
    page = visit(server.url)
    press(page, "See an example")
    sees(page, "Training: 25%")
    server.send_signal(signal.SIGINT)
    assert server.wait(timeout=90) == 0
    assert "Traceback" not in server.log.read_text()

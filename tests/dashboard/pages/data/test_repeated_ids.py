"""An id that repeats, on the Data page and in ``evinam fit``."""

import numpy as np
import pandas as pd

import evinam_core
from tests.dashboard.charts import text_of
from tests.dashboard.pages.data.test_concerns import click, fit
from tests.dashboard.pages.data.test_page import upload


def visits(name="patient"):
    """Each individual has a price of its own, which no feature explains."""
    rng, who = np.random.default_rng(0), np.repeat(np.arange(80), 4)
    codes = [f"P{number}" for number in who]
    price = rng.normal(size=80)[who] + rng.normal(0, 0.05, 320)
    return pd.DataFrame({"dose": rng.normal(size=320), "price": price, name: codes})


def test_the_page_takes_an_id_for_the_groups_and_one_click_undoes_it(open_page, workspace):
    app = upload(open_page("data"), visits().to_csv(index=False))
    roles = workspace.dataset.roles
    assert (roles.target, roles.features, roles.groups) == ("price", ("dose",), "patient")
    assert "looks like an id that repeats" in text_of(app)
    click(app, "data-Use it as a feature instead-patient")
    roles = workspace.dataset.roles
    assert (roles.features, roles.groups) == (("dose", "patient"), None)
    assert "an id that repeats" not in text_of(app)


def test_the_page_asks_where_it_could_be_either(open_page, workspace):
    app = upload(open_page("data"), visits("shop")[["shop", "dose", "price"]].to_csv(index=False))
    assert workspace.dataset.roles.features == ("shop", "dose")
    click(app, "data-New ones: hold out whole groups-shop")
    roles = workspace.dataset.roles
    assert (roles.features, roles.groups) == (("dose",), "shop")


def test_the_command_does_not_score_noise_as_skill(tmp_path):
    def r2():
        return evinam_core.load(tmp_path / "m").held_out_.model["r2"]

    assert "--no-groups" in fit(tmp_path, visits()).output
    assert r2() < 0.1
    assert "an id that repeats" not in fit(tmp_path, visits(), "--no-groups").output
    assert r2() > 0.9
    assert "add --groups shop" in fit(tmp_path, visits("shop")).output
    assert fit(tmp_path, visits(), "--no-groups", "--groups", "patient").exit_code == 2

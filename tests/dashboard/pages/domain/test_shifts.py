"""The list of shifted columns agrees with the sentence above it."""

import numpy as np
import pandas as pd

from dashboard.workspace import training
from dashboard.workspace.dataset import Dataset
from evinam_core.data.roles import Roles
from tests.dashboard.charts import install, text_of
from tests.dashboard.pages.domain.test_page import screen


def sales(start, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"day": pd.date_range(start, periods=300), "price": rng.normal(size=300)})
    return table.assign(sold=table["price"] + rng.normal(size=300))


def test_later_dates_get_no_bar(workspace, open_page):
    roles = Roles("sold", ("day", "price"), "regression")
    install(workspace, training.train(Dataset("Sales", sales("2020-01-01", 0), roles)))
    app = screen(open_page, sales("2021-01-01", 1))
    assert "**None clearly.**" in text_of(app) and "Later dates are expected" in text_of(app)
    [bar] = app.get("progress")
    assert "price" in bar.proto.text

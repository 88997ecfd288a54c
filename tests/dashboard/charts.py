"""A small mixed table to train on, and ways to read the charts on a page."""

import base64
import json
from functools import cache

import numpy as np
import pandas as pd

from dashboard.workspace import training
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.trained import Trained
from evinam_core.data.roles import Roles

ODD = "a*b*c $x$ <b>"
FEATURES = ("income", "rooms", "grade", "sold", "garden", ODD)
SETTINGS = [
    (task, evidence)
    for task in ("regression", "classification")
    for evidence in ("counted", "learned")
]


def houses(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    grades = rng.integers(0, 3, rows)
    table = pd.DataFrame(
        {
            "street": rng.choice(["Ash Lane", "Oak Road", "Elm Way"], rows),
            "income": rng.lognormal(3, 1.2, rows),
            "rooms": rng.integers(1, 5, rows),
            "grade": pd.Categorical.from_codes(grades, ["low", "mid", "high"], ordered=True),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
            "garden": rng.random(rows) < 0.5,
            ODD: rng.normal(size=rows),
        }
    )
    price = 20 * np.log(table["income"]) + 5 * table["rooms"] + 8 * (grades == 1)
    table["price"] = price + rng.normal(0, 3, rows)
    table["band"] = pd.qcut(table["price"], 3, labels=["cheap", "fair", "dear"]).astype(str)
    table.loc[5::10, ["income", "grade", "sold"]] = None
    return table


@cache
def fitted(task, evidence):
    target = "price" if task == "regression" else "band"
    dataset = Dataset("Houses", houses(), Roles(target, FEATURES, task, "street"))
    return training.train(dataset, evidence=evidence)


def install(workspace, trained):
    """Give the workspace this model, as if it had just been trained."""
    workspace.set_dataset(trained.dataset)
    workspace.trained = Trained(
        trained.model,
        trained.dataset,
        trained.split,
        trained.scores,
        0,
        evaluation=trained.evaluation,
    )
    return workspace.trained


def charts(app):
    """The page's figures by key, with their arrays decoded."""

    def decode(item):
        if "bdata" in item:
            return np.frombuffer(base64.b64decode(item["bdata"]), item["dtype"])
        return item

    assert not app.exception
    return {
        chart.proto.id.split("-", 2)[2]: json.loads(chart.proto.spec, object_hook=decode)
        for chart in app.get("plotly_chart")
    }


def widget(widgets, label):
    """The first of ``widgets`` whose label holds ``label``."""
    return next(found for found in widgets if label in found.label)


def text_of(app):
    return " ".join(element.value for element in [*app.subheader, *app.markdown, *app.caption])

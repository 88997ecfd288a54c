"""Beside a shape, an interaction is named if the data show one, and only then."""

import time

import numpy as np
import pandas as pd

from dashboard.workspace import training
from dashboard.workspace.dataset import Dataset
from evinam_core.data.roles import Roles
from evinam_core.diagnostics.advice import advise
from tests.dashboard.charts import install, text_of, widget


def trained_on(seed, rows, strength=0, task="regression"):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 5)), columns=[*"abcde"])
    table["e"] += table["a"]
    a, b, c, d, e = table.to_numpy().T
    y = 2 * a + np.sin(2 * b) + e + strength * (a * b + 0.7 * c * d)
    y += rng.normal(size=rows) * (1 + 0.5 * (c > 0))
    table["y"] = y if task == "regression" else y > 0
    return training.train(Dataset("Toy", table, Roles("y", (*"abcde",), task)))


def test_additive_tables_get_no_note():
    for seed, rows in enumerate([60, 150, 400, 1000] * 2):
        trained = trained_on(seed, rows, task="regression" if seed < 4 else "classification")
        data = trained.dataset
        advice = advise(trained.model, data.table, data.roles, trained.split.train)
        assert not any(map(advice.partner, "abcde"))


def test_one_click_adds_the_pair_and_keeps_earlier_ones(open_page, workspace):
    install(workspace, trained_on(0, 600, strength=2))

    def shape_of(feature):
        workspace.trained.picks.feature = feature
        app = open_page("features")
        while workspace.advising.active:
            time.sleep(0.02)
        return app.run()

    for feature, partner in ("ab", "dc"):
        app = shape_of(feature)
        assert f"depends on **{partner}**" in text_of(app)
        widget(app.button, "Add this pair").click().run()
        while workspace.job.active:
            time.sleep(0.02)
        assert workspace.trained.picks.feature == feature
    assert set(workspace.trained.model.pairs_.values()) == {("a", "b"), ("c", "d")}
    assert "depends on" not in text_of(shape_of("a"))

import numpy as np
import pytest

from dashboard.workspace import training
from dashboard.workspace.dataset import Dataset
from evinam_core.data.roles import Roles
from tests.dashboard.charts import (
    FEATURES,
    SETTINGS,
    charts,
    fitted,
    houses,
    install,
    text_of,
    widget,
)


def references(app):
    table = app.dataframe[-1].value
    return dict(table.loc[table.iloc[:, -1] == "reference", ["Feature", "Value"]].to_numpy())


@pytest.mark.parametrize(("task", "evidence"), SETTINGS)
def test_the_table_lists_every_feature_and_names_its_measure(task, evidence, workspace, open_page):
    model = install(workspace, fitted(task, evidence)).model
    app = open_page("features")
    table = app.dataframe[-1].value
    measures = {"target": "Difference", "log": "Ratio", "log_odds": "Odds ratio"}
    assert table.columns[2] == measures.get(model.shape_scale, "Difference in points")
    assert set(table["Feature"]) == set(FEATURES)
    assert ("95% interval" in table) == (evidence == "counted")
    assert text_of(app).count("These are associations") == 1
    assert "do not quote" not in text_of(app)


def test_features_that_move_together_are_not_to_be_quoted(workspace, open_page):
    table = houses().assign(monthly=lambda table: table["income"] / 12)
    roles = Roles("price", ("income", "monthly", "rooms"), "regression")
    install(workspace, training.train(Dataset("Houses", table, roles)))
    assert "**income** and **monthly** can hardly change" in text_of(open_page("features"))


def test_references_and_the_level_reach_the_plot(workspace, open_page):
    model = install(workspace, fitted("regression", "counted")).model
    app = open_page("features")
    defaults = references(app)
    widget(app.number_input, "Reference").set_value(33.0).run()
    for feature, label in (("grade", "missing"), ("garden", "True"), ("sold", None)):
        widget(app.selectbox, "Set the reference of").set_value(feature).run()
        picker = widget(app.selectbox, "Reference")
        lines = len(app.dataframe[-1].value)
        picker.set_value(label := label or picker.options[0]).run()
        assert references(app)[feature] == label
        assert len(app.dataframe[-1].value) == lines
    assert references(app)["income"] == "33"

    widget(app.button_group, "Interval").set_value(0.9).run()
    widget(app.multiselect, "Features to draw").set_value(["income"]).run()
    dots = charts(app)["effects"]["data"][0]
    own = model.effects({"income": 33}).query("feature == 'income' and low < high")
    np.testing.assert_allclose(dots["x"], own["effect"])
    np.testing.assert_allclose(dots["x"] + dots["error_x"]["array"], own["high"])

    widget(app.button, "Reset all").click().run()
    assert references(app) == defaults

import datetime
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import special

from dashboard.pages.rows import browser, finder
from dashboard.widgets import report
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


def ends(figure):
    """A waterfall's start and end."""
    return next(trace["x"] for trace in figure["data"] if trace.get("mode") == "markers")


def shown(figure):
    texts = figure["data"][-1]["text"]
    for old, new in (("<b>", ""), ("</b>", ""), ("&#37;", ""), ("−", "-")):
        texts = [text.replace(old, new) for text in texts]
    return [Decimal(text.strip()) for text in texts]


def features_of(trained, row):
    return trained.dataset.table.iloc[[row]][list(FEATURES)]


@pytest.fixture
def trained(workspace):
    return install(workspace, fitted("regression", "counted"))


@pytest.mark.parametrize(("task", "evidence"), SETTINGS)
@pytest.mark.parametrize("row", [0, 5], ids=["complete", "with missing values"])
def test_the_waterfall_ends_at_the_prediction(task, evidence, row, workspace, open_page):
    trained = install(workspace, fitted(task, evidence))
    workspace.selected_row = row
    app = open_page("rows")
    figures, values, model = charts(app), features_of(trained, row), trained.model
    regression = task == "regression"
    expected = model.predict(values)[0] if regression else model.predict_proba(values).max()
    for key in ("waterfall", "comparison"):
        end = ends(figures[key])[1]
        assert (end if regression else special.expit(end)) == pytest.approx(expected)
        if regression:
            *steps, end = shown(figures[key])
            assert sum(steps) == end
    labels = figures["waterfall"]["layout"]["yaxis"]["ticktext"]
    assert ("income: missing" in labels) == (row == 5)
    assert {"epistemic", "interval" if regression else "chances"} < figures.keys()
    assert ("aleatoric" in figures) == regression
    assert widget(app.metric, "True")


def test_name_and_number_pick_the_same_row_counted_from_one(trained, workspace, open_page):
    app = open_page("rows")
    row = int(trained.split.train[7])
    widget(app.number_input, "Row number").set_value(row + 1).run()
    assert workspace.selected_row == widget(app.selectbox, "street").value == row
    assert "learned from this row" in text_of(app)
    fair = trained.evaluation.predictions["prediction"][row]
    said = re.search(r"did not see this row predicted \*\*([\d.]+)", text_of(app).replace("\\", ""))
    assert float(said[1]) == pytest.approx(fair, abs=0.06)
    widget(app.selectbox, "street").set_value(0).run()
    assert widget(app.number_input, "Row number").value == 1
    assert len(set(widget(app.selectbox, "street").options)) == 400


def test_a_long_table_is_searched_and_listed_in_part(trained, open_page, monkeypatch):
    monkeypatch.setattr(finder, "MOST_NAMES", 20)
    app = open_page("rows")
    app.text_input[0].set_value("oak").run()
    names = widget(app.selectbox, "street")
    assert len(names.options) == 20
    assert all(name.startswith("Oak Road") for name in names.options)
    assert f"first 20 of {(houses()['street'] == 'Oak Road').sum()} found" in names.label


def test_the_table_sorts_all_rows_before_it_cuts_them(trained, open_page, monkeypatch):
    monkeypatch.setattr(browser, "MOST_ROWS", 10)
    app = open_page("rows")
    widget(app.toggle, "Browse").set_value(True).run()
    widget(app.selectbox, "Sort by").set_value("Size of the miss")
    widget(app.toggle, "Largest first").set_value(True).run()
    table = trained.dataset.table
    miss = (trained.model.predict(table[list(FEATURES)]) - table["price"]).abs()
    listed = app.dataframe[0].value
    assert list(listed["0"]) == list(miss.nlargest(10).index + 1)
    assert set(listed["1"]) == {"Tested"}
    assert "first 10 of 400 rows" in text_of(app)


def test_a_classifiers_table_lists_its_worst_mistakes_first(workspace, open_page):
    install(workspace, fitted("classification", "counted"))
    app = open_page("rows")
    widget(app.toggle, "Browse").set_value(True).run()
    widget(app.selectbox, "Sort by").set_value("Size of the miss").run()
    truth, predicted = (app.dataframe[0].value[column] for column in "34")
    assert truth.iloc[0] == predicted.iloc[0]
    assert truth.iloc[-1] != predicted.iloc[-1]


def test_the_likeliest_cases_are_one_click_away(workspace, open_page, monkeypatch):
    monkeypatch.setattr(browser, "MOST_ROWS", 10)
    trained = install(workspace, fitted("classification", "counted"))
    trained.picks.browsing, trained.picks.target_class = True, 2
    app = open_page("rows")
    widget(app.button, "Likeliest first").click().run()
    chances = trained.model.predict_proba(trained.dataset.table[list(FEATURES)])[:, 2]
    np.testing.assert_allclose(app.dataframe[0].value["5"], np.sort(chances)[::-1][:10])


def test_one_choice_of_class_holds_across_rows_pages_and_the_report(workspace, open_page):
    trained = install(workspace, fitted("classification", "counted"))
    workspace.selected_row = int(trained.dataset.table["price"].argmin())
    app = open_page("rows")
    widget(app.selectbox, "Class").set_value(2).run()
    widget(app.number_input, "Row number").set_value(
        int(trained.dataset.table["price"].argmax()) + 1
    ).run()
    assert charts(app)["waterfall"]["layout"]["xaxis"]["title"]["text"].endswith("fair")
    assert widget(open_page("features").selectbox, "Class").value == 2
    trained.picks.confidence_level = 0.8
    page = report._page(trained).decode()
    assert "<option selected>fair<" in page
    assert "80% band" in page
    assert "90% band" not in page
    widget(app.button, "predicted class").click().run()
    assert widget(app.selectbox, "Class").value == 1


def test_a_what_if_is_put_down_to_the_edited_value_alone(workspace, open_page):
    install(workspace, fitted("classification", "counted"))
    workspace.selected_row = 0
    app = open_page("rows")
    widget(app.number_input, "income").set_value(300.0).run()
    (step,) = charts(app)["comparison"]["layout"]["yaxis"]["ticktext"][1:-1]
    assert step.startswith("income")
    assert "All of the difference comes from **income**" in text_of(app)


@pytest.mark.parametrize(
    ("kind", "feature", "typed", "value"),
    [
        ("number_input", "income", 300.0, 300.0),
        ("number_input", "income", None, np.nan),
        ("number_input", "rooms", 2.5, 2.5),
        ("selectbox", "grade", None, None),
        ("date_input", "sold", datetime.date(2031, 5, 6), pd.Timestamp("2031-05-06")),
        ("date_input", "sold", None, pd.NaT),
    ],
)
def test_an_edit_redraws_and_reset_undoes_it(
    kind, feature, typed, value, trained, workspace, open_page
):
    workspace.selected_row = 0
    app = open_page("rows")
    before = ends(charts(app)["waterfall"])[1]
    widget(app.get(kind), feature).set_value(typed).run()
    expected = trained.model.predict(features_of(trained, 0).assign(**{feature: value}))[0]
    assert ends(charts(app)["waterfall"])[1] == pytest.approx(expected)
    assert ends(charts(app)["comparison"]) == pytest.approx([before, expected])
    assert "edited" in text_of(app)
    assert not any("True" in metric.label for metric in app.metric)
    pd.testing.assert_frame_equal(trained.dataset.table, houses())

    app.button(key="reset").click().run()
    assert ends(charts(app)["waterfall"])[1] == before
    assert "edited" not in text_of(app)


def test_edits_outlast_a_refresh_but_stay_with_their_row_and_model(trained, workspace, open_page):
    workspace.selected_row = 0
    garden = widget(open_page("rows").selectbox, "garden")
    flipped = str(garden.value == "False")
    garden.set_value(flipped).run()
    app = open_page("rows")
    assert widget(app.selectbox, "garden").value == flipped
    assert "edited" not in text_of(widget(app.number_input, "Row number").set_value(2).run())
    assert "edited" in text_of(widget(app.number_input, "Row number").set_value(1).run())
    install(workspace, trained)
    assert widget(app.run().selectbox, "garden").value != flipped


def test_two_rows_are_compared(trained, workspace, open_page):
    workspace.selected_row = 0
    app = open_page("rows")
    [number for number in app.number_input if number.label == "Row number"][1].set_value(6).run()
    expected = [trained.model.predict(features_of(trained, row))[0] for row in (5, 0)]
    assert ends(charts(app)["comparison"]) == pytest.approx(expected)
    assert f"**{'higher' if expected[1] > expected[0] else 'lower'}**" in text_of(app)

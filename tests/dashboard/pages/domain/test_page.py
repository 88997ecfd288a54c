from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dashboard.pages.domain import download, listing
from dashboard.pages.rows import finder
from dashboard.workspace import loading, screening, training
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.facts import Upload
from dashboard.workspace.review import Marks
from dashboard.workspace.trained import Trained
from evinam_core.data.read.options import ReadOptions
from evinam_core.data.roles import Roles
from evinam_core.text.formatting import format_percent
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

ODD_ROWS = {3, 8, 11}


def new_houses():
    table = houses(60, seed=1).astype({"grade": object})
    table.loc[3, "rooms"], table.loc[8, "grade"], table.loc[11, "income"] = 40, "palace", 1e7
    table.insert(0, "id", [f"{number:04}" for number in range(60)])
    return table.rename(columns={"rooms": " ROOMS"}).iloc[:, ::-1]


def upload(app, table, name="new.csv"):
    app.file_uploader[0].upload(name, table.to_csv(index=False).encode(), "text/csv").run()
    assert not app.exception
    return app


def screen(open_page, table):
    app = open_page("domain")
    if not app.file_uploader:
        widget(app.segmented_control, "Rows to screen").set_value(True).run()
    return upload(app, table)


def dots(app):
    """The scatter's rows, by status."""
    figure = next(figure for key, figure in charts(app).items() if "scatter" in key)
    return {trace["name"]: set(trace.get("customdata", ())) for trace in figure["data"]}


@pytest.fixture
def trained(workspace):
    return install(workspace, fitted("regression", "counted"))


@pytest.mark.parametrize(("task", "evidence"), SETTINGS)
def test_held_out_rows_are_flagged_as_the_model_says(task, evidence, workspace, open_page):
    trained = install(workspace, fitted(task, evidence))
    app = open_page("domain")
    widget(app.select_slider, "ordinary rows").set_value(10).run()
    verdicts = trained.evaluation.folds[0].model.check_domain(
        houses().iloc[trained.split.test], 0.1
    )
    assert dots(app)["Flagged"] == set(verdicts.index[verdicts["flagged"]])
    reasons, flagged = app.dataframe[0].value["reason"], verdicts["flagged"]
    assert reasons[verdicts.index[flagged]].tolist() == verdicts["reason"][flagged].tolist()
    assert reasons[verdicts.index[~flagged]].str.startswith("Not flagged: ").all()
    assert widget(app.metric, "chance").value == "8"
    assert {"placement", "hand-off"} < charts(app).keys()


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_an_opened_model_screens_and_explains_an_upload(task, workspace, open_page):
    workspace.open_model(Trained(fitted(task, "counted").model, file_name="m.evinam"))
    assert widget(open_page("rows").button, "Upload a table")
    app = screen(open_page, new_houses().drop(columns=["price", "band"]))
    assert dots(app)["Flagged"] >= ODD_ROWS
    assert "hand-off" not in charts(app)
    heading, reason = app.dataframe[0].value.iloc[0][["label", "reason"]]
    verdict = app.warning[0].value
    assert reason
    widget(app.button, "Explain its prediction").click().run()
    app = open_page("rows")
    assert app.subheader[0].value.replace("\\", "") == heading
    assert app.warning[0].value == verdict
    assert "waterfall" in charts(widget(app.toggle, "Browse").set_value(True).run())


def test_marks_stay_with_their_row_and_go_into_the_download(trained, workspace, open_page):
    app = screen(open_page, new_houses())
    widget(app.button, "Next").click().run()
    row = int(app.dataframe[0].value.index[1])
    widget(app.segmented_control, "decision").set_value("Dismissed").run()
    widget(app.text_input, "Note").set_value("=checked").run()
    widget(app.select_slider, "ordinary rows").set_value(10).run()

    upload(app, new_houses().drop(columns="income"), "bad.csv")
    assert "income" in app.error[0].value
    trained = install(workspace, fitted("regression", "learned"))
    app = open_page("domain")
    assert dots(app)["Dismissed"] == {row}
    assert widget(app.select_slider, "ordinary rows").value == 10

    screened = screening.uploaded(trained, workspace.review.upload)
    marks = workspace.review.marks[screened.key]
    everything = download.table(screened, marks, 0.01, None)
    assert list(everything.columns[: new_houses().shape[1]]) == list(new_houses().columns)
    assert list(everything["id"]) == list(new_houses()["id"])
    expected = trained.model.check_domain(new_houses(), 0.01)
    assert list(everything["reason"]) == list(expected["reason"])
    oddest = download.table(screened, marks, 0.01, 10)
    marked = oddest.loc[oddest["mark"] != "", ["id", "mark", "note"]]
    assert marked.to_numpy().tolist() == [[f"{row:04}", "Dismissed", "=checked"]]

    upload(app, new_houses().assign(income=new_houses()["income"] + 1))
    assert "Dismissed" not in dots(app)
    assert "1 other row" in text_of(app)
    assert dots(upload(app, new_houses()))["Dismissed"] == {row}


def test_marks_follow_into_a_corrected_file_and_both_are_kept(trained, workspace, open_page):
    table = new_houses().drop(columns="street")
    app, work = screen(open_page, table), workspace.review
    first = work.current
    work.marks[first].decide(3, "Confirmed")
    work.marks[first].note(8, "No such grade")
    corrected = table.drop(index=8).replace({" ROOMS": {40: 4}}).iloc[::-1]
    upload(app.run(), corrected, "corrected.csv")
    assert dots(app)["Confirmed"] == {list(corrected["id"]).index("0003")}
    assert "followed 1 of 2 marked rows" in text_of(app)
    assert download.all_marks(list(work.marks.values())).to_dict("list") == {
        "table": ["new.csv", "new.csv", "corrected.csv"],
        "row": [4, 9, 56],
        "id": ["0003", "0008", "0003"],
        "mark": ["Confirmed", "", "Confirmed"],
        "note": ["", "No such grade", ""],
    }

    assert dots(app.button(key=f"show-{first}").click().run())["Confirmed"] == {3}
    assert dots(app.button(key=f"remove-{first}").click().run())["Confirmed"] == {55}
    assert first not in work.marks
    app.button(key=f"remove-{work.current}").click().run()
    assert not (work.batches or app.exception)
    assert "It needs" in text_of(app)


def test_expected_values_belong_to_one_table(trained, workspace, open_page):
    app = screen(open_page, houses(60).assign(rooms=99))
    first = workspace.review.current
    widget(app.toggle, "Expect new").set_value(True).run()
    upload(app, houses(60, seed=2).assign(rooms=620))
    assert not widget(app.toggle, "Expect new").value
    assert widget(app.metric, "Flagged").value == "60"
    assert widget(app.button(key=f"show-{first}").click().run().toggle, "Expect new").value


def test_held_out_marks_outlast_a_correction_and_other_roles(workspace):
    content = houses().to_csv(index=False).encode()
    dataset = loading.load(Upload("houses.csv", content), ReadOptions())
    screened = screening.held_out(install(workspace, training.train(dataset)))
    row = int(screened.rows[0])
    screened.marks_in(workspace.review).decide(row, "Confirmed")
    dataset = loading.with_replacements(dataset, "rooms", {"3": None})
    assert dataset.table["rooms"].isna().sum() > screened.dataset.table["rooms"].isna().sum()
    roles = replace(dataset.roles, features=dataset.roles.features[1:])
    again = screening.held_out(training.train(loading.with_roles(dataset, roles)))
    assert again.marks_in(workspace.review).decisions == {row: "Confirmed"}


def test_a_mark_outlasts_retraining_with_other_held_out_rows(trained, workspace, open_page):
    app = open_page("domain")
    screened = screening.held_out(trained)
    again = training.train(trained.dataset, random_state=1)
    both, gone = (
        int(pick(trained.split.test, again.split.test)[0])
        for pick in (np.intersect1d, np.setdiff1d)
    )
    for row in (both, gone):
        workspace.review.marks[screened.key].decide(row, "Confirmed")
    install(workspace, again)
    assert dots(app.run())["Confirmed"] == {both}
    assert "1 other row" in text_of(app)


def test_a_long_list_is_paged_and_a_click_scores_nothing(trained, open_page, monkeypatch):
    monkeypatch.setattr("dashboard.pages.domain.charts.MOST_FLAGGED_DOTS", 5)
    monkeypatch.setattr(listing, "PAGE", 25)
    app = screen(open_page, houses(60).assign(rooms=99))
    monkeypatch.setattr(screening, "score_rows", None)
    assert len(dots(app)["Flagged"]) == 5
    assert "5 of the 60 flagged" in text_of(app)
    assert "more than chance explains" in text_of(app)
    pages = [
        widget(app.number_input, "Page").set_value(page).run().dataframe[0].value
        for page in (1, 2, 3)
    ]
    assert sorted(pd.concat(pages).index) == list(range(60))


def test_expected_new_values_stop_burying_the_other_flags(trained, workspace, open_page):
    app = screen(open_page, new_houses().assign(**{" ROOMS": 99}))
    assert len(dots(app)["Flagged"]) == 60
    widget(app.toggle, "Expect new values").set_value(True).run()
    assert {8, 11} <= dots(app)["Flagged"]
    assert len(dots(app)["Flagged"]) < 10
    assert "above the training range" not in " ".join(app.dataframe[0].value["reason"][2:])
    domain_row = next(iter(dots(app)["Not flagged"]))
    rows = widget(open_page("rows").segmented_control, "Table").set_value(True).run()
    assert widget(rows.number_input, "Row number").set_value(domain_row + 1).run().success


def test_a_row_of_weight_0_is_not_said_to_lack_a_target():
    table = houses().assign(weight=np.r_[0, np.ones(399)])
    table.loc[1, "price"] = np.nan
    roles = Roles("price", FEATURES, "regression", weights="weight")
    uses = finder.row_uses(training.train(Dataset("houses", table, roles)))
    assert list(uses[:2]) == ["No weight", "No target"]


def test_the_rows_page_follows_edits_with_its_verdict_and_chance(trained, workspace, open_page):
    values = houses()[list(FEATURES)]
    workspace.selected_row = row = int(trained.model.check_domain(values)["p_value"].idxmax())
    app = open_page("rows")
    assert "Not flagged" in app.success[0].value
    limit = float(trained.model.predict_interval(values.iloc[[row]], 0.5)[0, 1])
    widget(app.number_input, "Limit").set_value(limit).run()
    assert format_percent(0.25) in text_of(app).replace("\\", "")
    widget(app.number_input, "rooms").set_value(40.0).run()
    assert "rooms" in app.warning[0].value
    assert not app.success


def test_the_rows_page_keeps_two_tables_apart(trained, workspace, open_page):
    screen(open_page, new_houses())
    workspace.selected_row = 3
    app = open_page("rows")
    widget(app.segmented_control, "Table").set_value(True).run()
    widget(app.number_input, "Row number").set_value(4).run()
    assert widget(app.number_input, "rooms").value == 40
    workspace.selected_row = 3  # As a click on the Features page does.
    assert widget(app.run().number_input, "rooms").value == houses()["rooms"][3]


def test_held_out_rows_are_downloaded_as_their_file_had_them():
    table = houses()[["rooms", "price"]].assign(area=[f"{n % 90}.50 €" for n in range(400)])
    origin = loading.Upload("houses.csv", table.to_csv(index=False).encode())
    trained = training.train(loading.load(origin, ReadOptions()))
    taken = download.table(screening.held_out(trained), Marks(""), 0.01, 5)
    assert set(taken["row"] - 1) < set(trained.split.test)
    assert list(taken["area"]) == list(table["area"][taken["row"] - 1])


def test_excel_is_not_offered_for_a_text_that_no_cell_holds(trained, open_page):
    def offered(app):
        return not widget(app.get("download_button"), "Excel").proto.disabled

    app = screen(open_page, new_houses())
    assert offered(app) and "apostrophe" in widget(app.get("download_button"), "CSV").proto.help
    upload(app, new_houses().assign(essay=["word " * 7000] + [""] * 59))
    assert not offered(app) and "longer than an Excel cell holds" in text_of(app)


def test_the_map_follows_the_flag_until_columns_are_chosen(trained, open_page):
    def axes():
        return [
            box.options[box.value] for box in (widget(app.selectbox, n) for n in ("Across", "Up"))
        ]

    app = screen(open_page, new_houses())
    for _ in ODD_ROWS:
        assert app.dataframe[0].value["reason"][screened_row(trained)].startswith(axes()[0])
        widget(app.button, "Next").click().run()
    across, up = axes()
    widget(app.selectbox, "Across").set_value(widget(app.selectbox, "Up").value).run()
    widget(app.button, "Previous").click().run()
    assert axes() == [up, across]
    widget(app.button, "explain the ringed row").click().run()
    assert app.dataframe[0].value["reason"][screened_row(trained)].startswith(axes()[0])


def screened_row(trained):
    (picks,) = trained.picks.of_upload.values()
    return picks.focus.row


def test_selected_rows_are_marked_together_and_keep_their_notes(trained, workspace, open_page):
    app = screen(open_page, new_houses())
    rows = sorted([3, *sorted(dots(app)["Not flagged"])[:2]])
    marks = workspace.review.marks[workspace.review.current]
    marks.note(3, "Too many.")
    trained.picks.of_upload[workspace.review.current].focus.select(rows)
    assert "3 rows selected**, 1 flagged" in text_of(app.run())
    widget(app.button, "Mark all as faulty").click().run()
    assert dots(app)["Confirmed"] == set(rows)
    widget(app.text_input, "note to all").set_value("One site").run()
    assert marks.notes == dict.fromkeys(rows, "One site") | {3: "Too many. One site"}
    widget(app.button, "Unmark all").click().run()
    assert not marks.decisions

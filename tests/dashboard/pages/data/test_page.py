import io

import numpy as np
import pandas as pd
import pytest

from dashboard.workspace.dataset import Dataset
from dashboard.workspace.trained import Trained
from evinam_core.data.roles import Roles
from evinam_core.data.samples import SAMPLES
from tests.openml_stand_in import openml_server  # noqa: F401


def shops(rows=40):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "shop": [f"Shop {n}" for n in range(rows)],
            "chain": "Ours",
            "zone": rng.integers(1, 4, rows),
            "*area*": rng.uniform(10, 90, rows).round(1),
            "open": rng.choice(["yes", "no"], rows),
            "sales": rng.uniform(1, 9, rows).round(2),
        }
    )


def run(widget):
    app = widget.run()
    assert not app.exception
    return app


def upload(app, content, name="shops.csv"):
    return run(app.file_uploader[0].upload(name, content.encode(), "text/csv"))


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def captions(app):
    return "\n".join(caption.value for caption in app.caption).replace("\\", "")


@pytest.fixture
def page(open_page):
    return upload(open_page("data"), shops().to_csv(index=False))


def test_an_upload_gets_roles_and_reasons(page, workspace):
    assert workspace.dataset.roles == Roles(
        "sales", ("zone", "*area*", "open"), "regression", "shop"
    )
    assert "**chain** is left out. It has the same value in every row." in captions(page)
    assert page.dataframe[0].value["*area*"].tolist() == shops()["*area*"].tolist()
    assert run(page.button(key="data-continue").click()).title[0].value == "Train"


@pytest.mark.parametrize("key", ["gapminder", "wine"])
def test_a_sample_comes_with_its_roles(open_page, workspace, key):
    app = run(open_page("data").button(key=f"data-sample-{key}").click())
    assert workspace.dataset.roles == SAMPLES[key].roles(SAMPLES[key].load())
    assert app.selectbox(key="data-target").value == SAMPLES[key].target


def test_choices_are_kept_after_a_refresh(page, open_page, workspace):
    run(page.multiselect(key="data-features").unselect("zone"))
    run(page.selectbox(key="data-target").select("open"))
    assert workspace.dataset.roles == Roles("open", ("*area*", "sales"), "classification", "shop")
    refreshed = open_page("data")
    assert refreshed.selectbox(key="data-task").value == "classification"
    assert refreshed.multiselect(key="data-features").value == ["*area*", "sales"]


def test_roles_that_cannot_be_trained_on_say_why(page):
    run(page.selectbox(key="data-task").select("classification"))
    assert "Use regression" in page.warning[0].value
    assert page.button(key="data-continue").disabled


def test_only_a_real_change_drops_the_model(open_page, workspace):
    sample = SAMPLES["gapminder"]
    table = sample.load()
    workspace.set_dataset(Dataset(sample.title, table, sample.roles(table)))
    workspace.trained = model = Trained("model", workspace.dataset)
    app = run(labelled(open_page("data").button, "Read again").click())
    assert workspace.trained is model
    run(app.multiselect(key="data-features").select("Population"))
    assert workspace.trained is None


def test_a_failed_load_keeps_the_data_and_can_be_mended(page, desk):
    before = desk.workspace.dataset
    upload(page, "day,n\n01/02/2024,1\n03/04/2024,2\n", "days.csv")
    assert "order of dates" in page.error[0].value
    assert desk.workspace.dataset is before
    labelled(page.selectbox, "Order of dates").select(True)
    run(labelled(page.button, "Read again").click())
    assert desk.workspace.dataset.table["day"].dt.month.tolist() == [2, 4]
    assert not page.error


def test_a_type_can_be_changed_without_losing_the_choices(page, workspace):
    run(page.multiselect(key="data-features").unselect("open"))
    labelled(page.multiselect, "Change the type of these columns").select("zone")
    labelled(page.selectbox, "To").select("category")
    run(labelled(page.button, "Read again").click())
    assert list(workspace.dataset.table["zone"].cat.categories) == ["1", "2", "3"]
    assert workspace.dataset.roles.features == ("zone", "*area*")


def test_what_was_set_aside_is_shown(open_page):
    table = shops().astype(object)
    table.loc[3, "sales"] = "ask"
    app = upload(open_page("data"), "Our shops\n" + table.to_csv(index=False, sep=";"))
    assert "ask" in app.warning[0].value
    assert "Column names" in captions(app) and "row 2" in captions(app)
    assert "no target: 1" in captions(app)


def test_openml_from_the_papers_list(openml_server, open_page, workspace):  # noqa: F811
    app = open_page("data")
    assert not openml_server.requests
    run(app.button(key="data-openml-download-paper").click())
    assert workspace.dataset.roles == Roles("price", ("rooms", "town"), "regression", "parcel")


@pytest.mark.parametrize("query", ["7", "tiny"])
def test_openml_by_id_or_name(openml_server, open_page, workspace, query):  # noqa: F811
    app = open_page("data")
    app.text_input(key="data-openml-query").set_value(query)
    run(app.button(key="data-openml-search").click())
    assert app.text[0].value == "Made-up **houses** for tests."
    assert workspace.dataset is None
    run(app.button(key="data-openml-download-match").click())
    assert workspace.dataset.title == "tiny_houses"


def test_openml_offline_keeps_the_data(openml_server, page, workspace):  # noqa: F811
    openml_server.stop()
    run(page.button(key="data-openml-download-paper").click())
    assert "cannot be reached" in page.error[0].value
    assert workspace.dataset.title == "shops.csv"


def test_the_sheet_is_chosen_under_the_heading(open_page, workspace):
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as book:
        shops().to_excel(book, sheet_name="Now", index=False)
        shops(30).to_excel(book, sheet_name="Before", index=False)
        pd.DataFrame().to_excel(book, sheet_name="Blank")
    app = run(open_page("data").file_uploader[0].upload("shops.xlsx", buffer.getvalue()))
    label = "Sheet (the workbook has 3)"
    run(labelled(app.selectbox, label).select("Before"))
    assert len(workspace.dataset.table) == 30
    run(labelled(app.selectbox, label).select("Blank"))
    assert "empty" in app.error[0].value
    assert labelled(app.selectbox, label).value == "Before"

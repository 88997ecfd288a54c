import pytest

from tests.dashboard.charts import SETTINGS, charts, fitted, install, text_of, widget


@pytest.mark.parametrize(("task", "evidence"), SETTINGS[:3])
def test_any_column_but_the_target_divides_the_rows(task, evidence, workspace, open_page):
    trained = install(workspace, fitted(task, evidence))
    table, app = trained.dataset.table, open_page("quality")
    assert widget(app.selectbox, "Group the rows by").value == "street"  # It is no feature.
    columns = widget(app.selectbox, "Group the rows by").options
    assert columns == list(table.columns.drop(trained.dataset.roles.target))
    for column in columns:
        widget(app.selectbox, "Group the rows by").set_value(column).run()
        assert not app.exception
        shown = next(each.value for each in app.dataframe if "Group" in each.value)
        assert shown["Rows"].astype(int).sum() == trained.scores.rows
        has_missing = table[column].iloc[trained.evaluation.positions].isna().any()
        assert (shown["Group"].iloc[-1] == "missing") == has_missing
        if figure := charts(app).get("subgroups"):
            assert figure["layout"]["yaxis"]["ticktext"] == list(shown["Group"])
        else:
            assert "too few rows or cases to tell" in text_of(app)

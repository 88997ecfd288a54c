"""The pages say of a reopened project just what they said before."""

from dataclasses import fields

import pytest

from dashboard.workspace.store.schema import Project
from tests.dashboard.charts import text_of
from tests.dashboard.workspace.store import examples


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_quality_and_rows_show_the_same(task, store, workspace, open_page):
    def shown(source):
        for each in fields(Project):
            setattr(workspace, each.name, getattr(source, each.name))
        apps = [open_page("rows"), quality := open_page("quality")]
        picker = next(each for each in quality.selectbox if each.label == "Model to check")
        for name in picker.options:
            workspace.trained.picks.checked_model = name
            apps.append(open_page("quality"))
        assert len(apps) > 3
        return [
            (
                text_of(app),
                [chart.proto.spec for chart in app.get("plotly_chart")],
                [each.value.to_csv() for each in app.table],
            )
            for app in apps
        ]

    whole = examples.whole()
    whole.trained.picks.edits = {}
    if task == "regression":
        whole.set_dataset(whole.earlier[0].dataset)
    store.keep(whole)
    reopened = store.open(whole.id)
    assert shown(reopened) == shown(whole)

from dashboard.workspace import screening
from evinam_core.diagnostics.batch import judge_screened
from tests.dashboard.charts import charts, fitted, houses, install, text_of, widget
from tests.dashboard.pages.domain.test_page import screen


def test_doubled_targets_come_first_and_ordinary_ones_pass(workspace, open_page):
    target = install(workspace, fitted("regression", "counted")).model.target_name_
    table = houses(200, seed=1)
    assert "not clearly worse" in screen(open_page, table).success[0].value
    app = screen(open_page, table.assign(**{target: 2 * table[target]}))
    assert "worse on these rows" in app.error[0].value
    assert not app.success


def test_a_mistyped_cell_is_quoted_as_written(workspace, open_page):
    trained = install(workspace, fitted("regression", "counted"))
    table = houses(60, seed=1).astype({"rooms": object})
    table.loc[4, "rooms"] = "6l.5"
    screen(open_page, table)
    screened = screening.uploaded(trained, workspace.review.batches[0])
    for each in (screened, screened.expecting(frozenset(["income"]))):
        assert each.results["reason"][4].startswith("rooms is “6l.5”, which was not read as")
    trained.picks.rows_of_upload, screened.source.picks.row = True, 4
    workspace.selected_row = None
    app = open_page("rows")
    assert "rooms is “6l.5”, which was not read as" in app.warning[0].value
    assert "rooms: “6l.5”" in charts(app)["waterfall"]["layout"]["yaxis"]["ticktext"]
    assert "taken as missing: “6l.5” in **rooms**" in text_of(app)
    assert "6l.5" not in text_of(widget(app.number_input, "rooms").set_value(2.0).run())


def test_the_examples_held_out_rows_have_not_shifted(workspace, open_page):
    widget(open_page("home").button, "See an example").click().run()
    assert workspace.job.ended.wait(120)
    app = open_page("domain")
    assert not app.exception and not app.warning
    assert judge_screened(screening.held_out(workspace.trained).screening).status == "fine"

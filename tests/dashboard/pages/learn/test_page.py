"""The Learn page: every lesson draws, links restore settings, and visitors stay apart."""

from functools import partial
from urllib.parse import parse_qs, urlsplit

import pytest

from dashboard.pages.learn.catalogue import LESSONS, TABLE_ONE, UNCERTAINTIES
from dashboard.pages.learn.controls import Slider
from tests.dashboard.charts import charts, text_of, widget


@pytest.fixture
def follow(open_page):
    """``follow(query)`` is a new tab that opens the page with these query parameters."""

    def follow_(query):
        app = open_page("home").switch_page("pages/learn/learn.py")
        app.query_params.update(query)
        assert not app.run().exception
        return app

    return follow_


def pick(app, lesson):
    return app.button_group(key="lesson").set_value(lesson.name).run()


def link_of(app):
    return parse_qs(urlsplit(app.code[0].value).query)


def added(app):
    traces = charts(app)["lesson-doubt"]["data"]
    return [p for t in traces if t.get("name") == "Yours" for p in zip(t["x"], t["y"], strict=True)]


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_a_lesson_has_all_its_parts_and_draws_at_both_ends_of_its_sliders(open_page, lesson):
    app = pick(open_page("learn"), lesson)
    for words in (lesson.question, lesson.notice(lesson.run(**lesson.defaults)), lesson.exercise):
        assert words in text_of(app)
    (answer,) = app.expander
    assert not answer.proto.expanded
    app.session_state[lesson.key("answer")] = True
    (answer,) = app.run().expander
    assert answer.markdown[0].value == lesson.answer(partial(lesson.run, **lesson.defaults))
    assert app.get("download_button")

    drawn = [repr(charts(app))]
    for end in (0, -1):
        for name, control in lesson.controls.items():
            if isinstance(control, Slider):
                app.select_slider(key=lesson.key(name)).set_value(control.options[end])
        drawn.append(repr(charts(app.run())))
        assert "nan" not in text_of(app).lower().split("**")
    assert len(set(drawn)) == 3


def test_a_link_restores_the_settings_and_the_points(follow):
    query = {"doubt-rows": ["400"], "doubt-gap": ["1.5"], "doubt-points": ["0,20 -1.25,5"]}
    app = follow(query | {"nig-nu": ["4"]})
    assert [app.select_slider(key=key).value for key in ("doubt-rows", "doubt-gap")] == [400, 1.5]
    assert added(app) == [(0, 20), (-1.25, 5)]
    assert link_of(app) == query

    widget(app.button, "Reset").click().run()
    assert app.select_slider(key="doubt-rows").value == UNCERTAINTIES.defaults["rows"]
    assert not added(app)
    assert not link_of(app)


def test_a_link_cannot_ask_for_what_the_controls_do_not_offer(follow):
    app = follow(
        {"lesson": "99", "doubt-rows": "1000000000", "doubt-gap": "nan", "doubt-points": "0,1e30"}
    )
    assert app.select_slider(key="doubt-rows").value == UNCERTAINTIES.defaults["rows"]
    assert app.select_slider(key="doubt-gap").value == UNCERTAINTIES.defaults["gap"]
    assert "off the figure" in app.warning[0].value
    assert not added(app)


def test_students_keep_their_own_settings(follow):
    first, second = follow({"doubt-points": "1,1"}), follow({})
    second.select_slider(key="doubt-rows").set_value(800).run()
    assert first.run().select_slider(key="doubt-rows").value == UNCERTAINTIES.defaults["rows"]
    assert (added(first), added(second)) == ([(1, 1)], [])


@pytest.mark.parametrize("chosen", [[], ["nam"], ["nam", "namlss", "der", "learned", "evinam"]])
def test_table_1_gives_the_cost_of_the_methods_on_show(open_page, chosen):
    app = pick(open_page("learn"), TABLE_ONE)
    app.button_group(key="methods-methods").set_value(chosen).run()
    titles = charts(app)["lesson-methods"]["layout"].get("annotations", [])
    table = app.table[0].value
    assert len(table) == 8
    assert len(titles) == (table["Training"] != "").sum() == len(chosen)

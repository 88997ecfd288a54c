"""Draw the lesson that the visitor has picked."""

from functools import partial
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from dashboard.pages.learn.catalogue import LESSONS
from dashboard.pages.learn.controls import LINKED, Clicks
from dashboard.pages.learn.lesson import Lesson
from dashboard.widgets import ui

_PICKED = "lesson"
# The figure takes the height that the screen has left, from a laptop to a lecture hall. On a tablet
# it needs the whole width, so the controls go above it. Values in the accent colour are too dim for
# a projector.
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { max-width: 110rem; }
.st-key-lesson-figure { flex: none; height: max(22rem, min(100vh - 20rem, 58vw)); }
@media (max-width: 64rem) {
  .st-key-lesson-stage [data-testid="stColumn"] { min-width: 100%; }
  .st-key-lesson-controls {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(13rem, 1fr));
    gap: 0.5rem 2rem;
    align-items: end;
  }
}
[data-testid="stSliderThumbValue"], [data-testid="stButtonGroup"] button {
  color: inherit !important;
}
</style>"""


def pick() -> Lesson:
    titles = {lesson.name: f"{n} {lesson.title}" for n, lesson in enumerate(LESSONS, start=1)}
    name = st.segmented_control(
        "Lesson",
        list(titles),
        default=LESSONS[0].name,
        required=True,
        format_func=titles.__getitem__,
        label_visibility="collapsed",
        width="stretch",
        key=_PICKED,
        **LINKED,
    )
    return next(lesson for lesson in LESSONS if lesson.name == name)


def show(lesson: Lesson) -> None:
    st.html(_STYLE)
    side, stage = st.container(key="lesson-stage").columns([2, 7], gap="medium")
    with side.container(key="lesson-controls"):
        settings = {name: part.show(lesson.key(name)) for name, part in lesson.controls.items()}
        with st.container(horizontal=True):
            st.button("Reset", icon=":material/restart_alt:", on_click=_reset, args=[lesson])
            with st.popover("Link", icon=":material/link:"):
                st.caption("This address opens the lesson with these settings.")
                st.code(_link(lesson), language=None, wrap_lines=True)
    with stage.container(gap="xsmall"):
        st.subheader(lesson.question)
        result = lesson.run(**settings)
        key = f"lesson-{lesson.name}"
        options = {"config": ui.STILL, **_clicks(lesson, key)}
        with st.container(key="lesson-figure"):
            ui.chart(lesson.figure(result), key, height="stretch", **options)
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.markdown(lesson.reading(result), width="stretch")
            ui.download(result.table, key, "Numbers")
    st.markdown(f"**What to notice.** {lesson.notice(result)}")
    if lesson.extra is not None:
        lesson.extra(result)
    with st.container(border=True):
        st.markdown(f"**Exercise.** {lesson.exercise}")
        # An answer needs fits of its own, so it is worked out only while it is open.
        answer = st.expander("Answer", key=lesson.key("answer"), on_change="rerun")
        if answer.open:
            answer.markdown(lesson.answer(partial(lesson.run, **settings)))


def _reset(lesson: Lesson) -> None:
    for name, control in lesson.controls.items():
        control.reset(lesson.key(name))


def _link(lesson: Lesson) -> str:
    """The page's address, without the settings of other lessons."""
    keys = (_PICKED, *map(lesson.key, lesson.controls))
    query = urlencode({key: st.query_params.get_all(key) for key in keys}, doseq=True, safe=",")
    return f"{st.context.url or ''}?{query}".rstrip("?")


def _clicks(lesson: Lesson, chart: str) -> dict[str, Any]:
    """The chart's options for taking clicks, if the lesson has a use for them."""
    for name, control in lesson.controls.items():
        if isinstance(control, Clicks):
            take = partial(control.take, lesson.key(name), chart)
            return {"on_select": take, "selection_mode": "points"}
    return {}

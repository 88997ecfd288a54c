"""What runs for every page: the frame, and the navigation."""

import streamlit as st

from dashboard.server import files
from dashboard.widgets import projects, session, ui
from dashboard.workspace.desk import VISITORS
from evinam_core.errors import OutOfMemoryError, memory_errors


def main() -> None:
    st.set_page_config(page_icon=files.ASSETS / "icon.svg", layout="wide")
    st.logo(str(files.ASSETS / "logo.svg"), size="large")
    st.html(files.ASSETS / "style.css")
    ui.guard_fields()

    home = st.Page(ui.HOME, title="Home", icon=":material/home:", default=True)
    learn = st.Page(ui.LEARN, title="Learn", icon=":material/school:")
    page = st.navigation(
        [
            home,
            st.Page(ui.DATA, title="Data", icon=":material/table:"),
            st.Page(ui.TRAIN, title="Train", icon=":material/play_circle:"),
            st.Page(ui.FEATURES, title="Features", icon=":material/ssid_chart:"),
            st.Page(ui.ROWS, title="Rows", icon=":material/waterfall_chart:"),
            st.Page(ui.DOMAIN, title="Out of domain", icon=":material/flag:"),
            st.Page(ui.QUALITY, title="Quality", icon=":material/fact_check:"),
            learn,
        ],
        position="top",
    )
    st.set_page_config(page_title=f"{page.title} · EviNAM")

    came_from, st.session_state["page"] = st.session_state.get("page", page.title), page.title
    if came_from != page.title:
        ui.forget_widgets()
    if page is learn and came_from != page.title and not st.query_params:
        # On leaving Learn, Streamlit puts its address in the history without the query, so Back
        # would reset the lessons. A rerun restores their settings from the session instead.
        st.rerun()

    if VISITORS.was_cleared(session.visitor()):
        st.info(
            "While you were away, your data and model were cleared to free this server's memory.",
            icon=":material/history:",
        )
    desk = session.desk()
    # Callbacks have run by now, and the page may take long.
    desk.keep()
    try:
        with memory_errors():
            if page is not home:
                ui.wait_for_libraries()
            if page not in (home, learn):
                projects.load(desk)
            projects.show_problems(desk)
            page.run()
    except OutOfMemoryError as error:
        st.error(str(error), icon=":material/error:")
    finally:
        desk.keep()  # Also where the page ends in a stop, a rerun or a switch.


if __name__ == "__main__":
    main()

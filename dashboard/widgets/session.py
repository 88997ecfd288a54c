"""From the browser tab that Streamlit is serving to its visitor's workspace."""

import streamlit as st

from dashboard.workspace import identities
from dashboard.workspace.desk import VISITORS, Desk
from dashboard.workspace.review import Review
from dashboard.workspace.state import Workspace
from dashboard.workspace.storage import STORAGE


def visitor() -> str:
    """The visitor's name; where cookies are blocked, one that lasts as long as the tab."""
    if "visitor" not in st.session_state:
        known = identities.visitor_in(st.context.cookies, STORAGE.key)
        st.session_state["visitor"] = known or identities.tab_name()
    return st.session_state["visitor"]


def desk() -> Desk:
    """This visitor's projects."""
    return VISITORS.visit(visitor())


def workspace() -> Workspace:
    """This visitor's open project. It is the same on every page and after a refresh."""
    return desk().workspace


def review() -> Review:
    """This visitor's review."""
    return workspace().review

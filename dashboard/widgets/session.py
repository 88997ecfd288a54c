"""From the browser tab that Streamlit is serving to its visitor's workspace."""

import secrets

import streamlit as st

from dashboard.workspace import visitors
from dashboard.workspace.desk import VISITORS, Desk
from dashboard.workspace.review import Review
from dashboard.workspace.state import Workspace


def visitor() -> str:
    """The browser's secret id; where cookies are blocked, an id that lasts as long as the tab."""
    if "visitor" not in st.session_state:
        st.session_state["visitor"] = visitors.id_in(st.context.cookies) or secrets.token_hex(16)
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

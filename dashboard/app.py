"""The script that Streamlit runs for every page: the frame, and the navigation."""

import streamlit as st

from dashboard import ui

st.set_page_config(page_title="EviNAM", layout="wide")
st.navigation(
    [
        st.Page(ui.HOME, title="Home", icon=":material/home:", default=True),
        st.Page(ui.DATA, title="Data", icon=":material/table:"),
        st.Page(ui.TRAIN, title="Train", icon=":material/play_circle:"),
        st.Page(ui.FEATURES, title="Features", icon=":material/ssid_chart:"),
        st.Page(ui.ROWS, title="Rows", icon=":material/waterfall_chart:"),
    ],
    position="top",
).run()

"""The Quality page."""

import streamlit as st

st.title("Quality")

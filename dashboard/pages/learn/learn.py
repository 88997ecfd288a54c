"""Lessons on evidential uncertainty, with live models."""

import streamlit as st

from dashboard.workspace import warmup

if not warmup.training_ready.is_set():
    with st.spinner("Getting ready…"):
        warmup.training_ready.wait()

# The lessons import torch, which the warm-up must have finished with.
from dashboard.pages.learn import view

view.show(view.pick())

"""The Learn page and its lessons. `learn.py` is the script that Streamlit runs."""

"""The Quality page. `quality.py` is the script that Streamlit runs."""

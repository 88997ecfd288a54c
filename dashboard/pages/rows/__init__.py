"""The Rows page. `rows.py` is the script that Streamlit runs."""

"""The Data page. `data.py` is the script that Streamlit runs."""

"""The Features page. `features.py` is the script that Streamlit runs."""

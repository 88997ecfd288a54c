"""The Out of domain page. `domain.py` is the script that Streamlit runs."""

"""The Home page. `home.py` is the script that Streamlit runs."""

"""The Streamlit dashboard and the command line."""

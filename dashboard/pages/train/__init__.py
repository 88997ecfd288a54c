"""The Train page. `train.py` is the script that Streamlit runs."""

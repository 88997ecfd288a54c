"""All that a visitor has: data, picks, models, marks and jobs. It never imports Streamlit."""

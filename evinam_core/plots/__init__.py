"""From frames to plotly figures."""

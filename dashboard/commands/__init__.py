"""The commands that work without the dashboard: fit, score and report."""

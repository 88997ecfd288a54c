"""The scikit-learn estimators, what they share, and the checks on what they are given."""

"""Accuracy, speed and the domain check. Run one as ``python -m benchmarks.NAME``."""

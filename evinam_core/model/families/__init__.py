"""The kinds of target. ``base.py`` has the interface, and each kind has a file."""

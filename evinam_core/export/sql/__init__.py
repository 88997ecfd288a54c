"""A model as one SELECT. ``query.py`` puts it together."""

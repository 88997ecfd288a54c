"""Dataclasses to JSON and back, as the model file and the dashboard's projects hold them."""

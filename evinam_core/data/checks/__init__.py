"""Tests for what can mislead a model, which `evinam_core.data.concerns` reports."""

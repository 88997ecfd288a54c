"""From a fitted model to plain frames: contributions, shapes and bands."""

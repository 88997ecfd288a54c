"""From a fitted model to a figure that stands on its own. Each module mirrors one page."""

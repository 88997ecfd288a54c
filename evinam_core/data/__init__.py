"""From files, OpenML and samples to a typed DataFrame."""

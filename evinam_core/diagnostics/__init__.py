"""How a model does on held-out rows, beyond one score: plain frames, for any of our estimators."""

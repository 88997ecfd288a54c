"""Learned evidence, the paper's method: networks, output heads, losses and the training loop."""

"""Pairwise terms: finding them, their block of the posterior, and which of them stay."""

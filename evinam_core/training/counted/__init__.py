"""Counted evidence: penalised splines, whose posterior gives the epistemic uncertainty."""

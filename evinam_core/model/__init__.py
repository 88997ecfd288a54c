"""What a fitted model is: one small table per term, and the distributions they add up to."""

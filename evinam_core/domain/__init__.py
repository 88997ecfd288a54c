"""The domain check: which rows are unlike the training rows, and why."""

"""The Learn page's lessons: their words and controls. Importing them loads torch."""

"""The steps of `read_table`: bytes to a grid of text, the grid to a table, text to types."""

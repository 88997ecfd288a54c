"""A fitted model as something that runs without Python: a SQL query or a workbook."""

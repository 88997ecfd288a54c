"""Tables and models to files: safe in a spreadsheet, and either complete or not there."""

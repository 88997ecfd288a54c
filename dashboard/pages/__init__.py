"""One folder for each page, with its panels."""

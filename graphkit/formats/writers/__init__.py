"""Writers of the output formats. `tables.py` selects a table format by file suffix."""

"""HTML pages. Each is one self-contained file that needs no server."""

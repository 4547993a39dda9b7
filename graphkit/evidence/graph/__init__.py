"""Algorithms on interaction networks: edge reliabilities, FS-Weight and random walks."""

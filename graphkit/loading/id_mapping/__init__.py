"""Identifier mapping: which records of different files are the same gene and protein.

`gene_index` links records by their names, `mapper` applies that to all tables of a load and selects
the dataset's proteins, and `diagnostics` reports the identifiers that did not match.
"""

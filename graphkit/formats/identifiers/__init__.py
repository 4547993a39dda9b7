"""Readers of identifier mappings and protein lists."""

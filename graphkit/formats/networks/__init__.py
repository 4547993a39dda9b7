"""Readers of protein interactions and functional associations."""

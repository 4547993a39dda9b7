"""Readers of GO annotations, and of the related mapping and benchmark files."""

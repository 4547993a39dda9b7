"""Readers of ontologies, slims and taxon constraints."""

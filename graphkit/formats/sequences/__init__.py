"""Readers of sequences and of data derived from them: homology hits, domains and embeddings."""

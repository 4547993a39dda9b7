"""Evidence types: the ways in which a query protein is compared with the known proteins.

Each module at this level, except `base` and `registry`, is one evidence type. The subpackages have
the algorithms that they use: `alignment` for sequences, `graph` for networks, and `neighbors` for
vectors.
"""

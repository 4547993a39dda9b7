"""A seed-and-extend homology search, in the manner of BLAST and DIAMOND.

`search` runs the stages: `masking`, `seeds`, `extension` and `banded`, all scored as in `scoring`.
`homologs` groups the hits by query, and `identity` computes their percent identity.
"""

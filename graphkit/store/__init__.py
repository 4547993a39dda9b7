"""Storage of datasets in Neo4j.

The entry points are `catalog.Catalog` (which datasets exist), `reader.DatasetHandle` (reading one)
and the functions of `writer` (storing and dropping). Each of them connects by itself.
"""

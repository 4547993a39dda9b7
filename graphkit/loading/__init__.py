"""Loading files into a stored dataset, updating it, and exporting it.

Start reading at `pipeline.py`, which runs these steps:

1. `request` and `recipes` combine the arguments of `load` with a recipe.
2. `resolve_files` turns paths and URLs into local files.
3. `plan` and `base_dataset` decide which files to parse, and with which options.
   `resolve_references` validates the reference datasets, and `unchanged` detects a repeated load.
4. `parse` reads the files into `InputTable` objects, which `inputs` defines.
5. `id_mapping` maps each table's identifiers to protein indices.
6. `build` merges the tables into a `Proteome`, and `metadata` and `summary` describe it.
7. `graphkit.store` writes it to Neo4j.

`update` runs the same steps with newer files, and `export` writes files that `load` reads back.

A file's *role* is the argument of `load` that it is passed as, such as `network` or `annotations`.
A *recipe* is a TOML file of such arguments. The *base* is a stored dataset that a load extends.
"""

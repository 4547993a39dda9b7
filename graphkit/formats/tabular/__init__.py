"""Shared code for delimited tables whose column layout is not fixed by a format.

A reader needs to know the *role* of each column, such as `protein` or `score`. Roles come from:

1. The `--columns` option (`column_options`), which always takes precedence.
2. The profile of a known tool's export (`profile`).
3. The headers and the cells (`column`, `protein_columns`, `flags`), but only if they allow
   exactly one assignment. Otherwise `ambiguity` raises an error that lists the alternatives.

`table.Table` is the entry point. It locates the header (`header`) and samples the columns.
"""

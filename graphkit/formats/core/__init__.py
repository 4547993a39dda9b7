"""The code that all readers share: sources, cell splitting, options, parse state and statistics.

A reader receives a `context.ParseContext`, and most return a `records.ParsedTable`.
"""

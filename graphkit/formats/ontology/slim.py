"""Reader for the term ids of a GO slim, from OBO, obographs JSON or a plain list.

A slim is a small subset of broad GO terms, which is used to summarize annotations.
"""

import re
from pathlib import Path

from graphkit.formats.core.source import list_file_sources
from graphkit.utils.filesystem import PathLike

# Captures the digits where a term is defined: `id: GO:0006281` in OBO, `"id": ".../GO_0006281"` in
# JSON, and `GO:0006281` at the start of a list's line. A parent, as in `is_a: GO:0006259`, does not
# match.
_TERM_DEFINITION = re.compile(r'(?m)(?:^id: *|"id"\s*:\s*"[^"]*?|^\s*"?)GO[:_]([0-9]{7})')


def read_slim(path: PathLike) -> list[str]:
    """Return the GO ids that the file defines, in its order."""
    term_ids = []
    for source in list_file_sources(Path(path).expanduser()):
        _ = source.head_text  # raises for an empty or binary file, or a web page
        for block in source.iter_blocks():
            term_ids += [f"GO:{digits}" for digits in _TERM_DEFINITION.findall(block)]
    return term_ids

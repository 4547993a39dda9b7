"""Escaping text that an output format cannot represent."""

import re

# A table for `str.translate` that makes text safe as one cell of a tab-separated line.
SEPARATORS_TO_SPACES = str.maketrans("\t\r\n", "   ")

# A character outside the allowed set, or an underscore that would be read as the start of an
# escape: that of `a_x0020_b`, but not that of `a_b`.
_ESCAPED_CHARACTER_PATTERN = r"[^A-Za-z0-9._:-]|_(?=x[0-9A-F]{4})"


def escape_surrogates(text: str) -> str:
    """Return `text` with each lone surrogate as a backslash escape, so that UTF-8 can encode it.

    Python decodes the invalid bytes of a file name that is not UTF-8 as lone surrogates.
    """
    return text.encode(errors="backslashreplace").decode()


def escape_identifier(text: str) -> str:
    """Write characters outside `[A-Za-z0-9._:-]` as `_xHHHH_`, the escape of SQL/XML names.

    For example, "a b" becomes "a_x0020_b". The result is valid as an XML NMTOKEN and as a GO
    identifier. Distinct texts stay distinct.
    """
    return re.sub(_ESCAPED_CHARACTER_PATTERN, lambda match: f"_x{ord(match[0]):04X}_", text)

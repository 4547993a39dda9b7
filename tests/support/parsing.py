"""Parsing single files and inspecting their statistics."""

import pytest

from graphkit import formats
from graphkit.errors import InputError
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.options import ReadOptions
from graphkit.formats.core.source import list_file_sources


def read_file(path, role, **options):
    """Return a file's parsed content and its `ParseStatistics`. `options` are `ReadOptions`."""
    context = ParseContext(list_file_sources(path)[0], ReadOptions(**options))
    return formats.parse_source(context, role), context.statistics


def get_drop_counts(statistics):
    """Return the dropped row count by reason, from `ParseStatistics` or their stored form."""
    fields = statistics if isinstance(statistics, dict) else statistics.to_dict()
    return {reason: row_count["count"] for reason, row_count in fields["dropped"].items()}


def assert_rejected(path, role, message_pattern):
    """Assert that parsing raises an `InputError` that names the file and matches the pattern."""
    with pytest.raises(InputError, match=f"{path.name}.*{message_pattern}"):
        read_file(path, role)

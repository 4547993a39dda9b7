"""Malformed obographs JSON."""

import pytest

from tests.support.parsing import assert_rejected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"graphs": [', "line 1: this is not valid JSON"),
        ('{"graphs": [{"nodes": [3]}]}', "does not have the structure of obographs"),
    ],
)
def test_malformed_document_is_rejected(write_file, text, message):
    assert_rejected(write_file("input", text), "ontology", message)

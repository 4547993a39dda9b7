"""Redacting URLs."""

import pytest

from graphkit.utils.text import strip_url_secrets
from graphkit.utils.urls import redact_url


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("http://h/t.tsv?limit=all&taxonId=9606#Sheet%202", None),
        ("http://[::1]:80/a@b/t.tsv?query=(organism_id:9606)&download", None),
        ("http://me:SECRET@h/t.tsv", "http://<redacted>@h/t.tsv"),
        ("http://me:SECRET/SECRET?@h/t.tsv", "http://<redacted>@h/t.tsv"),
        ("http://h?email=me@SECRET", "http://h?email=<redacted>"),
        ("http://h/t?format=tab&accesskey=SECRET", "http://h/t?format=tab&accesskey=<redacted>"),
        ("http://h/t?format=tab;unheard=SECRET", "http://h/t?format=tab;unheard=<redacted>"),
        ("http://h/t;jsessionid=SECRET?limit=5", "http://h/t;jsessionid=<redacted>?limit=5"),
        ("http://h/t?SECRET&SECRET==", "http://h/t?<redacted>&<redacted>"),
        ("http://h/t?file=a%3Ftoken%3DSECRET", "http://h/t?file=<redacted>"),
    ],
)
def test_redact_url_keeps_only_public_parameters(url, expected):
    assert redact_url(url) == (expected or url)
    assert "SECRET" not in strip_url_secrets(url)

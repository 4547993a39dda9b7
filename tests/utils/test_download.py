"""Retries, resumption, revalidation and mirrors, against a mock server."""

import os

import pytest

from graphkit.errors import DownloadError
from graphkit.utils import download, mirrors
from graphkit.utils.download import MAX_ATTEMPTS, download_cached
from tests.support.provider import RETRY_AFTER_SECONDS
from tests.support.recipes import make_zip_archive

pytestmark = pytest.mark.usefixtures("isolate_downloads")

CONTENT = b"0123456789" * 4
NEW_CONTENT = b"a new release"
# UniProt's main host, and then its mirrors.
UNIPROT_PATHS = [
    "/ftp.uniprot.org/pub/databases/uniprot/current_release/x",
    "/ftp.ebi.ac.uk/pub/databases/uniprot/current_release/x",
    "/ftp.expasy.org/databases/uniprot/current_release/x",
]


@pytest.fixture
def url(provider_server):
    provider_server.files["/x"] = CONTENT
    return f"{provider_server.url}/x"


@pytest.fixture
def uniprot_url(provider_server, monkeypatch):
    """A UniProt URL. The mock server stands in for the main host and for both mirrors."""
    monkeypatch.setenv("GRAPHKIT_DATA_MIRROR", provider_server.url)
    provider_server.files |= dict.fromkeys(UNIPROT_PATHS, CONTENT)
    return f"https:/{UNIPROT_PATHS[0]}"


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [(b"", "empty file"), (b"<html>Please sign in</html>", "web page")],
)
def test_invalid_response_is_not_cached(provider_server, url, tmp_path, body, expected_message):
    provider_server.files["/x"] = body
    with pytest.raises(DownloadError, match=expected_message):
        download_cached(url)
    assert list(tmp_path.rglob("x")) == []

    provider_server.files["/x"] = CONTENT
    assert download_cached(url).read_bytes() == CONTENT


@pytest.mark.parametrize("status", [425, 509, 520, 522, 524, 530])
def test_transient_status_is_retried(provider_server, url, status):
    provider_server.faults = [status]

    assert download_cached(url).read_bytes() == CONTENT


def test_interrupted_transfer_is_resumed(provider_server, url):
    provider_server.faults = [503, "cut"]

    assert download_cached(url).read_bytes() == CONTENT
    assert provider_server.requests[2]["Range"] == f"bytes={len(CONTENT) // 2}-"


def test_attempts_are_unlimited_while_the_transfer_progresses(provider_server, url):
    provider_server.files["/x"] = CONTENT * 100
    provider_server.faults = ["cut", 503] * 10

    assert download_cached(url).read_bytes() == CONTENT * 100


def test_partial_file_of_an_older_release_is_not_resumed(provider_server, url):
    provider_server.faults = ["cut", *[503] * MAX_ATTEMPTS]
    with pytest.raises(DownloadError):
        download_cached(url)

    provider_server.files["/x"] = NEW_CONTENT * 10

    assert download_cached(url).read_bytes() == NEW_CONTENT * 10


def test_cached_copy_is_revalidated_and_used_if_the_server_fails(provider_server, url):
    download_cached(url)

    download_cached(url)
    assert "If-None-Match" in provider_server.requests[1]

    provider_server.files["/x"] = NEW_CONTENT
    assert download_cached(url).read_bytes() == NEW_CONTENT

    provider_server.faults = [503] * MAX_ATTEMPTS
    assert download_cached(url).read_bytes() == NEW_CONTENT


def test_dynamic_server_is_retried_and_then_cached_for_a_time(provider_server, url, monkeypatch):
    """BioGRID's server is reported to send no length, no ranges, and always the current date."""
    backoff_seconds, archive = [], make_zip_archive(edges=b"P1 P2\n" * 50)
    monkeypatch.setattr(download.time, "sleep", backoff_seconds.append)
    provider_server.files["/x"] = archive
    provider_server.faults = [429, "cut"]
    provider_server.is_dynamic = True

    assert download_cached(url).read_bytes() == archive
    assert backoff_seconds == [RETRY_AFTER_SECONDS, 0]

    path = download_cached(url)
    assert len(provider_server.requests) == 3

    os.utime(path, (0, 0))  # Expire the copy.
    provider_server.files["/x"] = NEW_CONTENT
    assert download_cached(url).read_bytes() == NEW_CONTENT


@pytest.mark.parametrize(
    ("faults", "host_index"),
    [([404], 1), ([522] * MAX_ATTEMPTS, 1), ([429], 1), ([403, 404], 2)],
)
def test_failed_uniprot_host_is_replaced_by_a_mirror(
    provider_server, uniprot_url, faults, host_index
):
    provider_server.faults = list(faults)

    path = download_cached(uniprot_url)
    assert path.read_bytes() == CONTENT
    assert provider_server.paths[-1] == UNIPROT_PATHS[host_index]

    provider_server.paths.clear()
    assert download_cached(uniprot_url) == path
    assert provider_server.paths == [UNIPROT_PATHS[host_index]]
    assert "If-None-Match" in provider_server.requests[-1]


@pytest.mark.parametrize(("slow_response_count", "expected_request_count"), [(1, 2), (9, 4)])
def test_slow_uniprot_host_is_abandoned_unless_all_are_slow(
    provider_server, uniprot_url, monkeypatch, slow_response_count, expected_request_count
):
    monkeypatch.setattr(mirrors, "WINDOW_SECONDS", 0.05)
    provider_server.faults = ["slow"] * slow_response_count

    assert download_cached(uniprot_url).read_bytes() == CONTENT
    assert provider_server.paths[:2] == UNIPROT_PATHS[:2]
    assert len(provider_server.paths) == expected_request_count


def test_error_names_the_main_host_if_all_mirrors_fail(provider_server, uniprot_url):
    provider_server.files.clear()

    with pytest.raises(DownloadError, match=r"ftp\.uniprot\.org.*404"):
        download_cached(uniprot_url)
    assert provider_server.paths == UNIPROT_PATHS

"""Atomic HTTP downloads with retries, resumption, mirrors and a cache.

`download_cached` fetches a dataset's input files into the user's cache, and `download_file` fetches
one URL to a given path. A downloaded file FILE has these sidecar files:

    FILE.version  the HTTP validator (ETag or Last-Modified) of FILE; empty if there is none
    FILE.part     the bytes of an incomplete download
    FILE.of       the validator of FILE.part
    FILE.lock     held by the process that is downloading
"""

import gzip
import hashlib
import math
import re
import time
import zipfile
import zlib
from email.utils import parsedate_to_datetime
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock
lazy import httpx

from graphkit.errors import DownloadError
from graphkit.utils import directories, mirrors, progress, provenance
from graphkit.utils.text import strip_url_secrets
lazy from graphkit.utils.proxies import ProxyTransport

MAX_ATTEMPTS = 4  # Counts only consecutive attempts that add nothing to the file.
INITIAL_BACKOFF_SECONDS = 0.5
BUSY_BACKOFF_FACTOR = 20  # Applies to status 429 without a Retry-After header.
MAX_BACKOFF_SECONDS = 600
# How long a cached file is used if its server sends no validator, as BioGRID's does not.
UNVERSIONED_TTL_DAYS = 7

_SECONDS_PER_DAY = 86_400
_TIMEOUT_SECONDS = 60
_MIN_LOGGED_BACKOFF_SECONDS = 5
_URL_DIGEST_LENGTH = 16  # Hexadecimal digits.
# Request Timeout, Range Not Satisfiable (retried without the partial file), Too Early, Too Many
# Requests, and server errors. 501 and 505 are permanent. CDNs report an unreachable origin as 520
# to 530.
_RETRYABLE_STATUSES = {408, 416, 425, 429, *range(500, 600)} - {501, 505}
_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = b"PK"
_DECOMPRESSION_CHUNK_BYTES = 2**24
_SNIFFED_BYTE_COUNT = 512


class _RetryableError(Exception):
    """A transient failure.

    Attributes:
        is_busy: The server asked the client to slow down.
        retry_after_seconds: The delay that it asked for, if any.
    """

    def __init__(
        self, message: str, is_busy: bool = False, retry_after_seconds: float | None = None
    ) -> None:
        super().__init__(message)
        self.is_busy = is_busy
        self.retry_after_seconds = retry_after_seconds


class _SidecarFiles:
    """The paths of the sidecar files of one download. See the module's docstring."""

    def __init__(self, path: Path) -> None:
        self.validator = path.with_name(f"{path.name}.version")
        self.partial = path.with_name(f"{path.name}.part")
        self.partial_validator = path.with_name(f"{path.name}.of")
        self.lock = path.with_name(f"{path.name}.lock")


def create_http_client() -> httpx.Client:
    headers = {
        "User-Agent": f"graphkit/{provenance.get_version()}",  # GO's host rejects Python's default.
        "Accept-Encoding": "identity",  # Byte ranges must refer to the file as it is stored.
    }
    return httpx.Client(
        headers=headers, follow_redirects=True, timeout=_TIMEOUT_SECONDS, transport=ProxyTransport()
    )


def compute_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_web_page(text: str) -> bool:
    """Return whether `text`, the start of a file, is HTML."""
    # Matches `<!DOCTYPE html`, `<html` or `<head` after an optional XML declaration; no other XML.
    return re.match(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head)", text, re.I) is not None


def download_cached(url: str) -> Path:
    """Return the path of the cached copy of `url`, downloading it if it is missing or outdated.

    If the download fails but an older copy exists, that copy is returned with a warning.
    """
    file_name = _derive_file_name(url)
    # Each mirror has its own copy, because a validator or a partial file is valid for one host.
    source_urls = mirrors.list_sources(url)
    path_by_url = {source: _create_cache_directory(source) / file_name for source in source_urls}
    lock_path = _SidecarFiles(path_by_url[source_urls[0]]).lock

    with FileLock(lock_path), create_http_client() as client:
        # Try the host of the newest copy first, because it may confirm that the copy is current.
        source_urls.sort(key=lambda source: -_get_mtime(path_by_url[source]))
        newest_path = path_by_url[source_urls[0]]
        download_time = _get_mtime(newest_path)  # 0 if there is no copy yet.
        download_date = time.strftime("%Y-%m-%d", time.localtime(download_time))
        fallback_notice = f"Using the copy fetched on {download_date}."

        is_recent = time.time() - download_time < UNVERSIONED_TTL_DAYS * _SECONDS_PER_DAY
        if is_recent and not _read_validator(_SidecarFiles(newest_path).validator):
            progress.log.info(
                "The server of %s does not report whether it has changed. %s To fetch it again "
                "now, delete %s.",
                file_name,
                fallback_notice,
                newest_path,
            )
            return newest_path
        try:
            with progress.show_progress(f"Fetching {file_name}") as update_progress:
                return _download_from_mirrors(client, source_urls, path_by_url, update_progress)
        except DownloadError as error:
            if not download_time:
                raise
            progress.log.warning("%s %s", error, fallback_notice)
            return newest_path


def download_file(
    client: httpx.Client,
    url: str,
    path: Path,
    *,
    checksum: str | None = None,
    update_progress: progress.ProgressUpdater = lambda completed, total: None,
    rate_monitor: mirrors.RateMonitor | None = None,
) -> None:
    """Bring `path` up to date with `url`, retrying transient failures with exponential backoff.

    Args:
        client: A client from `create_http_client`.
        url: The file to download.
        path: Its destination, which is replaced only by a complete file.
        checksum: The required SHA-256 digest, if any.
        update_progress: Called with the byte count so far, and the total if known.
        rate_monitor: If set, give up on a slow or busy server instead of waiting for it.

    Raises:
        DownloadError: The failure is permanent, or `MAX_ATTEMPTS` attempts failed.
        SlowTransferError: Only with `rate_monitor`.
    """
    failure_count, max_byte_count = 0, 0.0

    def record_progress(byte_count: float, total: float | None) -> None:
        nonlocal failure_count, max_byte_count
        if byte_count > max_byte_count:
            failure_count, max_byte_count = 0, byte_count
        update_progress(byte_count, total)
        if rate_monitor:
            rate_monitor.check_rate(byte_count, total)

    while True:
        try:
            return _attempt_download(client, url, path, checksum, record_progress)
        except (httpx.HTTPError, httpx.InvalidURL, _RetryableError, DownloadError) as error:
            backoff_seconds = _compute_backoff_seconds(error, failure_count)
            failure_count += 1
            is_timeout = isinstance(error, httpx.TimeoutException)
            if rate_monitor and (is_timeout or backoff_seconds > mirrors.WINDOW_SECONDS):
                raise mirrors.SlowTransferError from error
            is_retryable = isinstance(error, httpx.TransportError | _RetryableError)
            is_exhausted = failure_count == MAX_ATTEMPTS or backoff_seconds > MAX_BACKOFF_SECONDS
            if is_exhausted or not is_retryable:
                # `from None`, because the original message may contain the URL's secrets.
                raise DownloadError(_format_failure(url, error)) from None
            if backoff_seconds >= _MIN_LOGGED_BACKOFF_SECONDS:
                progress.log.info(
                    "The server is busy; trying again in %.0f seconds ...", backoff_seconds
                )
            time.sleep(backoff_seconds)


def _derive_file_name(url: str) -> str:
    """Return a file name for `url` that has no secrets and no special characters.

    Examples:
        >>> _derive_file_name("https://host/go/goa:human.gaf.gz?token=secret")
        'goa_human.gaf.gz'
        >>> _derive_file_name("https://host/")
        'download'
    """
    last_segment = urlsplit(strip_url_secrets(url)).path.rpartition("/")[2]
    return re.sub(r"[^\w.+-]", "_", last_segment).strip(".") or "download"


def _create_cache_directory(url: str) -> Path:
    url_digest = hashlib.sha256(url.encode()).hexdigest()[:_URL_DIGEST_LENGTH]
    directory = directories.get_cache_directory() / "downloads" / url_digest
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def _download_from_mirrors(
    client: httpx.Client,
    urls: list[str],
    path_by_url: dict[str, Path],
    update_progress: progress.ProgressUpdater,
) -> Path:
    """Download the first of `urls` that is fast enough, or else the fastest; return its path."""
    error_by_url: dict[str, DownloadError] = {}
    rate_by_url: dict[str, float] = {}  # Bytes per second of each abandoned transfer.
    while remaining_urls := [url for url in urls if url not in error_by_url]:
        # Untried URLs come first. Once all were too slow, the fastest runs to completion.
        url = max(remaining_urls, key=lambda candidate: rate_by_url.get(candidate, math.inf))
        may_abandon = len(remaining_urls) > 1 and url not in rate_by_url
        if error_by_url or rate_by_url:
            progress.log.info("Trying %s ...", strip_url_secrets(url))
        try:
            download_file(
                client,
                url,
                path_by_url[url],
                update_progress=update_progress,
                rate_monitor=mirrors.RateMonitor() if may_abandon else None,
            )
        except mirrors.SlowTransferError as error:
            rate_by_url[url] = error.bytes_per_second
        except DownloadError as error:
            error_by_url[url] = error
        else:
            for path in path_by_url.values():
                _SidecarFiles(path).partial.unlink(missing_ok=True)
            return path_by_url[url]
    raise error_by_url[urls[0]]


def _compute_backoff_seconds(error: Exception, earlier_failure_count: int) -> float:
    backoff_seconds = INITIAL_BACKOFF_SECONDS * 2**earlier_failure_count
    if not (isinstance(error, _RetryableError) and error.is_busy):
        return backoff_seconds
    if error.retry_after_seconds is None:
        return BUSY_BACKOFF_FACTOR * backoff_seconds
    return error.retry_after_seconds


def _format_failure(url: str, error: Exception) -> str:
    """Return the message for a failed download, with the secrets stripped from every URL in it."""
    reason = re.sub(r"\S+://\S+", lambda match: strip_url_secrets(match[0]), str(error))
    reason = reason.strip().rstrip(".") or type(error).__name__
    return f"Could not download {strip_url_secrets(url)}: {reason}."


def _attempt_download(
    client: httpx.Client,
    url: str,
    path: Path,
    checksum: str | None,
    update_progress: progress.ProgressUpdater,
) -> None:
    """Send one conditional or range request, and replace `path` if a new file arrives intact."""
    sidecars = _SidecarFiles(path)
    with client.stream("GET", url, headers=_build_conditional_headers(path)) as response:
        if response.status_code == httpx.codes.NOT_MODIFIED:
            return
        if response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            sidecars.partial.unlink(missing_ok=True)
        if not response.is_success:
            raise _make_status_error(response)

        # Some servers send an ETag, but ignore conditional requests.
        validator = _select_validator(response.headers)
        has_etag = bool(validator) and "ETag" in response.headers
        if has_etag and path.exists() and validator == _read_validator(sidecars.validator):
            return

        _write_partial_file(response, sidecars, validator, update_progress)

    # httpx detects a truncated body only if the response has a Content-Length.
    if "Content-Length" not in response.headers and _is_truncated_archive(sidecars.partial):
        sidecars.partial.unlink()
        raise _RetryableError("the transfer was interrupted")
    if problem := _find_content_problem(sidecars.partial, checksum):
        sidecars.partial.unlink()
        raise DownloadError(problem)
    sidecars.partial.replace(path)
    sidecars.partial_validator.replace(sidecars.validator)


def _write_partial_file(
    response: httpx.Response,
    sidecars: _SidecarFiles,
    validator: str,
    update_progress: progress.ProgressUpdater,
) -> None:
    """Stream the body to `sidecars.partial`, appending if `response` resumes an earlier one."""
    content_length = response.headers.get("Content-Length")
    is_resumed = response.status_code == httpx.codes.PARTIAL_CONTENT
    with sidecars.partial.open("ab" if is_resumed else "wb") as file:
        if not is_resumed:
            sidecars.partial_validator.write_text(validator, encoding="utf-8")
        total = None if content_length is None else file.tell() + int(content_length)
        for chunk in response.iter_bytes():
            file.write(chunk)
            update_progress(file.tell(), total)


def _build_conditional_headers(path: Path) -> dict[str, str]:
    """Return the headers that resume a partial download, or else revalidate a complete one."""
    sidecars = _SidecarFiles(path)
    if sidecars.partial.exists() and (validator := _read_validator(sidecars.partial_validator)):
        # With If-Range, the server sends the whole file if it has changed since.
        return {"Range": f"bytes={sidecars.partial.stat().st_size}-", "If-Range": validator}
    if path.exists() and (validator := _read_validator(sidecars.validator)):
        is_etag = validator.endswith('"')  # An ETag is quoted, and a date is not.
        return {"If-None-Match" if is_etag else "If-Modified-Since": validator}
    return {}


def _select_validator(headers: httpx.Headers) -> str:
    """Return the ETag or the Last-Modified date that identifies a response's content, or ""."""
    etag = headers.get("ETag", "")
    # A response without a length is generated on demand, and its date is that of the request.
    last_modified = headers.get("Last-Modified", "") if "Content-Length" in headers else ""
    if etag.startswith("W/"):  # If-Range never matches a weak ETag.
        return last_modified or etag
    return etag or last_modified


def _make_status_error(response: httpx.Response) -> Exception:
    message = f"the server answered {response.status_code} {response.reason_phrase}"
    if response.status_code not in _RETRYABLE_STATUSES:
        return DownloadError(message)
    delay_seconds = _parse_retry_after(response.headers.get("Retry-After", "").strip())
    if delay_seconds is None:
        return _RetryableError(
            message, is_busy=response.status_code == httpx.codes.TOO_MANY_REQUESTS
        )
    return _RetryableError(
        f"{message}, and asks for a wait of {delay_seconds:.0f} seconds",
        is_busy=True,
        retry_after_seconds=max(delay_seconds, 0),
    )


def _parse_retry_after(header: str) -> float | None:
    """Return the delay in a Retry-After header, which has seconds or a date; None if invalid."""
    try:
        if header.isdecimal():
            return int(header)
        return parsedate_to_datetime(header).timestamp() - time.time()
    except ValueError:
        return None


def _is_truncated_archive(path: Path) -> bool:
    """Return whether `path` is a gzip or zip archive whose end is missing."""
    with path.open("rb") as file:
        magic = file.read(2)
    if magic == _GZIP_MAGIC:
        try:
            with gzip.open(path) as decompressed:
                while decompressed.read(_DECOMPRESSION_CHUNK_BYTES):
                    pass
        except EOFError, OSError, zlib.error:
            return True
    return magic == _ZIP_MAGIC and not zipfile.is_zipfile(path)


def _find_content_problem(path: Path, checksum: str | None) -> str | None:
    """Return why the downloaded file cannot be the requested data, or None if it can."""
    with path.open("rb") as file:
        first_bytes = file.read(_SNIFFED_BYTE_COUNT)
    if not first_bytes:
        return "the server sent an empty file"
    if is_web_page(first_bytes.decode("latin-1")):
        return "the server sent a web page, not the data"
    if checksum and compute_sha256(path) != checksum:
        return "its SHA-256 checksum is not the expected one"
    return None


def _get_mtime(path: Path) -> float:
    """Return the modification time of `path`, or 0 if it does not exist."""
    return path.stat().st_mtime if path.exists() else 0


def _read_validator(path: Path) -> str:
    """Return the ETag or Last-Modified date in the sidecar file `path`, or "" if there is none."""
    return path.read_text(encoding="utf-8") if path.exists() else ""

"""The URLs that `update` downloads again when it is called without files.

A dataset stores each download's URL with `<redacted>` instead of any part that may be a credential.
Such a URL cannot be fetched, so the user passes the complete one with `--url`, and this module
matches it to the stored one. A `FileEntry` is the dict that describes a stored file.
"""

import shlex
from urllib.parse import unquote

from graphkit.errors import GraphkitError
from graphkit.loading.base_dataset import BaseDataset
from graphkit.loading.inputs import FileEntry
from graphkit.loading.recipes import is_url
from graphkit.utils.option_names import format_option
from graphkit.utils.text import format_list, strip_url_secrets
from graphkit.utils.urls import REDACTED, redact_url


def resolve_urls(
    base: BaseDataset, full_urls: list[str], target_name: str
) -> list[tuple[FileEntry, str]]:
    """Return each downloaded or skipped file of `base` with its complete URL.

    Args:
        base: The dataset to update.
        full_urls: The values of `url`, which complete the stored URLs that are redacted.
        target_name: The name that the result is stored under.

    Raises:
        GraphkitError: `base` has no URL, or one of them remains redacted.
    """
    name = base.metadata.name
    entries = [entry for entry in base.metadata.files if entry.get("url")]
    # An optional file that failed in an earlier load is tried again.
    entries += [
        {"role": file.role, "url": file.location, "format": "", "is_optional": True}
        for file in base.missing_inputs.skipped_files
        if is_url(file.location)
    ]
    if not entries:
        raise GraphkitError(
            f"Dataset '{name}' was loaded from files on this machine. Pass the newer ones, as with "
            f"{format_option('annotations')} and {format_option('ontology')}."
        )

    stored_urls = [entry["url"] for entry in entries]
    full_url_by_index: dict[int, str] = {}
    for url in full_urls:
        index = _match_url(url, stored_urls, used_indices=set(full_url_by_index))
        full_url_by_index[index] = url
    urls = [full_url_by_index.get(index, url) for index, url in enumerate(stored_urls)]
    if any(REDACTED in url for url in urls):
        raise GraphkitError(
            f"Dataset '{name}' does not record the parts of its URLs that may be secret, so "
            f"nothing was fetched. Put back what each {REDACTED} stands for, or delete it if the "
            f"URL had nothing there, and run `{_format_command(name, target_name, stored_urls)}`."
        )
    return list(zip(entries, urls, strict=True))


def _match_url(url: str, stored_urls: list[str], used_indices: set[int]) -> int:
    """Return the first unused index of a stored URL that `url` completes, exact matches first.

    Examples:
        >>> stored_urls = ["https://example.org/go.obo", "https://example.org/a.gaf?key=<redacted>"]
        >>> _match_url("https://example.org/a.gaf?key=12345", stored_urls, used_indices=set())
        1
    """
    redacted_url, path = redact_url(url), _get_url_path(url)
    candidates = [index for index, stored in enumerate(stored_urls) if stored == redacted_url]
    candidates += [
        index
        for index, stored in enumerate(stored_urls)
        if REDACTED in stored and _get_url_path(stored) == path
    ]
    for index in candidates:
        if index not in used_indices:
            return index
    raise GraphkitError(
        f"{format_option('url', redacted_url)} matches none of these URLs: "
        f"{format_list(stored_urls, max_items=20)}."
    )


def _get_url_path(url: str) -> str:
    """Return `url` without credentials and query. Its fragment, which names a sheet, is kept."""
    return unquote(strip_url_secrets(url)).replace(REDACTED, "")


def _format_command(name: str, target_name: str, stored_urls: list[str]) -> str:
    """Return the `update` command with a `--url` for each redacted URL."""
    command = ["graphkit", "update", name]
    if target_name != name:
        command += ["--to", target_name]
    for url in stored_urls:
        if REDACTED in url:
            command += ["--url", url]
    return shlex.join(command)

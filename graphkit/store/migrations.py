"""Compatibility with the graphs, exports and download caches of earlier releases.

Stored datasets are upgraded as they are read, and are not rewritten. A `file` here is an item of
`DatasetMetadata.files`: a dict that describes one input file. A "gene list" is an identifier file
(role `ids`) that lists all genes of the organism.

Format 1 (release 0.1) lacks each file's format and options, and whether a gene list was loaded.
Format 2 (release 0.2) lacks each file's URL. Predictions that either release saved lack their
provenance, for which `read_predictions.cypher` substitutes that of the current revision.
"""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from graphkit.utils import directories
from graphkit.utils.text import strip_url_secrets
from graphkit.utils.urls import REDACTED, redact_url
lazy from graphkit.utils.download import compute_sha256

# In storage format 1 and its exports, only a file's name shows that it lists the organism's genes.
# Matches NCBI's `Homo_sapiens.gene_info.gz`, `SGD_features.tab` and STRING's
# `9606.protein.aliases.v12.0.txt.gz`, but not UniProt's `HUMAN_9606_idmapping.dat.gz`.
_GENE_LIST_FILENAME_PATTERN = r"(?i)gene_info|SGD_features|protein\.(info|aliases)"

# Format 1 stored these once for the dataset; later formats store them for each network file.
_NETWORK_OPTIONS = "columns", "genetic", "rna", "channels", "min_score", "max_pubmed"
_GENE_LIST_FORMATS = "gene-info", "sgd-features"
# The static file servers in the recipes of 0.1 and 0.2. Their URLs have no secret parts.
_PROVIDER_URL = re.compile(
    r"https://(current\.geneontology\.org|purl\.obolibrary\.org|ftp\.uniprot\.org"
    r"|ftp\.ncbi\.nlm\.nih\.gov|downloads\.thebiogrid\.org|downloads\.yeastgenome\.org"
    r"|stringdb-downloads\.org|raw\.githubusercontent\.com/geneontology)/"
)


def upgrade_metadata(values: dict[str, Any]) -> dict[str, Any]:
    """Return the field values of a `DatasetMetadata`, inferring those that format 1 lacks."""
    if values["format"] != 1:
        return values
    summary = values["summary"]
    files = [_upgrade_file_entry(file, values["options"], summary) for file in values["files"]]
    summary = summary | {"gene_list": _has_gene_list(files, summary)}
    return values | {"files": files, "summary": summary}


def _has_gene_list(files: list[dict[str, Any]], summary: dict[str, Any]) -> bool:
    has_gene_list_format = any(entry["format"] in _GENE_LIST_FORMATS for entry in summary["files"])
    has_gene_list_name = any(
        file["role"] == "ids" and re.search(_GENE_LIST_FILENAME_PATTERN, file["name"])
        for file in files
    )
    return has_gene_list_format or has_gene_list_name


def _upgrade_file_entry(
    file: dict[str, Any], options: dict[str, Any], summary: dict[str, Any]
) -> dict[str, Any]:
    """Convert a format 1 entry of `DatasetMetadata.files`, whose name may be a URL with secrets."""
    detected_formats = (
        entry["format"] for entry in summary["files"] if file["name"] in entry["file"]
    )
    file_options = {}
    if file["role"] == "network":
        file_options = {name: options[name] for name in _NETWORK_OPTIONS if name in options}
    return file | {
        "name": strip_url_secrets(file["name"]),
        "unverified_url": redact_url(file["name"]),  # May be incomplete; `recover_url` checks it.
        "format": "",
        "read_as": next(detected_formats, ""),
        "options": file_options,
    }


def backfill_prediction_provenance(
    run_query: Callable[..., object], dataset: str, provenance: dict[str, str]
) -> None:
    """Set `provenance` on the predictions of `dataset` that 0.1 or 0.2 saved without any.

    This must run before a reference of `dataset` is replaced, while the current revisions are
    still those that made the predictions.
    """
    run_query("backfill_prediction_provenance", dataset=dataset, provenance=provenance)


def has_file_options(format_version: int) -> bool:
    """Return whether this graph format records the format and options of each input file."""
    return format_version > 1


def is_legacy_gene_list(location: str, recipe_text: str) -> bool:
    """Return whether the file at `location` in a format 1 export is a gene list.

    Such an export shows this only by the name of the original file, in the recipe's header.
    """
    return location == "ids.tsv" and re.search(_GENE_LIST_FILENAME_PATTERN, recipe_text) is not None


def add_legacy_urls(files: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return `DatasetMetadata.files` with a `url` for each download that was stored without one."""
    return [file | {"url": recover_url(file)} if _lacks_url(file) else file for file in files]


def _lacks_url(file: dict[str, Any]) -> bool:
    return "url" not in file and re.match(r"(?i)https?://", file["name"]) is not None


def recover_url(file: dict[str, Any]) -> str:
    """Return the download URL of a format 1 or 2 entry of `DatasetMetadata.files`.

    Format 2 stripped a URL's user info and parameters, and format 1 its user info, without
    recording that. The result contains `REDACTED` unless the stored URL is known to be complete.
    """
    stored_url: str = file.get("unverified_url", file["name"])
    url, separator, fragment = stored_url.partition("#")
    if REDACTED in url:
        return stored_url
    is_complete = _PROVIDER_URL.match(url) or _is_cached(url, file["checksum"])
    return stored_url if is_complete else url + REDACTED + separator + fragment


def _is_cached(url: str, checksum: str) -> bool:
    """Return whether 0.1 or 0.2 downloaded a file with `checksum` from exactly `url`."""
    # The cache layout of those releases, which must not follow changes in `utils.download`.
    url_digest = hashlib.sha256(url.encode()).hexdigest()[:16]
    directory = directories.get_cache_directory() / "downloads" / url_digest
    with suppress(OSError):
        return any(compute_sha256(path) == checksum for path in directory.iterdir())
    return False

"""The mirrors of data providers, and detection of a transfer that is too slow to continue.

`utils.download` tries the URLs of `list_sources` in turn, and moves to the next one when a
`RateMonitor` raises `SlowTransferError`. Only UniProt has mirrors.
"""

import os
import time

# As listed at https://www.uniprot.org/help/downloads
_UNIPROT_ROOT = "https://ftp.uniprot.org/pub/databases/uniprot/"
_UNIPROT_MIRRORS = (
    "https://ftp.ebi.ac.uk/pub/databases/uniprot/",
    "https://ftp.expasy.org/databases/uniprot/",
)
MIN_BYTES_PER_SECOND = 1_000_000  # The rate that another mirror is assumed to reach.
WINDOW_SECONDS = 20.0  # The interval over which a rate is averaged.


def list_sources(url: str) -> list[str]:
    """Return `url`, followed by its mirrors' URLs.

    If GRAPHKIT_DATA_MIRROR is set, each `https://HOST/PATH` becomes `<its value>/HOST/PATH`.
    """
    urls = [url]
    if url.startswith(_UNIPROT_ROOT):
        urls += [root + url.removeprefix(_UNIPROT_ROOT) for root in _UNIPROT_MIRRORS]
    if prefix := os.environ.get("GRAPHKIT_DATA_MIRROR"):
        return [f"{prefix.rstrip('/')}/{source.partition('://')[2]}" for source in urls]
    return urls


class SlowTransferError(Exception):
    """A transfer was abandoned at `bytes_per_second`, because another host may be faster."""

    def __init__(self, bytes_per_second: float = 0) -> None:
        super().__init__(bytes_per_second)
        self.bytes_per_second = bytes_per_second


class RateMonitor:
    """Measures one transfer's rate over consecutive windows."""

    def __init__(self) -> None:
        self._window_start: tuple[float, float] | None = None  # The time and the byte count.

    def check_rate(self, byte_count: float, total: float | None) -> None:
        """Record the progress of the transfer, and evaluate its rate at the end of each window.

        Args:
            byte_count: The number of bytes so far.
            total: The file's size in bytes, or None if it is unknown.

        Raises:
            SlowTransferError: Finishing at this rate would take longer than downloading the whole
                file from another mirror at `MIN_BYTES_PER_SECOND`.
        """
        now = time.monotonic()
        if self._window_start is None:
            self._window_start = now, byte_count
        start_time, start_byte_count = self._window_start
        elapsed_seconds = now - start_time
        if elapsed_seconds < WINDOW_SECONDS:
            return
        self._window_start = now, byte_count
        bytes_per_second = max(byte_count - start_byte_count, 0) / elapsed_seconds
        remaining_fraction = 1 - byte_count / total if total else 1
        if bytes_per_second < MIN_BYTES_PER_SECOND * remaining_fraction:
            raise SlowTransferError(bytes_per_second)

"""Filling a new dataset's cache in the background while Neo4j writes the dataset.

A load mostly waits for Neo4j, so the idle cores compute what the first prediction needs: the
sequence alignments and one model per GO aspect. A `Proteome` is the dataset's data in memory, and a
reference is another dataset whose annotations are transferred by homology.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from graphkit.evidence.homology import ensure_hits
from graphkit.methods import DEFAULT_METHOD, Settings
from graphkit.model import ASPECTS, Proteome
from graphkit.prediction.model_cache import get_or_fit_model
from graphkit.prediction.reference_scores import build_training_data, search_reference
from graphkit.prediction.references import ReferenceSubset, get_training_references
from graphkit.store.cache import DiskCache, get_size_limit, open_staging_cache
from graphkit.store.catalog import Catalog
from graphkit.store.metadata import DatasetMetadata
from graphkit.store.reader import Revision
from graphkit.utils import progress
from graphkit.utils.parallel import (
    cancel_on,
    get_thread_count,
    reserve_core_until,
    run_in_background,
)

# With fewer interactions and annotations, the write ends before anything could be cached.
MIN_WARMUP_ROWS = 50_000
_MIN_THREADS_FOR_ALL_ASPECTS = 3


@contextmanager
def warm_up_cache(metadata: DatasetMetadata, proteome: Proteome) -> Iterator[None]:
    """Align the sequences and fit the default models while the block writes the dataset.

    After a successful write, this waits for the alignments and for the model that is being fitted,
    but not for that of another dataset. If the write fails, the cache is discarded.

    Args:
        metadata: Identifies the revision (the version of the dataset) that the block writes.
        proteome: The data that the block writes.
    """
    get_size_limit()  # An invalid GRAPHKIT_CACHE_GB must fail the load before its write.
    interaction_count = len(proteome.network.a)
    if interaction_count + len(proteome.annotations.rows) < MIN_WARMUP_ROWS:
        yield
        return

    # Fitting the first aspect also caches the results that all aspects share. On two cores, each
    # further aspect would delay Neo4j's write by its own fitting time.
    aspects = ASPECTS if get_thread_count() >= _MIN_THREADS_FOR_ALL_ASPECTS else ASPECTS[:1]
    write_finished, cancelled = threading.Event(), threading.Event()
    is_stored = False

    # A reference's alignments and models take longer than its write, so they get every core.
    is_reference = proteome.taxa is not None and proteome.sequences is not None

    def fill_cache(cache: DiskCache) -> None:
        # An error recurs, and is reported, when the value is requested in the foreground.
        with (
            suppress(Exception),
            cancel_on(cancelled),
            nullcontext() if is_reference else reserve_core_until(write_finished),
            progress.use_progress_callback(lambda *_: None),
        ):
            revision = Revision.with_current_references(metadata, cache)
            revision.prime_cache(proteome)
            _align_sequences(revision)
            if is_reference:
                _fit_reference_models(revision, write_finished)
            elif interaction_count:
                _fit_default_models(revision, aspects, write_finished)

    # On exit, the staging cache becomes the revision's cache if `is_stored`, and is deleted if not.
    with (
        open_staging_cache(metadata.revision, lambda: is_stored) as staging_cache,
        run_in_background(lambda: fill_cache(staging_cache)) as future,
    ):
        try:
            yield
            write_finished.set()
            is_stored = _is_revision_stored(metadata)
            if is_stored and not future.done():
                step = "The dataset is stored. Preparing for its first prediction"
                with progress.show_progress(step):
                    future.result()
        finally:
            write_finished.set()
            cancelled.set()


def _is_revision_stored(metadata: DatasetMetadata) -> bool:
    """Return whether the revision is in the catalog. A concurrent load may have replaced it."""
    stored_metadata = Catalog().list_metadata(metadata.name)
    return any(stored.revision == metadata.revision for stored in stored_metadata)


def _align_sequences(revision: Revision) -> None:
    """Cache the alignments of a dataset with itself and with its references."""
    ensure_hits(revision.load_proteome(), revision.cache)
    for subset in get_training_references(revision):
        search_reference(revision, subset)


def _fit_reference_models(revision: Revision, write_finished: threading.Event) -> None:
    """Cache the models that `annotate` uses, but start none after `write_finished` is set."""
    for aspect in ASPECTS:
        if not write_finished.is_set():
            ReferenceSubset.from_revision(revision).get_or_fit_model(aspect)


def _fit_default_models(
    revision: Revision, aspects: tuple[str, ...], write_finished: threading.Event
) -> None:
    """Cache one model per aspect, but start none after `write_finished` is set."""
    for aspect in aspects:
        with cancel_on(write_finished):  # This step may have to fit a reference's model.
            build_training_data(revision, [aspect], Settings())
        if not write_finished.is_set():
            get_or_fit_model(revision, DEFAULT_METHOD, aspect, Settings())

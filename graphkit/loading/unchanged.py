"""Detecting that a dataset is already stored with the same inputs, which makes loads idempotent.

A `LoadPlan` has the new load's files and options, and `DatasetMetadata` has those of the stored
*revision* (version). Files are compared by role, checksum, format and options, not by path.
`may_replace` is the `replace` option of `load`.
"""

from graphkit.errors import GraphkitError
from graphkit.loading.inputs import FileEntry, FileKey
from graphkit.loading.missing_inputs import MissingInputs
from graphkit.loading.plan import LoadPlan
from graphkit.store.catalog import Catalog
from graphkit.store.metadata import FORMAT_VERSION, DatasetMetadata
from graphkit.store.migrations import has_file_options
from graphkit.store.reader import Revision, StaleRevisionError
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import log


def find_unchanged_revision(plan: LoadPlan, may_replace: bool) -> DatasetMetadata | None:
    """Return the stored revision if it has the inputs of `plan`, or None if they must be stored.

    Raises:
        GraphkitError: The name is taken by other inputs and `may_replace` is false, or the plan
            would overwrite a newer revision of its own base.
    """
    for metadata in Catalog().list_metadata(plan.name):  # empty if the name is not taken
        if _has_same_inputs(metadata, plan, may_replace):
            try:
                Revision(metadata).verify_integrity()
            except StaleRevisionError:  # another load has replaced it meanwhile
                return find_unchanged_revision(plan, may_replace)
            log.info("Dataset '%s' already holds these inputs; nothing changed.", plan.name)
            if metadata.format != FORMAT_VERSION:
                log.warning(
                    "An earlier graphkit read them, perhaps differently. %s reads them again.",
                    format_option("replace", True),
                )
            return metadata
        if not may_replace:
            raise GraphkitError(
                f"Dataset '{plan.name}' was loaded from other files or options. "
                f"Add {format_option('replace', True)} to overwrite it, or choose another name."
            )
    if plan.base and plan.base.metadata.name == plan.name:
        plan.base.validate_current()
    return None


def _has_same_inputs(metadata: DatasetMetadata, plan: LoadPlan, may_replace: bool) -> bool:
    """Return whether `plan` has the options and the files, in order, that `metadata` records."""
    entries = plan.entries
    if may_replace:
        # Replacing parses again what an earlier release may have misread, and records new URLs.
        if metadata.format != FORMAT_VERSION or _list_urls(metadata.files) != _list_urls(entries):
            return False
    else:
        # An optional file that failed to parse would fail again.
        skipped_files = MissingInputs.from_summary(metadata.summary).skipped_files
        skipped_checksums = {file.checksum for file in skipped_files}
        entries = [entry for entry in entries if entry["checksum"] not in skipped_checksums]

    def list_signatures(entries: list[FileEntry]) -> list[object]:
        # The first storage format did not record each file's format and options.
        if not has_file_options(metadata.format):
            return [FileKey.from_entry(entry) for entry in entries]
        return [(FileKey.from_entry(entry), entry["format"], entry["options"]) for entry in entries]

    defaults = {"taxon": metadata.taxon}  # stating the detected species changes nothing
    has_same_options = defaults | metadata.options == defaults | plan.stored_options
    return has_same_options and list_signatures(metadata.files) == list_signatures(entries)


def _list_urls(entries: list[FileEntry]) -> list[str | None]:
    return [entry.get("url") for entry in entries]

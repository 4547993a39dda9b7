"""The public functions `update` and `diff`, for new releases of a dataset's input files.

`update` replaces files of a stored dataset, such as its annotations or its network, and `diff`
lists what differs between two stored datasets.
"""

import pandas as pd

from graphkit.api.dataset import Dataset
from graphkit.api.types import Aspects, Columns, DatasetLike, File, Name, StrPath, Tables, Urls
from graphkit.api.validation import validate_arguments
from graphkit.errors import GraphkitError
from graphkit.evaluation.dataset_diff import DatasetDiff, summarize_changes
from graphkit.formats.writers.tables import validate_table_output
from graphkit.model.ontology import parse_aspects
from graphkit.prediction.dataset_diff import compare_datasets
from graphkit.prediction.homologs import link_homologs
from graphkit.prediction.outputs import write_if_requested
from graphkit.store.auxiliary_tables import extract_tables
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import ProgressCallback, log
lazy from graphkit.loading.update import update_dataset
lazy from graphkit.prediction.warmup import warm_up_cache


@validate_arguments
def update(
    name: DatasetLike,
    *,
    annotations: Tables | None = None,
    ontology: File | None = None,
    network: Tables | None = None,
    ids: Tables | None = None,
    sequences: File | None = None,
    profiles: Tables | None = None,
    complexes: Tables | None = None,
    url: Urls | None = None,
    columns: Columns | None = None,
    to: Name | None = None,
    progress: ProgressCallback | None = None,
) -> Dataset:
    """Replace some of a dataset's files with newer ones, atomically.

    Its options and its other files, such as your own screens, are kept. With no files, those that
    came from URLs are downloaded again.

    Args:
        name: The dataset.
        annotations: Replaces all of its annotations.
        ontology: Replaces its ontology.
        network: Replaces its network of the same name or provider; `"OLD=NEW"` selects one.
        ids: Tables of ids, whose names are added.
        sequences: Replaces its sequences.
        profiles: Replaces its matrix of the same name, or else all of its matrices.
        complexes: Replaces its curated complexes.
        url: With no files: the complete URL of each file whose password or key was not stored.
        columns: A new table's columns, if they differ from those of the old one.
        to: Store the result under this name and keep the old dataset, for example for `diff`.
        progress: A callback for long steps, which replaces the progress bars.

    Examples:
        >>> newer = pd.DataFrame({"protein": ["UNK1"], "term": ["GO:9900007"]})
        >>> gk.update("demo", annotations=newer, to="newer").record.summary["annotations"]
        1
        >>> gk.drop("newer")
    """
    files = {
        "annotations": annotations,
        "ontology": ontology,
        "network": network,
        "ids": ids,
        "sequences": sequences,
        "profiles": profiles,
        "complexes": complexes,
    }
    target_name = str(to or name)
    # The data before and after, or None if nothing changed. `warm_up_cache` fits the default
    # models while Neo4j writes.
    old_and_new = update_dataset(
        str(name), target_name, files, columns, list(url or ()), warm_up_cache
    )
    if old_and_new:
        changes = DatasetDiff(*old_and_new).list_changes(extract_tables)
        if len(changes):
            log.info("\nWhat changed:\n%s", summarize_changes(changes))
    link_homologs(target_name)  # Writes the relationships between proteins and their homologs.
    return Dataset(target_name)


@validate_arguments
def diff(
    old: DatasetLike,
    new: DatasetLike,
    *,
    aspect: Aspects | None = None,
    data_only: bool = False,
    output: StrPath | None = None,
    progress: ProgressCallback | None = None,
) -> pd.DataFrame:
    """List the differences in data and predictions between two datasets of one organism.

    They may have different releases of the ontology: terms are followed through merges.

    Args:
        old: The earlier dataset.
        new: The later dataset.
        aspect: The aspects whose predictions are compared; by default all three.
        data_only: Do not compare predictions, which requires fitting a model to each dataset.
        output: Also write the result to this table file.
        progress: A callback for long steps, which replaces the progress bars.

    Returns:
        A row for each change: its `kind` (such as `interaction`) and `change` (such as `added`),
        the `protein`, the `item` (a partner or a term), and the `old` and `new` values.

    Examples:
        >>> screen = pd.DataFrame({"bait": ["UNK3"], "prey": ["SEC1"]})
        >>> more = gk.load("one-more", from_="demo", network=screen)
        >>> gk.diff("demo", more, data_only=True)[["kind", "change", "protein", "item"]]
                  kind change protein  item
        0  interaction  added    SEC1  UNK3
    """
    validate_table_output(output)
    if data_only and aspect:
        raise GraphkitError(
            f"{format_option('aspect')} has no effect with {format_option('data-only', True)}."
        )
    changes = compare_datasets(str(old), str(new), [] if data_only else parse_aspects(aspect))
    log.info("%s", summarize_changes(changes) or "Nothing changed.")
    return write_if_requested(changes, output)

"""The public functions that create, open, list, export and delete datasets.

A dataset is a set of proteins with their interactions, sequences and Gene Ontology (GO) terms,
stored in Neo4j under a name. A *reference* is a dataset from which terms are transferred to another
by sequence homology. A *recipe* is a TOML file that lists a dataset's files and options. GFL is the
Bayesian prediction method `gfl`.
"""

from collections.abc import Sequence

import pandas as pd

from graphkit.api.dataset import Dataset
from graphkit.api.types import (
    Columns,
    DatasetLike,
    DatasetName,
    Datasets,
    File,
    MinScores,
    NcbiId,
    Strings,
    StrPath,
    Table,
    Tables,
)
from graphkit.api.validation import validate_arguments
from graphkit.errors import GraphkitError
from graphkit.formats.writers.tables import validate_table_output
from graphkit.loading import listing
from graphkit.prediction.homologs import link_homologs, resume_linking
from graphkit.prediction.outputs import write_if_requested
from graphkit.store import writer
from graphkit.store.catalog import Catalog
from graphkit.store.metadata import DEFAULT_REFERENCE
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import ProgressCallback, log
lazy from graphkit.loading.base_dataset import BaseDataset
lazy from graphkit.loading.examples import EXAMPLE_RECIPES, has_only_example_files
lazy from graphkit.loading.pipeline import load_dataset, load_default_reference
lazy from graphkit.loading.request import LoadRequest
lazy from graphkit.prediction.warmup import warm_up_cache


@validate_arguments
def open(name: DatasetName) -> Dataset:
    """Open a stored dataset.

    Args:
        name: The name that it was loaded under.

    Examples:
        >>> gk.open("demo").name
        'demo'
    """
    return Dataset(name)


@validate_arguments
def load(
    name: DatasetName,
    *,
    network: Tables | None = None,
    annotations: Tables | None = None,
    ontology: File | None = None,
    ids: Tables | None = None,
    interologs: Datasets | None = None,
    associations: Tables | None = None,
    profiles: Tables | None = None,
    sequences: File | Sequence[File] | None = None,
    homology: Tables | None = None,
    embeddings: Table | None = None,
    domains: Tables | None = None,
    complexes: Tables | None = None,
    enzymes: Tables | None = None,
    reference: Table | Dataset | Sequence[Table | Dataset] | None = None,
    taxonomy: File | Sequence[File] | None = None,
    interpro: Sequence[File] | None = None,
    language_model: StrPath | None = None,
    recipe: StrPath | None = None,
    from_: DatasetLike | None = None,
    taxon: NcbiId | None = None,
    evidence: Strings | None = None,
    genetic: bool = False,
    rna: bool = False,
    channels: Strings | None = None,
    min_score: MinScores | None = None,
    columns: Columns | None = None,
    max_pubmed: NcbiId | None = None,
    replace: bool = False,
    progress: ProgressCallback | None = None,
) -> Dataset:
    """Load files into Neo4j as a named dataset, atomically.

    A file is a path or a URL, and a table may also be a DataFrame or a NetworkX graph. Loading the
    same inputs again changes nothing.

    Args:
        name: The dataset's name. With no files, an organism's name downloads its current files.
        network: Physical interactions: BioGRID, MITAB, STRING, SIF or edge lists.
        annotations: GAF, GPAD, gene2go or tables of proteins and terms.
        ontology: The Gene Ontology, as OBO or obographs JSON.
        ids: gene_info, SGD_features, STRING aliases, idmapping, GPI or any table of ids.
        interologs: Stored datasets of other species, whose interactions are transferred to the
            orthologs among `sequences`.
        associations: Other networks, such as co-expression, each stored separately.
        profiles: Matrices of genes by samples, such as CRISPR gene effects or expression. Each
            gene's most similar genes are stored as associations.
        sequences: Protein sequences, as FASTA. With no network, they may be of many species.
        homology: BLAST or DIAMOND tables of the proteins against each other.
        embeddings: A table with a protein's name and its vector on each row.
        domains: Tables of proteins and their domains, such as InterProScan's.
        complexes: Curated complexes: Complex Portal's table, or a table of subunits.
        enzymes: The proteins' EC numbers: ENZYME's or Swiss-Prot's flat file, or a table.
        reference: Stored datasets from which terms are transferred by sequence; or annotation files
            of other organisms, for GFL's counts.
        taxonomy: GO's taxon constraints, and the tree of the taxa that they name.
        interpro: interpro2go and ParentChildTreeFile.txt, for GFL.
        language_model: Embed the sequences with `auto`, a name on the model hub or a directory.
        recipe: A TOML recipe, an organism's name or an exported directory. Files are added to it.
        from_: A stored dataset. Files are added to a copy of it.
        taxon: The species' NCBI taxon id; by default that of the annotations.
        evidence: The evidence codes to train on, which may include `default` and `all`.
        genetic: Keep genetic interactions in the network.
        rna: Keep protein-RNA interactions in the network.
        channels: STRING's channels; by default all but database and textmining.
        min_score: Drop interactions with a lower score; `"FILE:X"` applies to one file.
        columns: A table's columns, as in `"a=Bait,b=3"`; `"FILE:a=2,b=3"` applies to one file.
        max_pubmed: Keep only interactions that were published up to this PubMed id.
        replace: Overwrite a dataset of this name.
        progress: A callback for long steps, which replaces the progress bars.

    Examples:
        >>> screen = pd.DataFrame({"bait": ["UNK3", "UNK3"], "prey": ["SEC1", "SEC2"]})
        >>> gk.load("with-screen", from_="demo", network=screen)
        <graphkit dataset 'with-screen'>
    """
    files = {
        "network": network,
        "annotations": annotations,
        "ontology": ontology,
        "ids": ids,
        "interologs": interologs,
        "associations": associations,
        "profiles": profiles,
        "sequences": sequences,
        "homology": homology,
        "embeddings": embeddings,
        "domains": domains,
        "complexes": complexes,
        "enzymes": enzymes,
        "reference": reference,
        "taxonomy": taxonomy,
        "interpro": interpro,
    }
    options = {
        "language_model": language_model,
        "taxon": taxon,
        "evidence": evidence,
        "genetic": genetic,
        "rna": rna,
        "channels": channels,
        "min_score": min_score,
        "columns": columns,
        "max_pubmed": max_pubmed,
    }
    request = LoadRequest.from_arguments(name, files, options, recipe, has_base=from_ is not None)
    base = None if from_ is None else BaseDataset.from_name(str(from_))
    # `warm_up_cache` aligns the sequences and fits the default models while Neo4j writes.
    load_dataset(request, base, replace, warm_up_cache)
    link_homologs(name)  # Writes the relationships between proteins and their reference homologs.
    return Dataset(name)


def ensure_default_reference() -> str:
    """Return the name of the default reference, after downloading and loading it on first use."""
    load_default_reference(warm_up_cache)
    return DEFAULT_REFERENCE


@validate_arguments
def datasets(
    name: DatasetName | None = None,
    *,
    unmapped: bool = False,
    sources: bool = False,
    output: StrPath | None = None,
) -> pd.DataFrame:
    """List the stored datasets, one per row.

    Args:
        name: List only this dataset, and log its load summary, options and methods paragraph.
        unmapped: List its unmapped and ambiguous ids instead.
        sources: List its experimental sources and their estimated reliabilities instead.
        output: Also write the result to this .tsv, .csv, .xlsx, .parquet or .json file.

    Returns:
        Each dataset's `name`, `taxon`, counts of `proteins`, `interactions`, `annotations` and
        `sequences`, and the time it was `loaded`. With `unmapped`: `protein`, `name` and the reason
        as `mapping`. With `sources`: each experiment type as `source`, its `pairs`, those that
        could be `judged` by their annotations, and its `reliability`.

    Examples:
        >>> "demo" in gk.datasets().name.tolist()
        True
    """
    validate_table_output(output)
    if unmapped and sources:
        raise GraphkitError(
            f"{format_option('unmapped', True)} and {format_option('sources', True)} are mutually "
            "exclusive."
        )
    if not name and (unmapped or sources):
        option = format_option("unmapped" if unmapped else "sources", True)
        raise GraphkitError(f"{option} needs the name of a dataset.")
    if name and unmapped:
        return write_if_requested(listing.list_unmapped_ids(Dataset(name).proteins), output)

    all_metadata = [Catalog().get_metadata(name)] if name else Catalog().list_metadata()
    resume_linking(name)  # Writes any homology relationships that an interrupted load omitted.
    if sources:
        return write_if_requested(pd.DataFrame(all_metadata[0].summary["sources"]), output)
    if name:
        listing.log_details(all_metadata[0])
    return write_if_requested(listing.build_dataset_table(all_metadata), output)


@validate_arguments
def drop(name: DatasetLike) -> None:
    """Delete a dataset, and its ontology if no other dataset uses it.

    Args:
        name: The dataset.

    Examples:
        >>> gk.drop(gk.load("copy-of-demo", from_="demo"))
    """
    writer.drop_dataset(str(name))
    log.info("Dropped '%s'.", name)


@validate_arguments
def export(name: DatasetLike, *, output: StrPath) -> None:
    """Write a dataset as files.

    Args:
        name: The dataset.
        output: A directory, which `load(recipe=output)` reads back unchanged; or a .graphml file.

    Examples:
        >>> gk.export("demo", output="demo-backup")
    """
    Dataset(str(name)).export(output)
    log.info("Wrote %s.", output)


def demo() -> Dataset:
    """Load a small synthetic dataset under the name `demo`, and its reference `demo-relative`.

    Examples:
        >>> gk.demo()
        <graphkit dataset 'demo'>
    """
    log.info("The demo's proteins, interactions and terms are synthetic: none of them is real.")
    for name, recipe in EXAMPLE_RECIPES.items():
        # An earlier release's example is replaced, but never the user's own data.
        dataset = load(name, recipe=recipe, replace=has_only_example_files(name))
    return dataset  # `demo` is the last recipe, because its reference must be loaded first.

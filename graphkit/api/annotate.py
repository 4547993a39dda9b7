"""The public function `annotate`, which predicts Gene Ontology terms from sequences alone.

The terms are transferred from a *reference*, a stored dataset of annotated sequences such as
Swiss-Prot. The overloads state how the return type depends on `stream` and `output`.
"""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Literal, Unpack, overload

import pandas as pd

from graphkit.api.dataset import Dataset
from graphkit.api.datasets import ensure_default_reference
from graphkit.api.method_options import resolve_top_k, validate_threshold
from graphkit.api.types import (
    AnnotateOptions,
    Aspects,
    Columns,
    NcbiId,
    NewSequences,
    Scheduler,
    StrPath,
    Tables,
)
from graphkit.api.validation import validate_arguments
from graphkit.errors import GraphkitError
from graphkit.genomes.outputs import GFF_SUFFIXES, GenomeOptions, GenomeWriter
from graphkit.model.ontology import parse_aspects
from graphkit.prediction.annotate import AnnotationOptions, AnnotationRun
from graphkit.prediction.fasta_batches import FastaInput
from graphkit.prediction.outputs import (
    GENE_SET_FORMATTERS,
    get_output_suffix,
    validate_terms_output,
)
from graphkit.store.reader import DatasetHandle
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import ProgressCallback


@overload
def annotate(
    sequences: NewSequences,
    *,
    reference: str | Dataset | None = None,
    output: StrPath | None = None,
    report: StrPath | None = None,
    stream: Literal[False] = False,
    **options: Unpack[AnnotateOptions],
) -> pd.DataFrame: ...


@overload
def annotate(
    sequences: NewSequences,
    *,
    reference: str | Dataset | None = None,
    output: StrPath,
    report: StrPath | None = None,
    stream: Literal[True],
    **options: Unpack[AnnotateOptions],
) -> None: ...


@overload
def annotate(
    sequences: NewSequences,
    *,
    reference: str | Dataset | None = None,
    output: None = None,
    report: StrPath,
    stream: Literal[True],
    **options: Unpack[AnnotateOptions],
) -> None: ...


@overload
def annotate(
    sequences: NewSequences,
    *,
    reference: str | Dataset | None = None,
    output: None = None,
    report: None = None,
    stream: Literal[True],
    **options: Unpack[AnnotateOptions],
) -> Iterable[pd.DataFrame]: ...


@validate_arguments
def annotate(
    sequences: NewSequences,
    *,
    reference: str | Dataset | None = None,
    taxon: NcbiId | None = None,
    annotations: Tables | None = None,
    domains: Tables | None = None,
    columns: Columns | None = None,
    aspect: Aspects | None = None,
    top: int | None = None,
    threshold: float | None = None,
    all: bool = False,
    per_protein: bool = False,
    gff: StrPath | None = None,
    report: StrPath | None = None,
    slim: StrPath | None = None,
    output: StrPath | None = None,
    cafa: bool = False,
    scheduler: Scheduler | None = None,
    jobs: int | None = None,
    stream: bool = False,
    progress: ProgressCallback | None = None,
) -> pd.DataFrame | Iterable[pd.DataFrame] | None:
    """Predict terms for protein sequences of any species. Nothing is stored.

    Args:
        sequences: One or more FASTA files, or a dict from id to residues.
        reference: The stored dataset to transfer terms from. Defaults to `swissprot`, which is
            downloaded on first use.
        taxon: NCBI id of the sequences' species. Defaults to each header's `OX=`, or else to the
            clade that the homologs indicate.
        annotations: Existing inferred annotations of the sequences: a GAF, or the output of
            InterProScan or eggNOG-mapper.
        domains: Tables of the sequences' domains, such as InterProScan's. They are compared with
            the reference's domains, which finds relatives that are too distant to align.
        columns: The columns to read from `annotations` and `domains`, as in `"protein=1,term=GO"`.
        aspect: The aspects to predict. Defaults to all three.
        top: Maximum number of terms per protein and aspect.
        threshold: Minimum score. By default a list has the terms with a `certainty` of about 0.1
            or more, and `all` has no limit.
        all: Return every scored term. Text columns are then categorical.
        per_protein: Return one row per sequence, with its product name, gene name and EC numbers.
        gff: The gene caller's GFF3 or GTF. It is written as GFF3, with each protein's names and
            terms, to an `output` that ends in .gff3 and to `report`.
        report: A directory for both tables, a summary page, a GO slim figure, the inputs of topGO
            and clusterProfiler, and a methods paragraph.
        slim: The terms of that figure: a slim of the ontology, such as `"plant"`, or a file.
            Defaults to GO's generic slim.
        output: Also write the result to this table, .gaf, .gmt or .gff3 file.
        cafa: Write `output` in CAFA's format, with every term unless `top` is set.
        scheduler: The address or the client of a Dask cluster to run on.
        jobs: Maximum number of local threads.
        stream: For results larger than memory. Only write `output` and `report` or, without
            either, return an iterable of partial tables.
        progress: A callback that replaces the progress bars.

    Returns:
        One row per `protein` and `term`, with its `term_name`, `aspect` and `score`. `homolog`,
        `homolog_name`, `species`, `identity` and `coverage` describe the closest homolog that has
        the term, and are empty if none has it. With `per_protein`, one row per `protein` in the
        input's order: its `product`, `gene_name` and `ec`, its listed terms in `process`,
        `function` and `component`, and the `homolog` that the names come from.

    Examples:
        >>> known = demo.interactome()
        >>> residues = known.sequences.texts()[known.proteins.named("UNK5")]
        >>> table = gk.annotate({"mine": residues}, reference="demo-relative", aspect="process")
        >>> table.term_name[0], table.homolog_name[0]
        ('excision repair', 'exrA')
    """
    validate_threshold(threshold)
    if per_protein:
        _validate_per_protein(all, cafa, output)
    genome_options = GenomeOptions(gff, report, slim, output)
    has_genome_outputs = bool(gff or report)
    if has_genome_outputs and (all or cafa):
        raise GraphkitError(
            f"{format_option('gff' if gff else 'report')} uses each protein's listed terms, so it "
            f"cannot be combined with {format_option('all' if all else 'cafa', value=True)}."
        )
    genome_options.validate(sequences, annotations, domains)
    is_unfiltered = all and not threshold
    validate_terms_output(
        output,
        cafa,
        is_unfiltered,
        sequences,
        annotations,
        domains,
        extra_suffixes=[*GENE_SET_FORMATTERS, *GFF_SUFFIXES],
    )
    if columns and annotations is None and domains is None:
        raise GraphkitError(
            f"{format_option('columns')} has no effect without {format_option('annotations')} or "
            f"{format_option('domains')}."
        )
    if not isinstance(reference, str | Dataset | None):
        raise GraphkitError(
            f"{format_option('reference')} must be the name of one stored dataset, got "
            f"{reference!r}."
        )
    options = AnnotationOptions(
        aspects=parse_aspects(aspect),
        top=resolve_top_k(top, all, cafa),
        threshold=threshold,
        taxon=taxon,
        annotations=annotations,
        domains=domains,
        columns=columns,
        output=None if genome_options.is_gff_output else output,
        cafa=cafa,
        per_protein=per_protein,
        scheduler=scheduler,
        jobs=jobs,
    )
    # This rejects invalid FASTA before any download.
    fasta_input = FastaInput(sequences, keeps_short=per_protein or has_genome_outputs)
    with ExitStack() as cleanup:
        # This likewise rejects a `gff` that does not match the FASTA.
        writer = GenomeWriter(genome_options, fasta_input, cleanup) if has_genome_outputs else None
        if reference is None:
            reference = ensure_default_reference()
        reference_name = reference if isinstance(reference, str) else reference.name

        run = DatasetHandle(reference_name).run_on_latest_revision(
            lambda revision: AnnotationRun(revision, fasta_input, options, has_genome_outputs)
        )
        chunks = writer.write(run) if writer else run  # A run is an iterable of partial tables.
        if stream and not (output or report):
            return iter(chunks)
        table = None if stream else run.concat_tables(chunks)
        if options.output:
            run.write_output(chunks if table is None else [table])
        return table


def _validate_per_protein(all: bool, cafa: bool, output: StrPath | None) -> None:
    """Raise `GraphkitError` if another argument requires one row per protein and term."""
    suffix = get_output_suffix(output)
    conflicts = {
        format_option("all", value=True): all,
        format_option("cafa", value=True): cafa,
        f"a {suffix} file": suffix in GENE_SET_FORMATTERS,
    }
    for name, is_requested in conflicts.items():
        if is_requested:
            raise GraphkitError(
                f"{format_option('per-protein', value=True)} cannot be combined with {name}, which "
                "lists pairs of a protein and a term."
            )

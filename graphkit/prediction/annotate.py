"""Running the prediction pipeline on sequences, using only a reference.

This implements the public `annotate`. A reference is a stored dataset of annotated sequences, such
as Swiss-Prot, whose GO terms are transferred by homology. `AnnotationRun` reads the input in
batches, passes each to an `Annotator`, and logs a summary. `OX=` is the field of a UniProt FASTA
header that states the NCBI taxon id.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graphkit.errors import GraphkitError
from graphkit.loading.language_model import embed_with_dataset_model
from graphkit.methods.clade_inference import (
    CladeSummary,
    infer_organism_clades,
    log_inferred_clades,
)
from graphkit.model import Queries, Sequences
from graphkit.model.identifiers import map_strains_to_species
from graphkit.model.sequences import Domains
from graphkit.model.taxonomy import Taxonomy
from graphkit.prediction.annotator import Annotator, BatchResult, SequenceBatch
from graphkit.prediction.cluster import Scheduler, configure_execution
from graphkit.prediction.fasta_batches import FastaInput
from graphkit.prediction.gaf_columns import add_gaf_columns_to_annotations
from graphkit.prediction.outputs import get_output_suffix, write_term_table
from graphkit.prediction.per_protein import log_missing_inputs
from graphkit.prediction.query_annotations import read_query_tables
from graphkit.prediction.references import ReferenceSubset
from graphkit.prediction.targets import Outcome, get_no_lead_reason, log_no_lead
from graphkit.prediction.unique_names import NameOwners, buffer_on_disk
from graphkit.store.reader import Revision
from graphkit.utils.arrays import Indices
from graphkit.utils.filesystem import PathLike
from graphkit.utils.option_names import format_option
from graphkit.utils.parallel import map_on_executor
from graphkit.utils.progress import log
from graphkit.utils.text import format_count
lazy from graphkit.formats.tabular.column_options import ColumnOptions


@dataclass(frozen=True, kw_only=True)
class AnnotationOptions:
    """The options of one annotation run.

    Attributes:
        aspects: The aspects to predict.
        top: Maximum term count per sequence and aspect, or None for every scored term.
        threshold: Minimum score, or None for the defaults of `TermSelector`.
        taxon: NCBI id of the sequences' species, or None to use each header's `OX=`.
        annotations: Files or tables with existing annotations of the sequences.
        domains: Files or tables with the sequences' domains.
        columns: The columns to read from `annotations` and `domains`.
        output: The file that `AnnotationRun.write_output` writes.
        cafa: Whether `output` is in the submission format of the CAFA challenge.
        per_protein: Whether the result has one row per sequence, and not per sequence and term.
        scheduler: The Dask cluster to run on, or None for local threads.
        jobs: Maximum count of local threads.
    """

    aspects: list[str]
    top: int | None
    threshold: float | None = None
    taxon: int | None = None
    annotations: object = None
    domains: object = None
    columns: ColumnOptions | None = None
    output: PathLike | None = None
    cafa: bool = False
    per_protein: bool = False
    scheduler: Scheduler | None = None
    jobs: int | None = None

    @property
    def is_gaf_output(self) -> bool:
        """Whether `output` is a GO Annotation File, which requires additional columns."""
        return get_output_suffix(self.output) == ".gaf"


class AnnotationRun:
    """One call of `annotate`.

    The constructor reads the annotations and domains, and fits the reference's models. Iterating,
    which is possible once, yields one table per batch of sequences, with categorical text columns.

    A table has one row per sequence and predicted term: `protein`, `name`, `term`, `term_name`,
    `aspect`, `score` and `known`. Unless `options.cafa` is set, further columns describe the
    closest homolog that has the term. The last two are `certainty` and `basis`. With
    `options.per_protein`, a table instead has one row per sequence, with `PER_PROTEIN_COLUMNS`.

    Args:
        revision: The dataset that serves as the reference.
        fasta_input: The sequences to annotate.
        options: The other arguments of the call.
        both_tables: Whether each result of `iter_batches` must have both its complete `table` and
            its `protein_table`. Otherwise only the one that `options` selects is complete.

    Attributes:
        all_metadata: The metadata of the reference, followed by that of its own references.
        ontology: The reference's ontology.
    """

    def __init__(
        self,
        revision: Revision,
        fasta_input: FastaInput,
        options: AnnotationOptions,
        both_tables: bool = False,
    ) -> None:
        subset = ReferenceSubset.from_revision(revision)
        self._metadata = revision.metadata
        self.all_metadata = revision.all_metadata
        self._reference = subset.reference
        self._fasta_input = fasta_input
        self.options = options
        self.ontology = ontology = subset.reference.annotations.ontology
        builds_protein_table = both_tables or options.per_protein
        self._query_tables = read_query_tables(
            options.annotations,
            options.domains,
            options.columns,
            ontology,
            fasta_input,
            builds_protein_table,
        )
        if builds_protein_table:
            log_missing_inputs(subset.reference, revision.metadata.name)
        databases: tuple[str, ...] = ()
        if len(self._query_tables.domains.rows):
            databases = subset.select_domain_databases(
                self._query_tables.domains.rows.domain.unique()
            )
        with configure_execution(jobs=options.jobs):
            models = [subset.get_or_fit_model(aspect, databases) for aspect in options.aspects]
            organism_clades = self._infer_organism_clades()
        self._annotator = Annotator(
            reference=subset.reference,
            reference_models=models,
            extended_taxonomy=subset.get_extended_taxonomy(),
            top=options.top,
            threshold=options.threshold,
            adds_homolog_columns=both_tables or not (options.cafa or options.per_protein),
            adds_taxon_column=options.is_gaf_output,
            builds_protein_table=builds_protein_table,
            organism_clades=organism_clades,
        )

    @property
    def reference_name(self) -> str:
        return self._metadata.name

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for result in self.iter_batches():
            table = result.protein_table if self.options.per_protein else result.table
            assert table is not None
            yield table

    def iter_batches(self) -> Iterator[BatchResult]:
        """Yield the result of each batch in the input's order, and then log a summary."""
        sequence_count = matched_count = 0
        unmatched_ids: list[str] = []
        inconclusive_ids: list[str] = []
        clade_summary = CladeSummary()
        score_description = ""
        with configure_execution(self.options.scheduler, self.options.jobs):
            results = self._annotate_batches()
            if self._annotator.builds_protein_table:
                results = self._remove_paralog_names(results)
            for result in results:
                sequence_count += result.sequence_count
                matched_count += result.matched_count
                unmatched_ids += result.unmatched_ids
                inconclusive_ids += result.inconclusive_ids
                clade_summary.add_batch(result.clade_summary)
                score_description = result.score_description
                yield result

        self._query_tables.annotations.report_unmatched_ids()
        self._query_tables.domains.report_unmatched_ids()
        if matched_domain_count := self._query_tables.domains.matched_record_count:
            total = format_count(sequence_count, "sequence")
            log.info("%s of %s have a domain.", f"{matched_domain_count:,}", total)
        log.info(
            "%s of %s have a homolog in %s. %s",
            f"{matched_count:,}",
            format_count(sequence_count, "sequence"),
            self._metadata.name,
            score_description,
        )
        log_no_lead(unmatched_ids, f"no homolog in {self._metadata.name}", "sequence")
        reason = get_no_lead_reason(Outcome.NO_LIKELY_TERM, self.options.threshold)
        log_no_lead(inconclusive_ids, reason, "sequence")
        self._log_taxon_constraints(clade_summary)

    def concat_tables(self, chunks: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """Return the tables of this run as one.

        Its text columns are strings if `top` is set, and otherwise categorical, to save memory.
        """
        table = pd.concat(list(chunks), ignore_index=True)
        text_columns = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
        text_dtype = "category" if self.options.top is None else "str"
        return table.astype(dict.fromkeys(text_columns, text_dtype))

    def write_output(self, chunks: Iterable[pd.DataFrame]) -> None:
        """Write the tables of this run to the `output` of its options."""
        options = self.options
        assert options.output
        if options.is_gaf_output:
            chunks = add_gaf_columns_to_annotations(chunks, self._reference, options.taxon)
        write_term_table(chunks, self.ontology, options.output, options.cafa)

    def _log_taxon_constraints(self, clade_summary: CladeSummary) -> None:
        taxonomy = self._reference.taxonomy
        if taxonomy and taxonomy.has_constraints:
            log_inferred_clades(clade_summary)
        else:
            log.info(
                "No term is ruled out by taxon: %s was loaded without --taxonomy.",
                self._metadata.name,
            )

    def _annotate_batches(self) -> Iterator[BatchResult]:
        batches = map(self._build_batch, self._fasta_input.batches)
        if self.options.scheduler:
            return map_on_executor(Annotator.annotate_batch, self._annotator, batches)
        # One batch already uses all local threads, so sequential processing only saves memory.
        return map(self._annotator.annotate_batch, batches)

    def _remove_paralog_names(self, results: Iterator[BatchResult]) -> Iterator[BatchResult]:
        """Yield `results` with each name on only one gene. That gene may be in the last batch."""
        owners = NameOwners()

        def record_names(result: BatchResult) -> BatchResult:
            owners.add_batch(result.protein_table)
            return result

        for result in buffer_on_disk(map(record_names, results)):
            yield replace(result, protein_table=owners.remove_paralog_names(result.protein_table))

    def _infer_organism_clades(self) -> dict[int, int] | None:
        """Return the clades of the whole input, or None if the one batch's search will do."""
        if self._fasta_input.is_single_batch:
            return None
        taxon, taxonomy = self.options.taxon, self._reference.taxonomy
        if taxon and taxonomy and taxonomy.get_lineage(taxon):
            return {}
        chunks = (
            rows.assign(taxon=self.get_taxa(rows)) for rows in self._fasta_input.iter_records()
        )
        return infer_organism_clades(self._reference, chunks)

    def get_taxa(self, records: pd.DataFrame) -> Indices:
        """Return the stated taxon of each FASTA record, or 0."""
        taxa = records.taxon.to_numpy()
        if self.options.taxon is None:
            return taxa
        return _resolve_taxa(taxa, self.options.taxon, self._reference.taxonomy)

    def _build_batch(self, records: pd.DataFrame) -> SequenceBatch:
        """Return FASTA records with their embeddings, taxa, domains and existing annotations."""
        sequences = Sequences.from_strings(records.sequence.tolist())
        embeddings = embed_with_dataset_model(self._metadata, sequences)
        queries = Queries.new(len(records), sequences=sequences, embeddings=embeddings)
        domain_rows = self._query_tables.domains.match_rows(records)
        domains = Domains.from_pairs(
            domain_rows.protein.to_numpy(), domain_rows.domain, len(records)
        )
        queries = replace(queries, taxa=self.get_taxa(records), domains=domains)
        annotation_rows = self._query_tables.annotations.match_rows(records)
        tool_columns = self._query_tables.build_tool_columns(records)
        table = records[["id", "name", "header"]]
        return SequenceBatch(table, queries, annotation_rows, tool_columns)


def _resolve_taxa(header_taxa: Indices, taxon: int, taxonomy: Taxonomy | None) -> Indices:
    """Return the taxon of each sequence, given the `taxon` option.

    `taxon` may be a higher taxon that substitutes for a species that `taxonomy` lacks. A sequence
    keeps its header's species if `taxonomy` has that species below `taxon`.

    Args:
        header_taxa: The `OX=` of each sequence, or 0.
        taxon: The user's `taxon` option.
        taxonomy: The reference's taxonomy, if it has one.

    Raises:
        GraphkitError: If a header's species conflicts with `taxon`.
    """
    taxa = map_strains_to_species(np.full(len(header_taxa), taxon))
    option_species = taxa[0]
    for header_taxon in np.setdiff1d(header_taxa, [0, option_species]).tolist():
        # The set of the species and its ancestors, as strings, or None without a taxonomy.
        lineage = taxonomy.get_lineage(header_taxon) if taxonomy else None
        is_missing_from_taxonomy = lineage is not None and not lineage
        if is_missing_from_taxonomy:
            continue
        if lineage is None or str(taxon) not in lineage:
            option = format_option("taxon")
            raise GraphkitError(
                f"{option} is {taxon}, but a FASTA header has OX={header_taxon}. Omit {option} to "
                "use the headers' taxa."
            )
        taxa = np.where(header_taxa == header_taxon, header_taxa, taxa)
    return taxa

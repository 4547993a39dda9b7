"""Writing the directory of `annotate --report`: tables, a figure, R's inputs and a summary page.

The figure and R's inputs are derived from the terms of the per-protein table. To *propagate* them
is to add all their ancestors. A *slim* is a small set of broad terms.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from graphkit.formats.writers.tables import write_table
from graphkit.genomes.slims import Slim
from graphkit.genomes.summary import GenomeSummary
from graphkit.model import ASPECTS, Ontology
from graphkit.prediction.annotate import AnnotationRun
from graphkit.prediction.per_protein import ID_SEPARATOR, MIN_TERM_CERTAINTY
from graphkit.utils import filesystem
from graphkit.utils.arrays import Indices, build_incidence_matrix, find_indices, take_categorical
from graphkit.utils.text import format_count, format_list
lazy from graphkit.reports.figures.slim import MAX_TERMS_PER_ASPECT, draw_slim_counts
lazy from graphkit.reports.figures.style import FIGURE_SUFFIXES, save_figure
lazy from graphkit.reports.html.rendering import write_page
lazy from graphkit.reports.methods_section import format_annotation_methods

GFF_FILENAME = "annotated.gff3"
REPORT_FILENAMES = [
    "index.html",
    "methods.txt",
    "proteins.tsv",
    "terms.tsv",
    "topgo.tsv",
    "term2gene.tsv",
    "term2name.tsv",
    *(f"go-slim.{suffix}" for suffix in ("tsv", "svg", "pdf", "png")),
]
_FIGURE_DPI = 300


def write_report(
    run: AnnotationRun,
    proteins: Iterable[pd.DataFrame],
    terms: Iterable[pd.DataFrame],
    slim: Slim,
    directory: Path,
) -> None:
    """Write `REPORT_FILENAMES` into `directory`, which may already have `GFF_FILENAME`.

    Args:
        run: The finished run.
        proteins: Its batches with one row per protein. They are iterated several times.
        terms: Its batches with one row per protein and listed term, likewise.
        slim: The terms of the figure.
        directory: An existing directory.
    """
    write_table(proteins, directory / "proteins.tsv")
    write_table(terms, directory / "terms.tsv")
    filesystem.write_text(directory / "topgo.tsv", _format_topgo_lines(proteins))
    protein_counts = _write_enricher_tables(proteins, run.ontology, directory)

    summary = GenomeSummary.from_tables(proteins, terms)
    slim_table = _build_slim_table(run.ontology, slim, protein_counts, summary.protein_count)
    slim_table = slim_table[slim_table.aspect.isin(run.options.aspects)]
    write_table(slim_table, directory / "go-slim.tsv")
    figure = draw_slim_counts(slim_table, summary.protein_count)
    for suffix in FIGURE_SUFFIXES:
        save_figure(figure, directory / f"go-slim{suffix}", dpi=_FIGURE_DPI)

    methods = format_annotation_methods(
        run.all_metadata, summary.protein_count, _describe_results(run, summary, slim)
    )
    filesystem.write_text(directory / "methods.txt", [methods, "\n"])
    write_page(
        directory / "index.html",
        "genome.html",
        title=f"Annotation of {summary.protein_count:,} proteins",
        reference_name=run.reference_name,
        summary=summary,
        slim_description=slim.description,
        max_slim_terms=MAX_TERMS_PER_ASPECT,
        figure=(directory / "go-slim.svg").read_bytes(),
        has_gff=(directory / GFF_FILENAME).exists(),
        methods=methods,
    )


def _format_topgo_lines(proteins: Iterable[pd.DataFrame]) -> Iterator[str]:
    """Yield the input of topGO's `readMappings`, without a header. topGO itself propagates."""
    for table in proteins:
        rows = table[table.go_terms != ""]
        yield "".join(rows.protein + "\t" + rows.go_terms.str.replace(ID_SEPARATOR, ",") + "\n")


def _write_enricher_tables(
    proteins: Iterable[pd.DataFrame], ontology: Ontology, directory: Path
) -> Indices:
    """Write the TERM2GENE and TERM2NAME of clusterProfiler's `enricher`, which does not propagate.

    Returns:
        For each term of `ontology`, the number of proteins that have it or a descendant. It is 0
        for the roots, which the tables omit.
    """
    protein_counts = np.zeros(len(ontology), int)

    def iter_pairs() -> Iterator[pd.DataFrame]:
        for table in proteins:
            cells = table.go_terms.reset_index(drop=True)
            terms = cells[cells != ""].str.split(ID_SEPARATOR).explode()
            rows, columns = _propagate_terms(terms.index.to_numpy(), terms, ontology).nonzero()
            is_below_root = ontology.terms.level.to_numpy()[columns] > 0
            rows, columns = rows[is_below_root], columns[is_below_root]
            protein_counts[:] += np.bincount(columns, minlength=len(ontology))
            yield pd.DataFrame(
                {
                    "term": take_categorical(ontology.terms.id, columns),
                    "gene": take_categorical(table.protein, rows),
                }
            )

    write_table(iter_pairs(), directory / "term2gene.tsv")
    names = ontology.terms.loc[protein_counts > 0, ["id", "name"]].rename(columns={"id": "term"})
    write_table(names, directory / "term2name.tsv")
    return protein_counts


def _propagate_terms(
    proteins: Indices, term_ids: pd.Series, ontology: Ontology
) -> sparse.csr_array:
    """Return a boolean (proteins, ontology terms) matrix of the given pairs and their ancestors."""
    term_codes, distinct_ids = pd.factorize(term_ids)
    shape = proteins.max(initial=-1) + 1, len(distinct_ids)
    ancestors = ontology.get_ancestor_matrix(ontology.find_indices(distinct_ids.astype("str")))
    return (build_incidence_matrix(proteins, term_codes, shape) @ ancestors).sorted_indices()


def _build_slim_table(
    ontology: Ontology, slim: Slim, protein_counts: Indices, total_count: int
) -> pd.DataFrame:
    """Return a row for each term of `slim`, by aspect and then by descending count of proteins."""
    terms = ontology.terms.iloc[slim.terms]
    counts = protein_counts[slim.terms]
    table = pd.DataFrame({"term": terms.id, "term_name": terms.name, "aspect": terms.aspect})
    table = table.assign(proteins=counts, fraction=(counts / total_count).round(4))
    return table.iloc[np.lexsort((-counts, find_indices(table.aspect, ASPECTS)))]


def _describe_results(run: AnnotationRun, summary: GenomeSummary, slim: Slim) -> str:
    """Return the sentences of the methods paragraph that depend on the run's options and counts."""
    options, counts = run.options, summary.by_column
    sentences = []
    if options.annotations is not None:
        sentences.append("The proteins' existing annotations were combined with the predictions.")
    if options.domains is not None:
        sentences.append("The proteins' domains were compared with those of the reference.")
    if options.threshold is None:
        limit = f"a certainty of {MIN_TERM_CERTAINTY}"
        sentences.append(
            "A term's certainty is the higher of two probabilities: that experiments will show it, "
            "and that curators would give it to a member of the protein's family."
        )
    else:
        limit = f"a score of {options.threshold:g}"
    sentences += [
        f"For {format_list(options.aspects)}, each protein retained at most "
        f"{format_count(options.top or 0, 'term')} per aspect, with {limit} or more.",
        "Product names and EC numbers were transferred from homologs, and gene names only from "
        "likely orthologs.",
        f"In all, {counts['go_terms']:,} proteins received a GO term, {counts['product']:,} a "
        f"product name, {counts['gene_name']:,} a gene name and {counts['ec']:,} an EC number.",
        f"Terms were summarised by {slim.description}, counting each protein for every ancestor of "
        "its terms.",
    ]
    return " ".join(sentences)

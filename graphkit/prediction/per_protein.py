"""The table of `annotate --per-protein`, which has one row for each sequence.

A row has the sequence's product name, gene name and EC (Enzyme Commission) numbers, its listed GO
terms, and the homolog in the reference from which the names come.
"""

import numpy as np
import pandas as pd

from graphkit.methods.reference import Reference
from graphkit.methods.term_selection import PredictionRows
from graphkit.model import ASPECTS
from graphkit.model.proteins import HYPOTHETICAL_PROTEIN
from graphkit.model.taxonomy import METAZOA
from graphkit.prediction.ec_numbers import assign_ec_numbers, list_hit_numbers, list_term_numbers
from graphkit.prediction.label_transfer import HomologVote
from graphkit.prediction.naming import assign_names
from graphkit.prediction.unique_names import OWNER_COLUMNS, find_genes
from graphkit.utils.arrays import join_by_group
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import log

ID_SEPARATOR = ";"  # in `ec`, `go_terms`, `pathways` and `reactions`
NAME_SEPARATOR = "; "  # in `process`, `function` and `component`
PER_PROTEIN_COLUMNS = [
    "protein",
    "product",
    "gene_name",
    "ec",
    *ASPECTS,
    "homolog",
    "species",
    "identity",
    "coverage",
    "evalue",
    "homolog_name",
    "homolog_product",
    "length",
    "go_terms",
    "pathways",
    "reactions",
]
# A row, and a GFF3 or a figure made from it, states its terms without their certainty.
MIN_TERM_CERTAINTY = 0.3
# A pathway has no score of its own, so it comes only from a term that is more likely than not.
_MIN_PATHWAY_CERTAINTY = 0.5


def log_missing_inputs(reference: Reference, name: str) -> None:
    """Warn about the columns that the reference called `name` cannot fill."""
    # An entry name such as ENO_PLAF7 is no product name.
    if not reference.proteins.table.description.str.contains("[a-z]").any():
        log.warning(
            "Reference %s has no product names, so most products are '%s'. Load it from a FASTA "
            "whose headers have them, as UniProt's do.",
            name,
            HYPOTHETICAL_PROTEIN,
        )
    if reference.annotations.ontology.xrefs.empty:
        columns = "pathways or reactions"
        log.warning(
            "The ontology of reference %s has no cross-references, so there are no %s. If an "
            "earlier release stored it, load it again with %s.",
            name,
            f"EC numbers, {columns}" if reference.enzymes is None else columns,
            format_option("replace", value=True),
        )
    elif reference.enzymes is None:
        log.info(
            "Reference %s was loaded without %s, so its EC numbers are those of its GO terms.",
            name,
            format_option("enzymes"),
        )


def build_name_table(vote: HomologVote, genes: pd.Series) -> pd.DataFrame:
    """Return each query's columns that do not depend on GO terms, and its `OWNER_COLUMNS`.

    Args:
        vote: The queries' hits.
        genes: The result of `find_genes` for the queries.
    """
    reference, queries = vote.reference, vote.queries
    assert queries.sequences is not None
    numbers = assign_ec_numbers(vote)
    hit_numbers = list_hit_numbers(vote).reset_index()
    supported = hit_numbers.assign(query=vote.hits.query[hit_numbers.hit]).merge(numbers)
    ec_agreements = np.zeros(len(vote.hits.query), int)
    ec_agreements[hit_numbers.hit] = -1
    supported_counts = supported.hit.value_counts()
    ec_agreements[supported_counts.index] = supported_counts

    table = assign_names(vote, ec_agreements)
    table = table.rename(columns={"protein": "homolog", "name": "homolog_name"})
    table["homolog_product"] = reference.proteins.table.description.array[table.supporter]
    table["evalue"] = table.evalue.map("{:.2g}".format).astype(float)
    table = table.reindex(range(len(queries)))
    table = table.fillna(dict.fromkeys(["product", "paralog_product"], HYPOTHETICAL_PROTEIN))
    text_columns = ["gene_name", "homolog", "species", "homolog_name", "homolog_product"]
    table[text_columns] = table[text_columns].astype("str").fillna("")

    # A partial number's term has no reaction of its own.
    reactions = numbers[~numbers.ec.str.endswith("-")].merge(list_term_numbers(reference))
    reactions = reactions.merge(reference.annotations.ontology.xrefs)
    reactions = reactions[~reactions.xref.str.startswith("EC:")]
    return table.assign(
        ec=join_by_group(numbers["query"], numbers.ec, len(table), ID_SEPARATOR),
        reactions=join_by_group(reactions["query"], reactions.xref, len(table), ID_SEPARATOR),
        length=queries.sequences.lengths,
        taxon=0 if queries.taxa is None else queries.taxa,
        gene=genes.array,
    )


def build_protein_table(
    vote: HomologVote, sequences: pd.DataFrame, rows: PredictionRows, has_threshold: bool = False
) -> pd.DataFrame:
    """Return `PER_PROTEIN_COLUMNS` and `OWNER_COLUMNS`. A missing text is "", and a number NaN.

    Args:
        vote: The queries' hits.
        sequences: The `id` and the FASTA `header` of each query.
        rows: The listed terms of the queries.
        has_threshold: Whether the user's limit selected `rows`, in place of `MIN_TERM_CERTAINTY`.
    """
    is_unlikely = (rows.certainty < MIN_TERM_CERTAINTY) & (not has_threshold)
    rows = rows.select_rows(~is_unlikely)
    genes = find_genes(sequences.id, sequences.header)
    table = build_name_table(vote, genes).assign(protein=sequences.id.array)
    terms = vote.reference.annotations.ontology.terms.iloc[rows.term]
    for aspect in ASPECTS:
        in_aspect = (terms.aspect == aspect).to_numpy()
        table[aspect] = join_by_group(
            rows.query[in_aspect], terms.name[in_aspect], len(table), NAME_SEPARATOR
        )
    table["go_terms"] = join_by_group(rows.query, terms.id, len(table), ID_SEPARATOR)
    pathways = _list_pathways(vote, rows)
    table["pathways"] = join_by_group(pathways["query"], pathways.xref, len(table), ID_SEPARATOR)
    return table[PER_PROTEIN_COLUMNS + OWNER_COLUMNS]


def _list_pathways(vote: HomologVote, rows: PredictionRows) -> pd.DataFrame:
    """Return each `query` with the `xref` of its likely process terms.

    An ancestor's does not count: ATP synthase would be in the pathway of purine synthesis.
    """
    ontology = vote.reference.annotations.ontology
    is_process = (ontology.terms.aspect == "process").to_numpy()[rows.term]
    # A small reference has no certainty.
    is_likely = is_process & (np.fmax(rows.certainty, rows.score) >= _MIN_PATHWAY_CERTAINTY)
    pathways = pd.DataFrame({"query": rows.query, "term": rows.term})[is_likely]
    pathways = pathways.merge(ontology.xrefs)
    # GO refers to Reactome's human pathways.
    is_animal = vote.clades[pathways["query"]] == METAZOA
    return pathways[is_animal | ~pathways.xref.str.startswith("Reactome:")]

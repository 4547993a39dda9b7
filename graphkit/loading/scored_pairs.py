"""Reading scored protein pairs for the GFL (Generalized Functional Linkages) method.

GFL predicts a protein's terms from a *linkage*: pairs whose score indicates shared function, such
as co-expression, one evidence channel of the STRING database, or homology. `ScoredPairs` holds them
as `a`, `b` (protein ids) and `score`. They are read for one prediction and are not stored. A
`Revision` is the stored version of the dataset that their identifiers are mapped to.
"""

from collections.abc import Sequence

import pandas as pd

from graphkit.errors import GraphkitError, InputError
from graphkit.evidence.alignment.homologs import MAX_HOMOLOG_EVALUE
from graphkit.evidence.homology import ensure_hits
from graphkit.formats.core.name_index import NameIndex
from graphkit.formats.core.options import ReadOptions
from graphkit.formats.core.records import GeneRecord
from graphkit.formats.networks.string_db import STRING_SOURCE_PREFIX
from graphkit.loading.dataset_tables import build_gene_records
from graphkit.loading.id_mapping.gene_index import GeneIndex
from graphkit.loading.inputs import InputTable
from graphkit.loading.parse import parse_files
from graphkit.methods.settings import ScoredPairs
from graphkit.store.reader import Revision
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import log


def map_genes_to_protein_indices(genes: Sequence[GeneRecord], revision: Revision) -> dict[str, int]:
    """Return the protein index, or -1, for each gene's key, by the same rules as a load."""
    known_genes = GeneIndex(revision.metadata.taxon)
    stored_genes = build_gene_records(revision.proteins)
    # `link_records` returns each key's indices into `known_genes.genes`, the best match first.
    stored_matches = known_genes.link_records(stored_genes, is_authoritative=True)
    protein_index_by_gene = {
        stored_matches[protein_id][0]: protein_index
        for protein_index, protein_id in enumerate(revision.proteins.table.id)
    }
    matches = known_genes.link_records(list(genes), is_authoritative=False)
    return {key: protein_index_by_gene.get(indices[0], -1) for key, indices in matches.items()}


def build_homology_pairs(revision: Revision) -> ScoredPairs:
    """Return the pairs of homologous proteins within the dataset, scored by bit score."""
    hits = ensure_hits(revision.load_proteome(), revision.cache).hits
    if hits is not None:
        hits = hits[hits.evalue <= MAX_HOMOLOG_EVALUE]
    if hits is None or not len(hits.query):
        raise GraphkitError(
            f"Dataset '{revision.metadata.name}' has no homologs to link. "
            f"Load it with {format_option('sequences')}."
        )
    protein_ids = revision.proteins.table.id.array
    pairs = {"a": protein_ids[hits.query], "b": protein_ids[hits.target], "score": hits.bit_scores}
    return ScoredPairs(pd.DataFrame(pairs))


def read_scored_pairs(linkage: object, revision: Revision) -> ScoredPairs:
    """Return the pairs of a network file or table whose proteins are both in the dataset.

    Args:
        linkage: A network with scores. `FILE#coexpression` selects a channel of a STRING file.
        revision: The dataset.
    """
    options = ReadOptions(taxon=revision.metadata.taxon, keep_non_physical=True, needs_score=True)
    name_index = NameIndex(revision.proteins.build_symbol_maps)
    tables = parse_files("network", linkage, options, name_index)
    pairs = pd.concat([_map_pairs(table, revision) for table in tables], ignore_index=True)
    is_combined = any(_has_implicit_combined_score(table) for table in tables)
    return ScoredPairs(pairs.astype({"a": "str", "b": "str"}), is_combined)


def _map_pairs(table: InputTable, revision: Revision) -> pd.DataFrame:
    """Return the columns `a`, `b` (protein ids) and `score`, without the unmapped rows."""
    rows, file_name = table.rows, table.statistics.file
    if rows.score.isna().any():
        line_number = int(rows.index[rows.score.isna()][0])
        raise InputError(file_name, "a linkage needs a `score` for every pair.", line_number)
    protein_indices = map_genes_to_protein_indices(table.genes, revision)
    protein_ids = revision.proteins.table.id
    id_by_key = {key: protein_ids[index] for key, index in protein_indices.items() if index >= 0}
    pairs = pd.DataFrame(
        {"a": rows.a.map(id_by_key), "b": rows.b.map(id_by_key), "score": rows.score}
    ).dropna()
    if pairs.empty:
        raise GraphkitError(
            f"{file_name}: none of its pairs is of two proteins of dataset "
            f"'{revision.metadata.name}'."
        )
    log.info(
        "%s: %s of %s pairs are between proteins of the dataset.",
        file_name,
        f"{len(pairs):,}",
        f"{len(rows):,}",
    )
    return pairs


def _has_implicit_combined_score(table: InputTable) -> bool:
    """Return whether `table` has STRING's combined score although no channel was requested."""
    if table.file and table.file.channel:
        return False
    return bool((table.rows.source == f"{STRING_SOURCE_PREFIX}combined").any())

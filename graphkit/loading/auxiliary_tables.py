"""Building a dataset's optional tables, such as sequences, domains and taxonomy.

Each `InputTable` has the parsed rows of one file in one role (an argument of `load`). Its `object`
column is the file's own protein identifier, which `IdentifierMapper` maps to a protein index.
Dropped rows are counted in the table's `statistics`, for the load summary.
`graphkit.store.auxiliary_tables` converts the resulting tables to the fields of a `Proteome`.
"""

import numpy as np
import pandas as pd

from graphkit.errors import GraphkitError, InputError
from graphkit.loading.id_mapping.mapper import IdentifierMapper
from graphkit.loading.inputs import InputTable, select_tables
from graphkit.loading.term_mapping import map_eco_codes, resolve_terms
from graphkit.model import Ontology
from graphkit.model.annotations import ASSUMED_EXPERIMENTAL_CODES, EXCLUDED_RELATIONS
from graphkit.model.taxonomy import TAXONOMY_COLUMNS, Taxonomy
from graphkit.utils.arrays import encode_vectors, find_indices
from graphkit.utils.option_names import format_option
lazy from graphkit.loading.language_model import LanguageModel, get_or_compute_embeddings

_UNION_PREFIX = "Union"  # starts the id of a set of taxa that GO defines, and NCBI does not


def build_auxiliary_tables(
    tables: list[InputTable],
    mapper: IdentifierMapper,
    ontology: Ontology,
    language_model: str | None,
) -> dict[str, pd.DataFrame]:
    """Return the non-empty optional tables by name, with proteins and terms as ids.

    Args:
        tables: All tables of the dataset, in any role.
        mapper: The identifier mapping of `tables`.
        ontology: The dataset's ontology. Rows with other terms are dropped.
        language_model: If set, the model that computes the embeddings from the sequences.
    """
    sequence_tables = select_tables(tables, "sequences")
    sequences = _select_longest_values(sequence_tables, mapper, column="sequence")
    # Only a dataset without a network may have several species. Taxon 0 means unknown.
    if not mapper.has_network and len(np.unique(mapper.taxa[mapper.taxa > 0])) > 1:
        protein_indices = find_indices(sequences.protein, mapper.proteins.table.id)
        sequences["taxon"] = mapper.taxa[protein_indices]
    # Vectors from two sources are not comparable, so only the last file counts.
    embedding_tables = select_tables(tables, "embeddings")[-1:]
    species_name_tables = [] if mapper.has_network else sequence_tables

    frames = {
        "sequences": sequences,
        "embeddings": _select_longest_values(embedding_tables, mapper, column="vector"),
        "domains": _merge_pairs(select_tables(tables, "domains"), mapper, column="domain"),
        "enzymes": _merge_pairs(select_tables(tables, "enzymes"), mapper, column="ec"),
        "complexes": _merge_complexes(select_tables(tables, "complexes"), mapper),
        "homology": _merge_homology(select_tables(tables, "homology"), mapper),
        "reference": _merge_references(select_tables(tables, "reference"), ontology),
        "taxonomy": _merge_taxonomy(select_tables(tables, "taxonomy"), species_name_tables),
        **_build_interpro_tables(select_tables(tables, "interpro"), ontology),
    }
    if language_model:
        frames["embeddings"] = _embed_sequences(sequences, language_model)
    return {name: frame for name, frame in frames.items() if len(frame)}


def validate_taxonomy(tables: list[InputTable]) -> None:
    """Raise if one of the taxonomy `tables` has constraints on taxa that are in no tree."""
    rows = pd.concat([Taxonomy.make_empty().rows, *(table.rows for table in tables)])
    parents = rows.object[rows.relation == "is_a"]
    # Memberships in unions are `is_a` rows too, but do not form the tree of species.
    has_tree = not parents.str.startswith(_UNION_PREFIX).all()
    for table in tables:
        constrained_taxa = table.rows.object[table.rows.relation.isin(["only_in", "never_in"])]
        unions = constrained_taxa[constrained_taxa.str.startswith(_UNION_PREFIX)]
        has_undefined_unions = len(unions) and not unions.isin(parents).any()
        if len(constrained_taxa) and (not has_tree or has_undefined_unions):
            raise InputError(
                table.statistics.file,
                f"it has constraints, but {format_option('taxonomy')} lacks the tree of the taxa "
                "that they name. Add GO's ncbitaxon_import.obo and go-taxon-groupings.obo.",
            )


def _make_empty_frame(**column_types: object) -> pd.DataFrame:
    return pd.DataFrame({column: [] for column in column_types}).astype(column_types)


def _map_proteins(table: InputTable, mapper: IdentifierMapper) -> pd.DataFrame:
    """Return the rows of `table` that are about the dataset's proteins, with a `protein` index."""
    rows = mapper.add_protein_column(table, table.rows)
    reason = "of no protein of the dataset"
    return table.statistics.drop_rows(rows, rows.protein < 0, reason, "object")


def _select_longest_values(
    tables: list[InputTable], mapper: IdentifierMapper, column: str
) -> pd.DataFrame:
    """Return one value of `column` per protein: the longest in the last table that has one."""
    frames = [_make_empty_frame(protein=int, **{column: "str"})]
    for table in tables:
        rows = _map_proteins(table, mapper)
        lengths = rows[column].str.len().to_numpy()
        rows = rows.iloc[np.argsort(-lengths, stable=True)]
        reason = "another product of the same gene"
        frames.append(table.statistics.drop_rows(rows, rows.protein.duplicated(), reason, "object"))
    rows = pd.concat(frames).drop_duplicates("protein", keep="last").sort_values("protein")
    protein_ids = mapper.proteins.table.id.array[rows.protein]
    return pd.DataFrame({"protein": protein_ids, column: rows[column].array})


def _merge_pairs(tables: list[InputTable], mapper: IdentifierMapper, column: str) -> pd.DataFrame:
    """Return the distinct pairs of `protein` (an id) and a value of `column`."""
    frames = [_make_empty_frame(protein=int, **{column: "str"})]
    frames += [_map_proteins(table, mapper)[["protein", column]] for table in tables]
    rows = pd.concat(frames).drop_duplicates()
    return rows.assign(protein=mapper.proteins.table.id.array[rows.protein])


def _merge_complexes(tables: list[InputTable], mapper: IdentifierMapper) -> pd.DataFrame:
    """Return a row per `complex` and `protein` (an id). A complex comes from its last table."""
    rows = _make_empty_frame(complex="str", protein=int, stoichiometry=int, alternative_set=int)
    for table in tables:
        new_rows = _map_proteins(table, mapper).drop(columns="object")
        rows = pd.concat([rows[~rows.complex.isin(new_rows.complex)], new_rows])
    # Of a gene's isoforms and chains, the one with the most copies counts.
    rows = rows.sort_values(["complex", "protein", "stoichiometry"], ascending=[True, True, False])
    rows = rows.drop_duplicates(["complex", "protein"], ignore_index=True)
    return rows.assign(protein=mapper.proteins.table.id.array[rows.protein])


def _merge_homology(tables: list[InputTable], mapper: IdentifierMapper) -> pd.DataFrame:
    """Return the lowest `evalue` of each ordered pair of different protein ids, `a` and `b`."""
    frames = [_make_empty_frame(a=int, b=int, evalue=float)]
    for table in tables:
        rows = table.rows
        a, b = mapper.get_protein_indices(table, rows.a), mapper.get_protein_indices(table, rows.b)
        is_dropped = (a < 0) | (b < 0) | (a == b)
        reason = "not between two of the dataset's proteins"
        table.statistics.drop_rows(rows, is_dropped, reason, "a", "b")
        frames.append(rows.assign(a=a, b=b)[~is_dropped])
    rows = pd.concat(frames).groupby(["a", "b"], as_index=False).evalue.min()
    protein_ids = mapper.proteins.table.id.array
    return rows.assign(a=protein_ids[rows.a], b=protein_ids[rows.b])


def _merge_references(tables: list[InputTable], ontology: Ontology) -> pd.DataFrame:
    """Return the experimental annotations of other organisms, one organism per table.

    The columns are `organism` (the index into `tables`), `gene` (unmapped) and `term` (a GO id).
    """
    frames = [_make_empty_frame(organism=int)]
    for organism_index, table in enumerate(tables):
        rows = map_eco_codes(resolve_terms(table, ontology), extra_codes={})
        # Inferred terms would leak labels: they are often copied from the proteins to predict.
        is_usable = rows.evidence.isin(ASSUMED_EXPERIMENTAL_CODES) & ~rows.negated
        is_usable &= ~rows.relation.isin(EXCLUDED_RELATIONS)
        reason = "NOT, or not experimental"
        rows = table.statistics.drop_rows(rows, ~is_usable, reason, "object", "evidence")
        term_ids = ontology.terms.id.array[rows.term_index]
        columns = {"organism": organism_index, "gene": rows.object.array, "term": term_ids}
        frames.append(pd.DataFrame(columns).drop_duplicates())
    return pd.concat(frames, ignore_index=True)


def _merge_taxonomy(tables: list[InputTable], sequence_tables: list[InputTable]) -> pd.DataFrame:
    """Return the rows of the taxonomy `tables`, and those on the species in `sequence_tables`."""
    frames = [Taxonomy.make_empty().rows, *(table.rows for table in tables)]
    frames += [
        _list_species_names(table.rows) for table in sequence_tables if "organism" in table.rows
    ]
    frames += [
        _list_species_clades(table.rows) for table in sequence_tables if "clade" in table.rows
    ]
    rows = pd.concat(frames)
    is_second_name = rows.duplicated(["subject", "relation"]) & (rows.relation == "name")
    return rows[~is_second_name].drop_duplicates().sort_values(TAXONOMY_COLUMNS, ignore_index=True)


def _list_species_clades(sequences: pd.DataFrame) -> pd.DataFrame:
    """Return a taxonomy row for each known `taxon` of `sequences`, with its major `clade`."""
    rows = sequences[(sequences.clade > 0) & (sequences.taxon > 0)].drop_duplicates("taxon")
    taxa, clades = rows.taxon.astype("str"), rows.clade.astype("str")
    return pd.DataFrame({"subject": taxa, "relation": "member_of", "object": clades})


def _list_species_names(sequences: pd.DataFrame) -> pd.DataFrame:
    """Return a taxonomy row for each known `taxon` of `sequences`, with its `organism` name.

    Examples:
        >>> sequences = pd.DataFrame({"taxon": [9606, 9606, 0], "organism": ["Human", "Man", "?"]})
        >>> _list_species_names(sequences).to_dict("records")
        [{'subject': '9606', 'relation': 'name', 'object': 'Human'}]
    """
    rows = sequences[(sequences.organism != "") & (sequences.taxon > 0)].drop_duplicates("taxon")
    taxa = rows.taxon.astype("str")
    return pd.DataFrame({"subject": taxa, "relation": "name", "object": rows.organism})


def _build_interpro_tables(tables: list[InputTable], ontology: Ontology) -> dict[str, pd.DataFrame]:
    """Return `interpro_terms` (entry, term) and `interpro_tree` (parent, child), or neither."""
    frames = {}
    for table in tables:
        if "term" in table.rows:
            rows = resolve_terms(table, ontology)[["entry", "term"]]
            frames["interpro_terms"] = rows.reset_index(drop=True)
        else:
            frames["interpro_tree"] = table.rows.reset_index(drop=True)
    if len(frames) == 1:
        raise GraphkitError(
            f"{format_option('interpro')} needs both interpro2go and ParentChildTreeFile.txt."
        )
    return frames


def _embed_sequences(sequences: pd.DataFrame, language_model: str) -> pd.DataFrame:
    """Return each `protein` of `sequences` with its embedding as a base64 `vector`."""
    if sequences.empty:
        raise GraphkitError(
            f"{format_option('language-model')} needs {format_option('sequences')}."
        )
    model = LanguageModel.from_option(language_model)
    vectors = get_or_compute_embeddings(sequences.sequence.tolist(), model)
    return sequences[["protein"]].assign(vector=encode_vectors(vectors))

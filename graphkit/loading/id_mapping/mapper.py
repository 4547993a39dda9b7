"""Mapping the identifiers of all input tables to the proteins of a dataset.

This step of a load follows parsing. An `InputTable` has one file's rows in one *role* (an argument
of `load`), and a *key* is the identifier that those rows use for a gene. `GeneIndex` links each key
to a *gene index*; the genes that the dataset keeps then get a *protein index*. A table is *new*
unless it comes from a stored dataset or an export, whose keys are final.
"""

import re

import numpy as np
import pandas as pd

from graphkit.errors import InputError
from graphkit.formats.core.records import GeneRecord
from graphkit.loading.id_mapping.diagnostics import make_overlap_error, note_unmapped_keys
from graphkit.loading.id_mapping.gene_index import (
    AMBIGUOUS,
    ID,
    JOINED,
    KEY,
    SYMBOL,
    UNMAPPED,
    GeneIndex,
    MergedGene,
)
from graphkit.loading.inputs import InputTable, select_tables
from graphkit.loading.term_mapping import map_eco_codes
from graphkit.model import Proteins
from graphkit.model.annotations import ASSUMED_EXPERIMENTAL_CODES
from graphkit.model.identifiers import LOCUS_PATTERN, split_protein_group
from graphkit.model.proteins import NOT_A_PROTEIN
from graphkit.utils.arrays import Indices, find_indices, group_strings

# Two tables *join* if they share at least this fraction of the smaller one's genes. Otherwise they
# probably use different types of id, and the load fails.
_MIN_OVERLAP_FRACTION = 0.05
# These formats list every gene of an organism.
_GENE_LIST_FORMATS = "gene-list", "sgd-features", "gene-info"
# Id tables with one row per gene are linked first, so that they define the genes.
_ID_FORMAT_RANKS = {
    name: rank for rank, name in enumerate([*_GENE_LIST_FORMATS, "id-table", "string-names"])
}
# A table in a feature role may add proteins to the dataset. One in a lookup role never does.
_FEATURE_ROLES = "sequences", "embeddings", "associations", "profiles"
_LOOKUP_ROLES = "homology", "domains", "complexes", "enzymes", "interologs"


class IdentifierMapper:
    """Links the genes of all tables, checks that the tables join, and selects the proteins.

    The proteins are the genes of the network, the annotations and the features. Without a network,
    they are the genes that have a sequence.

    Args:
        tables: All tables of the dataset. Notes on unmapped ids are added to their statistics.
        taxon: The species, if it is known.

    Attributes:
        proteins: The dataset's proteins, sorted by id.
        taxa: The species of each protein, or 0 if no file states it.
        unused_genes: The other genes of the id files, which a later input may name.
        has_network: Whether any network table has a row.
        has_gene_list: Whether a file lists the organism's genes, so that no other id is a gene.

    Raises:
        InputError: A new table shares too few genes with the others.
    """

    def __init__(self, tables: list[InputTable], taxon: int | None) -> None:
        self._tables = tables
        self._networks = select_tables(tables, "network")
        # A GPI file is an id table for a GPAD file, whichever role it was passed in.
        annotations = select_tables(tables, "annotations")
        self._annotations = [table for table in annotations if table.statistics.format != "gpi"]
        self._id_tables = select_tables(tables, "ids")
        self._id_tables += [table for table in annotations if table.statistics.format == "gpi"]

        self.has_network = any(len(table.rows) for table in self._networks)
        # If no other file says which genes exist, the sequences do, even beside a small network.
        has_gene_source = self._id_tables or self._annotations
        is_genome = self.has_network and not has_gene_source
        self._genomes = select_tables(tables, "sequences") if is_genome else []
        self._index = GeneIndex(taxon, separate_accessions=not self.has_network)
        # For each table, the gene indices of each key.
        self._links: dict[InputTable, dict[str, list[int]]] = {table: {} for table in tables}

        self._link_primary_tables()
        primary_gene_count = len(self._index.genes)
        self._link_secondary_tables()
        if self.has_network:
            self.has_gene_list = self._detect_gene_list()
            self._validate_network_overlap()
            other_genes = self._collect_genes(*self._annotations)
            for table in select_tables(tables, *_FEATURE_ROLES):
                other_genes |= self._select_feature_genes(table, primary_gene_count)
            self._select_proteins(self._networks, other_genes)
            self._note_unmapped_ids()
        else:
            self.has_gene_list = False
            self._validate_sequence_overlap()
            sequenced_genes = self._collect_genes(*select_tables(tables, "sequences"))
            self._select_proteins(networks=[], other_genes=sequenced_genes)

    def get_protein_indices(self, table: InputTable, keys: pd.Series) -> Indices:
        """Return the protein index for each of the `keys` of `table`, or -1 if it has none.

        Each key must be that of a record in `table.genes`. If it has several genes, the first
        counts.
        """
        links = self._links[table]
        gene_indices = np.array([indices[0] for indices in links.values()], int)
        protein_index_by_link = self._protein_index_by_gene[gene_indices]
        return protein_index_by_link[find_indices(keys, list(links))]

    def add_protein_column(self, table: InputTable, rows: pd.DataFrame) -> pd.DataFrame:
        """Return `rows` of `table` with the `protein` index of each key in `object`, or -1.

        A row about the product of several genes is repeated for each of them. A non-coding gene
        gets -1: it stays in the network, but is neither trained on nor evaluated.
        """
        protein_indices = self.get_protein_indices(table, rows.object)
        rows = rows.assign(protein=self._coding_indices[protein_indices])
        extra_links = [
            (key, self._protein_index_by_gene[gene_index])
            for key, gene_indices in self._links[table].items()
            for gene_index in gene_indices[1:]
        ]
        if not extra_links:
            return rows
        extra_proteins = pd.DataFrame(extra_links, columns=["object", "protein"])
        extra_proteins = extra_proteins.set_index("object")
        extra_rows = rows.drop(columns="protein").join(extra_proteins, on="object", how="inner")
        return pd.concat([rows, extra_rows])

    def _link_primary_tables(self) -> None:
        """Link the id tables, annotations and networks, most reliable records first."""

        def get_priority(table: InputTable) -> tuple[bool, int]:
            rank = _ID_FORMAT_RANKS.get(table.statistics.format, len(_ID_FORMAT_RANKS))
            return table.is_new, rank

        for table in sorted(self._id_tables, key=get_priority):
            self._link_records(table, table.genes, is_authoritative=True)
        # Loci precede the annotations, so that two stay distinct if one UniProt entry covers both.
        match_locus = re.compile(LOCUS_PATTERN).fullmatch
        for table in self._networks:
            self._link_records(table, [gene for gene in table.genes if match_locus(gene.key)])
        for table in self._annotations + self._genomes:
            self._link_records(table, table.genes, is_authoritative=True)
        for table in self._networks:
            links = self._links[table]
            self._link_records(table, [gene for gene in table.genes if gene.key not in links])

    def _link_secondary_tables(self) -> None:
        """Link the tables of features and lookups. Without a network, sequences define genes."""
        for table in select_tables(self._tables, *_FEATURE_ROLES, *_LOOKUP_ROLES):
            if table not in self._genomes:
                is_authoritative = table.role == "sequences" and not self.has_network
                self._link_records(table, table.genes, is_authoritative)

    def _link_records(
        self, table: InputTable, records: list[GeneRecord], is_authoritative: bool = False
    ) -> None:
        """Link `records`, and add their gene indices to `_links[table]`.

        If `is_authoritative`, the genes get the mapping status `JOINED`: they are known to exist.
        """
        if table.is_new:
            links = self._index.link_records(records, is_authoritative)
        else:
            is_id_table = table.role == "ids"
            links = self._index.link_stored_records(records, is_authoritative, is_id_table)
        self._links[table] |= links

    def _collect_genes(self, *tables: InputTable) -> set[int]:
        """Return the indices of the genes that any of `tables` names."""
        return {
            gene_index
            for table in tables
            for gene_indices in self._links[table].values()
            for gene_index in gene_indices
        }

    def _detect_gene_list(self) -> bool:
        """Return whether an id table has a gene list's format, or covers half the network."""
        network_genes = self._collect_genes(*self._networks)
        for table in self._id_tables:
            if table.statistics.format in _GENE_LIST_FORMATS:
                return True
            # A GAF (GO annotation file) lists only the genes that have annotations.
            if table.is_new and table.statistics.format != "gaf":
                covered_count = len(self._collect_genes(table) & network_genes)
                if covered_count >= len(network_genes) / 2:
                    return True
        return False

    def _validate_network_overlap(self) -> None:
        """Raise if a new table does not join the network, or a new network the annotations."""
        networks, annotations = self._networks, self._annotations
        network_genes = self._collect_genes(*networks)
        annotated_genes = self._collect_genes(*annotations)
        # A few new edges may be between stored proteins that have no annotations.
        stored_genes = self._collect_genes(*(table for table in networks if not table.is_new))
        for table in networks:
            target_genes = annotated_genes | stored_genes
            self._validate_overlap(table, target_genes, annotations, target_role="annotations")

        other_tables = select_tables(self._tables, *_FEATURE_ROLES, *_LOOKUP_ROLES)
        if not any(table.is_new for table in networks):
            other_tables = annotations + other_tables
        for table in other_tables:
            self._validate_overlap(table, network_genes, networks, target_role="network")

        for table in _select_new(select_tables(self._tables, "ids")):
            if self._collect_genes(table).isdisjoint(network_genes | annotated_genes):
                raise InputError(
                    table.statistics.file, "none of its ids is in the network or the annotations."
                )

    def _validate_sequence_overlap(self) -> None:
        """Raise if a new table does not join the sequences."""
        sequences = select_tables(self._tables, "sequences")
        sequenced_genes = self._collect_genes(*sequences)
        tables = [
            table
            for table in self._annotations
            if table.is_new and not self._has_experimental_overlap(table, sequenced_genes)
        ]
        other_roles = [role for role in (*_FEATURE_ROLES, *_LOOKUP_ROLES) if role != "sequences"]
        tables += select_tables(self._tables, *other_roles)
        for table in tables:
            self._validate_overlap(table, sequenced_genes, sequences, target_role="sequences")

    def _validate_overlap(
        self, table: InputTable, target_genes: set[int], targets: list[InputTable], target_role: str
    ) -> None:
        """Raise if `table` is new and shares too few of the `target_genes` of `targets`."""
        if not table.is_new:
            return
        genes = self._collect_genes(table)
        if not _has_enough_overlap(genes, target_genes):
            shared_count = len(genes & target_genes)
            raise make_overlap_error(table, shared_count, len(genes), targets, target_role)

    def _has_experimental_overlap(self, table: InputTable, sequenced_genes: set[int]) -> bool:
        """Return whether annotations join, counting only rows that a multi-species dataset stores.

        Those have experimental evidence, and can match only sequences of the file's own species.
        """
        if "evidence" not in table.rows:
            return False
        rows = map_eco_codes(table.rows, extra_codes={})
        links = self._links[table]
        keys = rows.object[rows.evidence.isin(ASSUMED_EXPERIMENTAL_CODES)].unique().tolist()
        annotated_genes = {gene_index for key in keys for gene_index in links.get(key, ())}
        taxa = {0, *(gene.taxon for gene in table.genes)}
        candidates = {index for index in sequenced_genes if self._index.genes[index].taxon in taxa}
        if annotated_genes.isdisjoint(candidates):
            return False
        return _has_enough_overlap(annotated_genes, candidates)

    def _select_feature_genes(self, table: InputTable, primary_gene_count: int) -> set[int]:
        """Return the genes of a table in one of `_FEATURE_ROLES` that are proteins.

        An id that no primary table has may be an unknown alias of one of their genes. It becomes a
        protein only if the table uses the same type of id as they do, and there is no gene list.

        Args:
            table: The table.
            primary_gene_count: Genes with a lower index are in an id table, network or annotation.
        """
        genes = self._index.genes
        # For each key that matched a primary table's gene: whether that table uses the same key.
        has_primary_key = [
            genes[gene_indices[0]].key == key
            for key, gene_indices in self._links[table].items()
            if gene_indices[0] < primary_gene_count
        ]
        has_same_id_type = sum(has_primary_key) >= len(has_primary_key) / 2
        may_add_genes = not table.is_new or (has_same_id_type and not self.has_gene_list)
        return {
            gene_index
            for gene_index in self._collect_genes(table)
            if gene_index < primary_gene_count
            or (may_add_genes and genes[gene_index].mapping_status != AMBIGUOUS)
        }

    def _select_proteins(self, networks: list[InputTable], other_genes: set[int]) -> None:
        """Set the protein attributes, from all genes of `networks` and the coding `other_genes`."""
        genes = self._index.genes
        ids = {index: genes[index].key for index in other_genes if genes[index].is_protein}
        ids |= self._collect_network_ids(networks)
        gene_indices = sorted(ids, key=ids.__getitem__)
        selected_genes = [genes[index] for index in gene_indices]
        protein_indices = np.arange(len(gene_indices))

        self.proteins = _build_proteins([ids[index] for index in gene_indices], selected_genes)
        self.taxa = np.array([gene.taxon for gene in selected_genes], np.int64)
        self._protein_index_by_gene = np.full(len(genes), -1)
        self._protein_index_by_gene[gene_indices] = protein_indices
        # Maps a protein index to itself, or to -1 if it is non-coding. The last element maps -1.
        is_coding = [gene.is_protein for gene in selected_genes]
        self._coding_indices = np.r_[np.where(is_coding, protein_indices, -1), -1]

        unused_genes = [
            gene
            for index, gene in enumerate(genes)
            if index not in ids and gene.mapping_status == JOINED
        ]
        unused_genes.sort(key=lambda gene: gene.key)
        self.unused_genes = _build_proteins([gene.key for gene in unused_genes], unused_genes)

    def _collect_network_ids(self, networks: list[InputTable]) -> dict[int, str]:
        """Return each network gene's protein id, by gene index.

        The id is the gene's first key in `networks`. If that is a protein group (`P1;P2`) that
        matched a known gene, it is that gene's own key.
        """
        genes = self._index.genes
        ids: dict[int, str] = {}
        for table in networks:
            links = self._links[table]
            for record in table.genes:
                gene_index = links[record.key][0]
                gene_key = genes[gene_index].key
                is_group = gene_key != record.key and split_protein_group(record.key)
                ids.setdefault(gene_index, gene_key if is_group else record.key)
        return ids

    def _note_unmapped_ids(self) -> None:
        """Add a note to each new table that lists its unmapped and ambiguous ids."""
        genes = self._index.genes
        reasons = {
            UNMAPPED: "in no id or annotation file",
            AMBIGUOUS: "ambiguous, fitting several genes",
        }
        for table in _select_new(select_tables(self._tables, "network", *_FEATURE_ROLES)):
            links = self._links[table]
            for status, reason in reasons.items():
                keys = [key for key in links if genes[links[key][0]].mapping_status == status]
                note_unmapped_keys(table, keys, reason)
        if self.has_gene_list:
            listed_genes = self._collect_genes(*self._networks, *self._id_tables)
            for table in _select_new(self._annotations):
                links = self._links[table]
                keys = [key for key in links if listed_genes.isdisjoint(links[key])]
                note_unmapped_keys(table, keys, "in no network or id file")


def _has_enough_overlap(genes: set[int], other_genes: set[int]) -> bool:
    """Return whether two tables with these gene indices join.

    Examples:
        >>> network_genes = set(range(1000))
        >>> _has_enough_overlap(set(range(990, 1090)), network_genes)  # 10 of 100 are shared
        True
        >>> _has_enough_overlap(set(range(998, 1098)), network_genes)  # 2 of 100 are shared
        False
    """
    return len(genes & other_genes) >= _MIN_OVERLAP_FRACTION * min(len(genes), len(other_genes))


def _select_new(tables: list[InputTable]) -> list[InputTable]:
    return [table for table in tables if table.is_new]


def _build_alias_table(protein_ids: list[str], genes: list[MergedGene]) -> pd.DataFrame:
    """Return a row for each `name` of a `protein` (an index) other than its id."""
    rows = [
        (protein_index, name, name_type in (KEY, ID))
        for protein_index, (protein_id, gene) in enumerate(zip(protein_ids, genes, strict=True))
        for name, name_type in sorted(({gene.symbol: SYMBOL} | gene.names).items())
        if name not in ("", protein_id)
    ]
    aliases = pd.DataFrame(rows, columns=["protein", "name", "is_stable_id"])
    return aliases.astype({"protein": int, "is_stable_id": bool})


def _build_proteins(protein_ids: list[str], genes: list[MergedGene]) -> Proteins:
    """Return the protein table for `genes`, each under the corresponding one of `protein_ids`."""
    aliases = _build_alias_table(protein_ids, genes)

    def group_by_protein(rows: pd.DataFrame) -> pd.arrays.ArrowExtensionArray:
        lists = group_strings(rows.protein.to_numpy(), rows.name, len(genes))
        return pd.arrays.ArrowExtensionArray(lists)

    columns = {
        "id": protein_ids,
        "name": [gene.symbol or id_ for id_, gene in zip(protein_ids, genes, strict=True)],
        "description": [gene.description for gene in genes],
        "aliases": group_by_protein(aliases),
        "identifiers": group_by_protein(aliases[aliases.is_stable_id]),
        "mapping": [gene.mapping_status if gene.is_protein else NOT_A_PROTEIN for gene in genes],
    }
    return Proteins(pd.DataFrame(columns).astype({"id": "str", "name": "str"}))

"""Giving an ortholog's names to only one gene of each organism in the input.

Several paralogs may have the same best homolog. The gene that aligns to it best is its likely
ortholog, and *owns* its gene name and specific product name. The others get a generic product name.
So does a gene that differs from its homolog although most of the input is identical to that
homolog's species: the reference then lacks the gene itself, and has its paralog.
"""

import pickle
import tempfile
from collections.abc import Iterable, Iterator

import pandas as pd

from graphkit.formats.sequences import fasta
from graphkit.model.identifiers import remove_isoform_suffixes
from graphkit.utils.arrays import Mask

# The columns that a per-protein table has until `remove_paralog_names`: the organism's taxon, an id
# that the isoforms of a gene share, the homolog's bit score, and the generic product name.
OWNER_COLUMNS = ["taxon", "gene", "weight", "paralog_product"]

# The input is of a reference's species if, of this many sequences or more whose homolog is in it,
# over half have the first identity. A homolog there with less than the second is a paralog.
_MIN_SAME_SPECIES_SEQUENCES = 20
_MIN_SAME_SPECIES_IDENTITY = 0.95
_MIN_ALLELE_IDENTITY = 0.9
_SPECIES_KEY = ["taxon", "species"]

# Group 1 is the name that NCBI's isoforms share, in `>XP_1.1 enolase isoform X2 [Danio rerio]`.
_ISOFORM_HEADER = r"^>\S+ (.+) isoform \w+ \[.*|^.*"


def find_genes(ids: pd.Series, headers: pd.Series) -> pd.Series:
    """Return for each sequence a string that only the isoforms of its gene share.

    Examples:
        >>> ids = pd.Series(["g1.t2", "contig_1_2", "AT1G01010.2", "ENSP1", "XP_1.1"])
        >>> headers = ">" + ids + ["", "", "", " gene:G7", " enolase isoform X2 [Danio rerio]"]
        >>> find_genes(ids, headers).tolist()
        ['g1', 'contig_1_2', 'AT1G01010', 'G7', 'enolase']
    """
    genes = remove_isoform_suffixes(ids)
    isoform_names = headers.str.replace(_ISOFORM_HEADER, r"\1", regex=True)
    for header_genes in isoform_names, fasta.extract_gene_ids(headers):
        genes = header_genes.where(header_genes != "", genes)
    return genes


class NameOwners:
    """The best-aligned genes for each taxon and name. Its size is bounded by the count of names."""

    def __init__(self) -> None:
        self._owners: pd.DataFrame | None = None
        self._species_counts: pd.DataFrame | None = None

    def add_batch(self, table: pd.DataFrame) -> None:
        """Record the names of a per-protein table that has `OWNER_COLUMNS`."""
        claims = pd.concat([self._owners, _list_claims(table)])  # `concat` ignores None.
        best_weights = claims.groupby(["taxon", "name"]).weight.transform("max")
        self._owners = claims[claims.weight == best_weights].drop_duplicates()

        is_identical = table.identity >= _MIN_SAME_SPECIES_IDENTITY
        counts = table[_SPECIES_KEY].assign(total=1, identical=is_identical.astype(int))
        counts = pd.concat([self._species_counts, counts[table.species != ""]])
        self._species_counts = counts.groupby(_SPECIES_KEY, as_index=False).sum()

    def remove_paralog_names(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return an added table without `OWNER_COLUMNS`, and without names that others own."""
        assert self._owners is not None
        claims, key = _list_claims(table), ["taxon", "name", "gene"]
        is_owner = pd.MultiIndex.from_frame(claims[key]).isin(
            pd.MultiIndex.from_frame(self._owners[key])
        )
        is_paralog = table.index.isin(claims.index[~is_owner])
        is_paralog |= self._match_same_species(table) & (table.identity < _MIN_ALLELE_IDENTITY)
        return table.assign(
            gene_name=table.gene_name.mask(is_paralog, ""),
            product=table["product"].mask(is_paralog, table.paralog_product),
        ).drop(columns=OWNER_COLUMNS)

    def _match_same_species(self, table: pd.DataFrame) -> Mask:
        """Return a mask of the rows whose homolog is evidently of their own species."""
        counts = self._species_counts
        assert counts is not None
        is_same = (counts.total >= _MIN_SAME_SPECIES_SEQUENCES) & (
            2 * counts.identical > counts.total
        )
        same_species = pd.MultiIndex.from_frame(counts.loc[is_same, _SPECIES_KEY])
        return pd.MultiIndex.from_frame(table[_SPECIES_KEY]).isin(same_species)


def buffer_on_disk[Item](items: Iterable[Item]) -> Iterator[Item]:
    """Yield `items` after the last one has been computed, with one at a time in memory."""
    with tempfile.TemporaryFile() as file:  # It has no name, so no other process can replace it.
        item_count = 0
        for item in items:
            pickle.dump(item, file)
            item_count += 1
        file.seek(0)
        for _ in range(item_count):
            yield pickle.load(file)


def _list_claims(table: pd.DataFrame) -> pd.DataFrame:
    """Return `taxon`, `name`, `gene` and `weight` of the rows that have an ortholog's names."""
    has_gene_name = table.gene_name != ""
    names = table.gene_name.where(has_gene_name, table["product"]).str.lower()
    claims = table[["taxon", "gene", "weight"]].assign(name=names)
    return claims[has_gene_name | (table["product"] != table.paralog_product)]

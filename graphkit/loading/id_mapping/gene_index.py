"""Record linkage: deciding which gene records of different files are the same gene.

Files are linked one at a time against the genes known so far. A record is assigned to the gene with
the best-ranked match: by stable id, then by symbol, then by synonym, but never from one synonym to
another. Records that are distinct genes in their own file are never merged by symbol or synonym.

A `GeneRecord` is one file's description of a gene, or of a *product* (a protein or isoform, of
which a gene may have several). A *locus* is a systematic gene name, such as yeast's YAL001C.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from graphkit.formats.core.records import GeneRecord
from graphkit.model.identifiers import (
    ARABIDOPSIS_TAXON,
    FLY_TAXON,
    LOCUS_PATTERN,
    UNIPROT_PATTERN,
    extract_accessions,
    split_protein_group,
)
from graphkit.model.proteins import NOT_A_PROTEIN

# Mapping statuses, as stored in the `mapping` column of `Proteins`.
JOINED = "joined"  # a file of ids or annotations has the gene
UNMAPPED = "unmapped"  # no such file has it
AMBIGUOUS = "ambiguous"  # its name matches several genes

# Name types, most reliable first. A record's key is the name that its file's rows use.
KEY, ID, SYMBOL, SYNONYM = range(4)

# The name types that may match, as (the record's, the gene's), best first.
_KEY_MATCHES = [(KEY, KEY), (KEY, ID)]
_STABLE_ID_MATCHES = [*_KEY_MATCHES, (ID, KEY), (ID, ID)]
_SYMBOL_MATCHES = [(KEY, SYMBOL), (SYMBOL, SYMBOL), (SYMBOL, KEY), (SYMBOL, ID), (ID, SYMBOL)]
_SYNONYM_MATCHES = [
    (SYNONYM, KEY),
    (SYNONYM, ID),
    (KEY, SYNONYM),
    (ID, SYNONYM),
    (SYMBOL, SYNONYM),
    (SYNONYM, SYMBOL),
]


class _MatchRule(NamedTuple):
    """One way in which a record's name can equal a gene's name."""

    record_name_type: int
    gene_name_type: int
    is_same_case: bool


# A rule's index is its rank, and lower is better. Matches by id or symbol precede those by synonym,
# and within each of these two tiers, all matches in the same case precede those in another case.
_MATCH_RULES = [
    _MatchRule(*name_types, is_same_case)
    for tier in (_STABLE_ID_MATCHES + _SYMBOL_MATCHES, _SYNONYM_MATCHES)
    for is_same_case in (True, False)
    for name_types in tier
]
_RANKS: dict[tuple[int, int, bool], int] = {rule: rank for rank, rule in enumerate(_MATCH_RULES)}
_NO_MATCH_RANK = len(_MATCH_RULES)
_KEY_EQUALS_ID_RANK = _RANKS[_MatchRule(KEY, ID, is_same_case=True)]

_match_locus = re.compile(LOCUS_PATTERN).fullmatch
_match_accession = re.compile(UNIPROT_PATTERN).fullmatch


@dataclass(slots=True)
class MergedGene:
    """A gene, merged from the records of all files.

    Attributes:
        key: The key of its first record.
        mapping_status: `JOINED`, `UNMAPPED` or `AMBIGUOUS`.
        names: The name type of each of its names.
        loci: Its systematic locus names, in upper case.
        taxon: Its species, or 0 if no file states it.
    """

    key: str
    symbol: str = ""
    description: str = ""
    is_protein: bool = True
    mapping_status: str = UNMAPPED
    names: dict[str, int] = field(default_factory=dict)
    loci: set[str] = field(default_factory=set)
    taxon: int = 0


@dataclass(slots=True)
class _MatchCandidate:
    """A record that is being linked.

    Attributes:
        names: The name type of each of its names.
        loci: Its locus names, in upper case.
        group: Records of one file that have the same group are the same gene.
        gene_indices: The genes that it matches, best first.
        rank: The rank of its best match.
        is_ambiguous: Its best match is tied, so it is assigned to no existing gene.
    """

    record: GeneRecord
    names: dict[str, int]
    loci: list[str]
    group: str = ""
    gene_indices: list[int] = field(default_factory=list)
    rank: int = _NO_MATCH_RANK
    is_ambiguous: bool = False


class GeneIndex:
    """The genes known so far, indexed by every name.

    Args:
        taxon: The species, for its naming conventions.
        separate_accessions: Keep UniProt entries apart even if they have the same symbol.

    Attributes:
        genes: The merged genes. A gene index is a position in this list.

    Examples:
        >>> index = GeneIndex(taxon=4932)
        >>> genes = [GeneRecord("YAL001C", symbol="TFC3"), GeneRecord("YAL002W", symbol="VPS8")]
        >>> index.link_records(genes, is_authoritative=True)
        {'YAL001C': [0], 'YAL002W': [1]}
        >>> index.link_records([GeneRecord("vps8"), GeneRecord("NEW1")], is_authoritative=False)
        {'vps8': [1], 'NEW1': [2]}
    """

    def __init__(self, taxon: int | None, separate_accessions: bool = False) -> None:
        self.genes: list[MergedGene] = []
        self._separate_accessions = separate_accessions
        # By lower-case name: the spelling, name type and gene index of each occurrence.
        self._occurrences: dict[str, list[tuple[str, int, int]]] = defaultdict(list)
        self._index_by_stored_id: dict[str, int] = {}
        # In Drosophila, symbols that differ only in case name different genes, such as dl and Dl.
        self._is_case_sensitive = taxon == FLY_TAXON
        # For example, CRT1 is the symbol of one Arabidopsis gene, and UniProt's name for another.
        self._has_shared_symbols = taxon == ARABIDOPSIS_TAXON

    def link_records(
        self, records: list[GeneRecord], is_authoritative: bool
    ) -> dict[str, list[int]]:
        """Link the records of one file, creating a gene for each record that matches none.

        Args:
            records: The file's records.
            is_authoritative: The file has ids or annotations, so its genes become `JOINED`.

        Returns:
            The gene indices for each record's key. A protein that is the product of several loci
            has several.
        """
        candidates = [_make_candidate(record) for record in records]
        products = [candidate for candidate in candidates if _is_product(candidate.record)]
        genes = [candidate for candidate in candidates if not _is_product(candidate.record)]
        # With separate accessions, a record is grouped only if its file says that it is a product.
        if self._separate_accessions:
            _group_products([product for product in products if product.record.is_product])
        else:
            _group_products(products)
        self._link_candidates(genes, is_authoritative, is_product=False)
        self._link_candidates(products, is_authoritative, is_product=True)
        return {candidate.record.key: candidate.gene_indices for candidate in candidates}

    def link_stored_records(
        self, records: list[GeneRecord], is_authoritative: bool, is_id_table: bool
    ) -> dict[str, list[int]]:
        """Link the records of a stored dataset or an export, whose keys are final.

        If `is_id_table`, each record becomes one gene. Matching those records against each other
        again would merge genes that share a symbol or an accession. Other tables refer to these
        genes by key. `is_authoritative` and the result are as in `link_records`.
        """
        stored_indices = self._index_by_stored_id
        for record in records:
            if is_id_table and record.key not in stored_indices:
                self._restore_gene(record)
            elif record.taxon and record.key in stored_indices:
                self.genes[stored_indices[record.key]].taxon = record.taxon
        links = {
            record.key: [stored_indices[record.key]]
            for record in records
            if record.key in stored_indices
        }
        # The user may have added rows to an export.
        added_records = [record for record in records if record.key not in stored_indices]
        return links | self.link_records(added_records, is_authoritative)

    def _restore_gene(self, record: GeneRecord) -> None:
        """Add a stored record as a gene, without matching it."""
        is_protein = record.mapping_status != NOT_A_PROTEIN
        status = record.mapping_status if record.mapping_status and is_protein else JOINED
        names = dict.fromkeys(record.synonyms, SYNONYM) | {record.symbol: SYMBOL}
        names |= dict.fromkeys(record.ids, ID) | {record.key: KEY}
        names.pop("", None)
        gene_index = len(self.genes)
        self._index_by_stored_id[record.key] = gene_index
        self.genes.append(
            MergedGene(record.key, record.symbol, record.description, is_protein, status)
        )
        self._add_names(gene_index, names, _make_candidate(record).loci)

    def _link_candidates(
        self, candidates: list[_MatchCandidate], is_authoritative: bool, is_product: bool
    ) -> None:
        """Match all `candidates` before registering any, so that they cannot match each other."""
        for candidate in candidates:
            self._match_candidate(candidate, is_product)
        self._resolve_conflicts(candidates, is_product)
        self._register_candidates(candidates, is_authoritative)

    def _match_candidate(self, candidate: _MatchCandidate, is_product: bool) -> None:
        """Set the `gene_indices`, `rank` and `is_ambiguous` of `candidate`."""
        ranks_by_gene = self._find_matches(candidate)
        if not ranks_by_gene:
            self._match_protein_group(candidate)
            return
        # Genes are ordered by their best rank, then by their next best, and so on. The final
        # `_NO_MATCH_RANK` makes a gene with an additional match sort before one without.
        matches = sorted(
            ([*sorted(ranks), _NO_MATCH_RANK], gene_index)
            for gene_index, ranks in ranks_by_gene.items()
        )
        best_ranks, best_gene_index = matches[0]
        candidate.rank = best_ranks[0]
        if is_product:
            # Identical proteins, such as histones, have one accession and several genes.
            candidate.gene_indices = [
                gene_index
                for ranks, gene_index in matches
                if _KEY_EQUALS_ID_RANK in ranks
                or not self.genes[gene_index].loci.isdisjoint(candidate.loci)
            ]
        if len(matches) > 1 and not candidate.gene_indices:
            is_tied = matches[1][0] == best_ranks
            is_by_symbol = _MATCH_RULES[candidate.rank].record_name_type in (SYMBOL, SYNONYM)
            if is_tied or (is_product and self._has_shared_symbols and is_by_symbol):
                candidate.is_ambiguous = True
                return
        candidate.gene_indices = list(dict.fromkeys([best_gene_index, *candidate.gene_indices]))

    def _find_matches(self, candidate: _MatchCandidate) -> dict[int, set[int]]:
        """Return the ranks of all matches of `candidate`, by gene index."""
        ranks_by_gene: dict[int, set[int]] = {}
        for name, name_type in candidate.names.items():
            for spelling, gene_name_type, gene_index in self._occurrences.get(name.lower(), ()):
                # Files write locus names in either case.
                is_same_case = spelling == name or name.upper() in candidate.loci
                rank = _RANKS.get((name_type, gene_name_type, is_same_case))
                if rank is not None and not self._is_contradicted(candidate, gene_index, rank):
                    ranks_by_gene.setdefault(gene_index, set()).add(rank)
        return ranks_by_gene

    def _match_protein_group(self, candidate: _MatchCandidate) -> None:
        """Match a key such as `P1;P2` to a gene, if all members that match are that gene."""
        member_names = split_protein_group(candidate.record.key)
        if not member_names:
            return
        members = [_make_candidate(GeneRecord(name)) for name in member_names]
        for member in members:
            self._match_candidate(member, is_product=False)
        gene_indices = {gene_index for member in members for gene_index in member.gene_indices}
        if len(gene_indices) == 1:
            candidate.gene_indices = list(gene_indices)
            candidate.rank = min(member.rank for member in members)
        candidate.is_ambiguous = len(gene_indices) > 1

    def _is_contradicted(self, candidate: _MatchCandidate, gene_index: int, rank: int) -> bool:
        """Return whether a different accession, species or locus rules out a match of `rank`."""
        gene, record = self.genes[gene_index], candidate.record
        rule = _MATCH_RULES[rank]
        name_types = rule.record_name_type, rule.gene_name_type
        if self._separate_accessions and name_types not in _STABLE_ID_MATCHES:
            are_accessions = _match_accession(record.key) and _match_accession(gene.key)
            if are_accessions or (gene.taxon and record.taxon not in (0, gene.taxon)):
                return True
        # Different loci rule out a match, unless the record has only one name, or its key equals
        # the gene's key or id.
        have_loci = gene.loci and candidate.loci
        if not have_loci or len(candidate.names) == 1 or name_types in _KEY_MATCHES:
            return False
        return gene.loci.isdisjoint(name.upper() for name in candidate.names)

    def _resolve_conflicts(self, candidates: list[_MatchCandidate], is_product: bool) -> None:
        """Unmatch distinct genes of one file that match the same gene, except a unique best one."""
        candidates_by_gene: dict[int, list[_MatchCandidate]] = defaultdict(list)
        for candidate in candidates:
            if candidate.gene_indices:
                candidates_by_gene[candidate.gene_indices[0]].append(candidate)
        for conflicting in candidates_by_gene.values():
            if len(conflicting) == 1:
                continue
            best_rank = min(candidate.rank for candidate in conflicting)
            best_groups = {
                candidate.group for candidate in conflicting if candidate.rank == best_rank
            }
            for candidate in conflicting:
                is_unique_best = best_groups == {candidate.group}
                if not (is_unique_best or self._is_certain(candidate, is_product)):
                    candidate.gene_indices = []
                    candidate.is_ambiguous = candidate.rank == best_rank

    def _is_certain(self, candidate: _MatchCandidate, is_product: bool) -> bool:
        """Return whether the match of `candidate` holds even if other records match that gene."""
        rule = _MATCH_RULES[candidate.rank]
        if self._is_case_sensitive and not rule.is_same_case:
            return False
        is_by_id = rule.gene_name_type in (KEY, ID) and (rule.record_name_type == KEY or is_product)
        # A record with a single name does not assert a distinct gene, so it may be an alias.
        return is_by_id or len(candidate.names) == 1

    def _register_candidates(
        self, candidates: list[_MatchCandidate], is_authoritative: bool
    ) -> None:
        """Merge each candidate into its genes, or else into its group's gene or a new gene."""
        indices_by_group = {
            candidate.group: candidate.gene_indices[:1]
            for candidate in reversed(candidates)  # the first match of a group wins
            if candidate.gene_indices
        }
        for candidate in candidates:
            record = candidate.record
            if not candidate.gene_indices:
                if candidate.group not in indices_by_group:
                    indices_by_group[candidate.group] = [len(self.genes)]
                    status = AMBIGUOUS if candidate.is_ambiguous else UNMAPPED
                    self.genes.append(
                        MergedGene(record.key, is_protein=record.is_protein, mapping_status=status)
                    )
                candidate.gene_indices = indices_by_group[candidate.group]
            for gene_index in candidate.gene_indices:
                _merge_record(self.genes[gene_index], record, is_authoritative)
            self._add_names(candidate.gene_indices[0], candidate.names, candidate.loci)

    def _add_names(self, gene_index: int, names: dict[str, int], loci: list[str]) -> None:
        """Index those of `names` that are new for the gene, or that have a more reliable type."""
        gene = self.genes[gene_index]
        if not gene.loci:
            gene.loci.update(loci)
        for name, name_type in names.items():
            # A gene has one symbol, so another file's different symbol is only a synonym.
            if name_type == SYMBOL and name != gene.symbol:
                name_type = SYNONYM
            previous_type = gene.names.get(name)
            if previous_type is None or name_type < previous_type:
                self._occurrences[name.lower()].append((name, name_type, gene_index))
                # A symbol does not become a stable id because some file uses it as its key.
                if previous_type is None or name_type != KEY:
                    gene.names[name] = name_type


def _is_product(record: GeneRecord) -> bool:
    """Return whether `record` is a protein or isoform, of which a gene may have several."""
    return record.is_product or _match_accession(record.key) is not None


def _make_candidate(record: GeneRecord) -> _MatchCandidate:
    """Assign a name type to each name of `record`. Later assignments override earlier ones."""
    # A numeric synonym or symbol must not match an Entrez id.
    names = {name: SYNONYM for name in record.synonyms if not name.isdigit()}
    if not record.symbol.isdigit():
        names[record.symbol] = SYMBOL
    # A numeric accession is unique only within one JGI genome, and two synonyms never match.
    names |= {name: SYNONYM if name.isdigit() else ID for name in extract_accessions(record.key)}
    names |= dict.fromkeys(record.ids, ID)

    all_names = record.key, *record.ids, record.symbol, *record.synonyms
    loci = [name for name in all_names if _match_locus(name)]
    # A protein may be the product of several loci. A gene has one, and the rest are former names.
    if not _match_accession(record.key):
        loci = loci[:1]
    names |= dict.fromkeys(loci, ID)
    names[record.key] = KEY
    names.pop("", None)
    distinct_loci = list(dict.fromkeys(map(str.upper, loci)))
    return _MatchCandidate(record, names, distinct_loci, group=record.key)


def _merge_record(gene: MergedGene, record: GeneRecord, is_authoritative: bool) -> None:
    """Fill the empty fields of `gene` from `record`."""
    if not gene.symbol and not record.symbol.isdigit():
        gene.symbol = record.symbol
    # A coding record with a UniProt accession overrides a file that lists the gene as non-coding.
    gene.is_protein |= record.is_protein and bool(_match_accession(record.key))
    gene.taxon = gene.taxon or record.taxon
    gene.description = gene.description or record.description
    if is_authoritative:
        gene.mapping_status = record.mapping_status or JOINED


def _group_products(candidates: list[_MatchCandidate]) -> None:
    """Set the `group` of products: those of one gene share its locus, or else its id or symbol."""
    loci_by_symbol: dict[str, set[str]] = defaultdict(set)
    for candidate in candidates:
        loci_by_symbol[candidate.record.symbol].update(candidate.loci[:1])
    for candidate in candidates:
        record = candidate.record
        if candidate.loci:
            candidate.group = candidate.loci[0]
        elif record.is_product:
            candidate.group = record.ids[0]
        elif record.symbol:
            loci = loci_by_symbol[record.symbol]
            candidate.group = min(loci) if len(loci) == 1 else record.symbol

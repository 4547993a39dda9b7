"""The EC numbers and gene names of `annotate --per-protein`, for species that the reference lacks.

The reference is CAFA6's Swiss-Prot with ENZYME's numbers. A species is searched against it without
its genus, and naming reads only the proteins that a search finds.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import graphkit as gk
from benchmarks import aligners
from benchmarks import swissprot_releases as releases
from benchmarks.measurement import publish_table
from benchmarks.real_data import CAFA6, DATA_DIRECTORY, GO_2025, TAXONOMY
from graphkit.evidence.alignment.homologs import HomologHits
from graphkit.methods.reference import Reference
from graphkit.model import Queries
from graphkit.prediction import naming
from graphkit.prediction.ec_numbers import assign_ec_numbers, list_hit_numbers, score_ec_numbers
from graphkit.prediction.label_transfer import COEFFICIENTS, LABEL_TYPES, HomologVote
from graphkit.prediction.per_protein import build_name_table
from graphkit.prediction.unique_names import NameOwners
from graphkit.utils.regression import fit_logistic_regression

# The species on which the coefficients and thresholds were chosen, with their sample sizes.
SAMPLE_SIZE_BY_DEVELOPMENT_TAXON = {
    83332: 2000,  # Mycobacterium tuberculosis
    224308: 2000,  # Bacillus subtilis
    208964: 1000,  # Pseudomonas aeruginosa
    99287: 1000,  # Salmonella
    559292: 3000,  # budding yeast
    237561: 1000,  # Candida albicans
    44689: 1500,  # slime mould
    6239: 2000,  # worm
    7955: 1000,  # zebrafish
    9031: 1000,  # chicken
    39947: 1000,  # rice
}
# A user's reference may have one species, so these are also fitted with only a relative's hits.
RELATIVE_BY_TAXON = {237561: 559292, 9031: 9606, 99287: 83333, 39947: 3702}
TEST_TAXA = {"E. coli": 83333, "pombe": 284812, "fly": 7227}
SEQUENCES = CAFA6 / "train_sequences.fasta.gz"
FULL_NUMBER = r"[0-9.]+"  # neither partial nor preliminary, as ENZYME's truth is


def run_benchmarks():
    measure_ec_numbers()
    measure_gene_names()


def measure_ec_numbers():
    """Compare the errors with those of DIAMOND's best hit, at its best cut-off for each recall."""
    rows = []
    for species, taxon in TEST_TAXA.items():
        query_indices, vote = search_without_genus(taxon)
        enzymes = load_reference().enzymes
        truth = enzymes[enzymes.protein.isin(query_indices) & enzymes.ec.str.fullmatch(FULL_NUMBER)]
        assigned = assign_ec_numbers(vote)
        assigned = assigned[assigned.ec.str.fullmatch(FULL_NUMBER)]
        is_correct = match_pairs(query_indices[assigned["query"]], assigned.ec, truth)
        scored = score_ec_numbers(vote)
        scored = scored[scored.ec.str.fullmatch(FULL_NUMBER)]
        scored["is_correct"] = match_pairs(query_indices[scored["query"]], scored.ec, truth)
        peer = transfer_from_best_hits(query_indices, vote.reference)
        peer["is_correct"] = match_pairs(peer["query"], peer.ec, truth)

        correct_counts = {"default": is_correct.sum(), "every best hit": peer.is_correct.sum()}
        for setting, correct_count in correct_counts.items():
            error_count = count_errors(scored, "probability", correct_count)
            peer_error_count = min(
                count_errors(peer, cutoff, correct_count)
                for cutoff in ("bits", "identity", "covered_identity", "density")
            )
            rows.append(
                {
                    "Species": species,
                    "ENZYME's numbers": f"{len(truth):,}",
                    "Recall": f"{correct_count / len(truth):.0%} ({setting})",
                    "Precision": f"{correct_count / (correct_count + error_count):.0%}",
                    "Errors": error_count,
                    "DIAMOND's errors": peer_error_count,
                    "Ratio": f"{error_count / peer_error_count:.2f}",
                }
            )
    publish_table("results.md", "ec-numbers", rows)


def measure_gene_names():
    rows = [
        {"Species": species, **score_gene_names(*search_without_genus(taxon))}
        for species, taxon in TEST_TAXA.items()
    ]
    publish_table("results.md", "gene-names", rows)


def measure_coefficients():
    """Fit and print `label_transfer.COEFFICIENTS`."""
    examples = {label_type: [] for label_type in LABEL_TYPES}
    for query_indices, vote in iter_development_votes():
        rows, features = vote.compute_features(list_hit_numbers(vote))
        is_true = match_pairs(query_indices[rows["query"]], rows.label, load_reference().enzymes)
        examples["ec"].append((features, is_true))

        for label_type in "gene", "specific", "generic":
            voters = vote if label_type == "generic" else vote.within_domain
            examples[label_type].append(list_name_examples(query_indices, voters, label_type))
    columns = []
    for pairs in examples.values():
        features, is_true = map(np.concatenate, zip(*pairs, strict=True))
        columns.append(fit_logistic_regression(features, is_true, np.eye(len(COEFFICIENTS)) / 10))
    for name, coefficients in zip(COEFFICIENTS, np.transpose(columns), strict=True):
        print(f'"{name}": {tuple(coefficients.round(2).tolist())},')


def list_name_examples(query_indices, vote, label_type):
    """Return the features of the homologs' names of one type, and a mask of the true ones."""
    own_hits = replace(vote.hits, target=query_indices[vote.hits.query])
    own_names = naming.list_hit_names(replace(vote, hits=own_hits))
    rows, features = vote.compute_features(
        naming.normalize_names(naming.list_hit_names(vote)[label_type])
    )
    own_labels = naming.normalize_names(own_names[label_type]).reindex(rows.hit)
    is_true = own_labels.to_numpy() == rows.label.to_numpy()
    if label_type != "generic":
        is_true |= match_orthologs(own_hits.target[rows.hit], vote.hits.target[rows.hit])
    # A protein that curators have not named is no example of a wrong name.
    is_named = (own_names.generic != "").to_numpy()[rows.hit]
    return features[is_named], is_true[is_named]


def iter_development_votes():
    for taxon, sample_size in SAMPLE_SIZE_BY_DEVELOPMENT_TAXON.items():
        query_indices, vote = search_without_genus(taxon, sample_size)
        yield query_indices, vote
        if relative := RELATIVE_BY_TAXON.get(taxon):
            is_relative = vote.reference.taxa[vote.hits.target] == relative
            yield query_indices, replace(vote, hits=vote.hits[is_relative])


def score_gene_names(query_indices, vote):
    """Return the coverage and the precision of the gene names that a run gives."""
    records = read_records().iloc[query_indices]
    table = build_name_table(vote, pd.Series(records.index))
    owners = NameOwners()
    owners.add_batch(table)
    table = owners.remove_paralog_names(table)
    is_named = (table.gene_name != "").to_numpy()
    labels = naming.normalize_names(table.gene_name[is_named]).to_numpy()
    all_labels = naming.normalize_names(read_records().gene).reindex(read_records().index)
    is_own_name = labels == all_labels.to_numpy()[query_indices[is_named]]
    # Any entry that has the given name may be the ortholog.
    pairs = pd.DataFrame({"query": query_indices[is_named], "label": labels}).reset_index()
    pairs = pairs.merge(pd.DataFrame({"label": all_labels.array}).reset_index(names="entry"))
    is_ortholog = pd.Series(match_orthologs(pairs["query"], pairs.entry))
    is_ortholog_name = is_ortholog.groupby(pairs["index"]).any()
    return {
        "Proteins": f"{len(table):,}",
        "Get a gene name": f"{is_named.mean():.0%}",
        "It is an ortholog's": f"{is_ortholog_name.mean():.1%}",
        "It is the protein's own": f"{is_own_name.mean():.1%}",
        "Get a product name": f"{(table['product'] != 'hypothetical protein').mean():.0%}",
    }


def match_orthologs(first_indices, second_indices):
    """Return a mask of the pairs of entries whose names show that curators equate them.

    They share the entry name's mnemonic, as ENO_ECOLI and ENO_BACSU do, the product name, or
    the gene name apart from the letter of a duplicate, as keap1b and KEAP1 do.
    """
    is_ortholog = np.zeros(len(first_indices), bool)
    for column in "mnemonic", "product", "gene_stem":
        values = read_records()[column].to_numpy()
        is_ortholog |= values[first_indices] == values[second_indices]
    return is_ortholog


@cache
def read_records():
    records = releases.read_records(SEQUENCES).sort_index()
    fields = r"\|(?P<mnemonic>\w+)_\w+ (?P<product>.*) OS=(?P<genus>\S+)(?:.* GN=(?P<gene>\S+))?"
    records = records.join(records.header.str.extract(fields).fillna(""))
    stems = records.gene.str.lower().str.replace("([0-9])[ab]$", r"\1", regex=True)
    return records.assign(gene_stem=stems.where(stems != "", records.index))


@cache
def load_reference():
    """Return the reference, whose proteins are in the order of `read_records`."""
    proteome = gk.load(
        "swissprot-2025",
        sequences=SEQUENCES,
        annotations=CAFA6 / "train_terms.tsv.gz",
        enzymes=DATA_DIRECTORY / "go/enzyme-2026-09.dat.gz",
        ontology=GO_2025,
        taxonomy=TAXONOMY,
        replace=True,
    ).interactome()
    assert proteome.proteins.table.id.tolist() == read_records().index.tolist()
    fields = "proteins", "annotations", "sequences", "taxa", "taxonomy", "enzymes"
    return Reference(*(getattr(proteome, field) for field in fields))


def list_other_genera(query_indices):
    """Return the indices of the entries outside the queries' genus. Shigella is E. coli."""
    genera = read_records().genus.replace("Shigella", "Escherichia")
    return np.flatnonzero(genera != genera.iloc[query_indices[0]])


@cache
def search_without_genus(taxon, sample_size=None):
    """Return the indices of a species' entries, and the vote of their homologs in other genera."""
    records, reference = read_records(), load_reference()
    sample = records[records.taxon == taxon]
    if sample_size:
        sample = sample.sample(min(sample_size, len(sample)), random_state=0)
    query_indices = records.index.get_indexer(sample.index)
    target_indices = list_other_genera(query_indices)
    reference = replace(
        reference, enzymes=reference.enzymes[reference.enzymes.protein.isin(target_indices)]
    )
    queries = Queries.new(len(sample), sequences=reference.sequences[query_indices])
    hits = HomologHits.from_search(queries.sequences, reference.sequences[target_indices]).hits
    hits = replace(hits, target=target_indices[hits.target])
    homologs = HomologHits.from_hits(hits, len(queries), len(records))
    queries = homologs.attach_to_queries(queries, reference.sequences)
    return query_indices, HomologVote.from_search(reference, queries, reference.taxa[query_indices])


def transfer_from_best_hits(query_indices, reference):
    """Return each `query` (an entry's index) with the full `ec` numbers of DIAMOND's best hit."""
    sequences = read_records().sequence.reset_index(drop=True)
    hits, _ = aligners.search_sequences(
        "DIAMOND --more-sensitive",
        sequences[query_indices].to_dict(),
        sequences[list_other_genera(query_indices)].to_dict(),
    )
    hits = hits.drop_duplicates("query")
    lengths = np.maximum(*(reference.sequences.lengths[hits[side]] for side in ("query", "target")))
    hits = hits.assign(
        covered_identity=hits.identity * hits.length / lengths, density=hits.bits / lengths
    )
    rows = hits.merge(reference.enzymes, left_on="target", right_on="protein")
    return rows[rows.ec.str.fullmatch(FULL_NUMBER)]


def match_pairs(protein_indices, numbers, enzymes):
    """Return a mask of the pairs of a protein and an EC number that `enzymes` has."""
    pairs = pd.MultiIndex.from_arrays([protein_indices, numbers])
    return pairs.isin(pd.MultiIndex.from_frame(enzymes[["protein", "ec"]]))


def count_errors(rows, column, correct_count):
    """Return the wrong rows that rank above the `correct_count`-th correct one by `column`."""
    is_correct = rows.sort_values(column, ascending=False, kind="stable").is_correct.to_numpy()
    return int(np.searchsorted(is_correct.cumsum(), correct_count) + 1 - correct_count)

"""The default list: how often it is confirmed, its abstention, enzymes, and agreement of seeds."""

import re
import tempfile

import numpy as np
import pandas as pd
from xopen import xopen

import graphkit as gk
from benchmarks import aligners
from benchmarks import swissprot_releases as releases
from benchmarks.measurement import publish_table
from benchmarks.real_data import CAFA6, DATA_DIRECTORY, GO_2025, POMBE, load_dataset
from benchmarks.species import TIME_SPLITS, load_with_reference
from graphkit.methods.term_ranking import MIN_PROTEINS_PER_SPECIFIC_LABEL
from graphkit.model import ASPECTS
from graphkit.model.basis import NO_BASIS
from graphkit.utils.arrays import build_incidence_matrix, find_indices, get_sparse_entries

HUMAN_SPLIT = "human-2019", {"truth": CAFA6 / "train_terms.tsv.gz", "truth_ontology": GO_2025}
DECOY_COUNT = 1000


def run_benchmarks():
    measure_recent()
    measure_time_splits()
    measure_abstention()
    measure_enzymes()
    measure_seeds()


def measure_recent():
    """Check the lists of the proteins that were first studied from 2023 to 2025."""
    dataset = releases.load_2023()
    records, truth = releases.select_2025_test_set()
    annotations = dataset.interactome().annotations
    lists = list_terms(releases.to_queries(records), dataset)
    lists["is_confirmed"] = match_truth(lists, truth, annotations.ontology)
    truth_aspects = annotations.ontology.terms.aspect.reindex(
        annotations.ontology.find_indices(truth.term)
    )
    rows = []
    for aspect in ASPECTS:
        labels = annotations.get_labels(aspect)
        frequent_terms = labels.terms[labels.term_frequencies > 1 / MIN_PROTEINS_PER_SPECIFIC_LABEL]
        proteins = truth.accession[(truth_aspects == aspect).to_numpy()].unique()
        listed = lists[(lists.aspect == aspect) & lists.protein.isin(proteins)]
        specific = listed[~listed.term.isin(annotations.ontology.terms.id.iloc[frequent_terms])]
        by_protein = listed.groupby("protein").is_confirmed
        confirmed_count = specific.protein[specific.is_confirmed].nunique()
        rows.append(
            {
                "Aspect": aspect,
                "Proteins": f"{len(proteins):,}",
                "Get a list": f"{len(by_protein) / len(proteins):.0%}",
                "First term confirmed": f"{by_protein.first().mean():.0%}",
                "Any confirmed": f"{by_protein.any().mean():.0%}",
                "Confirmed specific term": format_outcome(
                    confirmed_count / len(proteins), specific.is_confirmed.mean()
                ),
            }
        )
    publish_table("results.md", "recent-lists", rows)


def measure_time_splits():
    rows = []
    for label, (name, options) in (TIME_SPLITS | {"human, 2019 to 2025": HUMAN_SPLIT}).items():
        summary = gk.evaluate(load_with_reference(name), method="ensemble", **options).summary
        rows += [
            {
                "Dataset": label,
                "Aspect": result.aspect,
                "Proteins": f"{result.proteins:,}",
                "Get a list": f"{result.listed:.0%}",
                "First term confirmed": f"{result.first_right:.0%}",
                "Any confirmed": f"{result.any_right:.0%}",
                "Confirmed specific term": format_outcome(
                    result.specific_confirmed, result.specific_precision
                ),
                "Confirmed lead": format_outcome(result.lead_confirmed, result.lead_precision),
                "Decoys": f"{result.decoys_listed:.1%}",
                "Seeds agree": f"{result.seed_agreement:.0%}",
                "Fmax": result.fmax,
                "Calibration error": result.calibration_error,
            }
            for result in summary.query("method == 'ensemble'").itertuples()
        ]
    publish_table("results.md", "short-list", rows)


def measure_abstention():
    """Count the sequences that get any term: pombe's, and decoys that are made from them."""
    rng = np.random.default_rng(0)
    proteins = aligners.read_fasta(POMBE)
    sample = [sequence.rstrip("*") for sequence in rng.choice(list(proteins.values()), DECOY_COUNT)]
    shuffled = ["".join(rng.permutation(list(sequence))) for sequence in sample]
    sequences_by_label = {
        "Pombe's proteins": list(proteins.values()),
        "Shuffled": shuffled,
        "Reversed": [sequence[::-1] for sequence in sample],
        "Ten random residues": [sequence[:10] for sequence in shuffled],
    }
    references = {
        "CAFA3's training set": load_dataset("cafa3"),
        "Swiss-Prot 2023 without pombe": releases.load_2023(without_held_out=True),
    }
    rows = []
    for name, reference in references.items():
        row = {"Reference": name}
        for label, sequences in sequences_by_label.items():
            queries = {f"query{index}": sequence for index, sequence in enumerate(sequences)}
            row[label] = f"{list_terms(queries, reference).protein.nunique() / len(queries):.1%}"
        rows.append(row)
    publish_table("results.md", "abstention", rows)


def measure_enzymes():
    """Compare the listed activities of held-out species with ENZYME, and with their GOA terms."""
    dataset = releases.load_2023(without_held_out=True)
    ontology = dataset.interactome().ontology
    records, terms = releases.read_2023()
    term_by_number, enzymes = read_enzymes()
    rows = []
    for species, taxon in releases.HELD_OUT_TAXA.items():
        queries = records[(records.taxon == taxon) & records.index.isin(enzymes.accession)]
        lists = list_terms(releases.to_queries(queries), dataset, aspect="function")
        all_rows = list_terms(releases.to_queries(queries), dataset, aspect="function", all=True)
        supported = all_rows[all_rows.basis != NO_BASIS].rename(columns={"protein": "accession"})
        expected = enzymes[enzymes.accession.isin(queries.index)]
        expected = expected.rename(columns={"accession": "protein"})
        is_listed = match_truth(expected, lists.rename(columns={"protein": "accession"}), ontology)
        activities = lists[lists.term.isin(term_by_number.term)]
        is_agreed = match_truth(activities, releases.select_truth(terms, queries), ontology)
        listed_count = expected.protein[is_listed].nunique()
        supported_count = expected.protein[match_truth(expected, supported, ontology)].nunique()
        is_certain = (activities.certainty >= 0.9).to_numpy()
        rows.append(
            {
                "Species": species,
                "Enzymes": f"{len(queries):,}",
                "A homolog has the activity": f"{supported_count / len(queries):.0%}",
                "Exact activity listed": f"{listed_count / len(queries):.0%}",
                "Listed activities that GOA has": f"{is_agreed.mean():.0%}",
                "Their mean certainty": f"{activities.certainty.mean():.2f}",
                "GOA has, at a certainty of 0.9 or more": f"{is_agreed[is_certain].mean():.0%}",
            }
        )
    publish_table("results.md", "enzymes", rows)


def measure_seeds():
    """Compare the lists of yeast's unstudied proteins under two seeds."""
    dataset = load_with_reference("yeast-2017")
    lists = [dataset.predict(uncharacterized=True, seed=seed) for seed in (0, 1)]
    rows = []
    for aspect in ASPECTS:
        terms = [table[table.aspect == aspect].groupby("protein").term for table in lists]
        first_terms = pd.concat([group.first() for group in terms], axis=1, keys=[0, 1])
        term_sets = pd.concat([group.agg(frozenset) for group in terms], axis=1, keys=[0, 1])
        rows.append(
            {
                "Aspect": aspect,
                "Proteins with a list under either seed": f"{len(first_terms):,}",
                "Same first term": f"{first_terms[0].eq(first_terms[1]).mean():.0%}",
                "Same terms": f"{term_sets[0].eq(term_sets[1]).mean():.0%}",
            }
        )
    publish_table("results.md", "seeds", rows)


def list_terms(sequence_by_header, reference, **options):
    """Return the default lists. The sequences go through a file, so headers give their species."""
    with tempfile.TemporaryDirectory() as directory:
        fasta_file = aligners.write_fasta(sequence_by_header, f"{directory}/queries.fa")
        return gk.annotate(fasta_file, reference=reference, **options)


def match_truth(rows, truth, ontology):
    """Return whether each row's `protein` has its `term`, or a descendant, in the table `truth`."""
    truth = truth.assign(term=ontology.find_indices(truth.term)).query("term >= 0")
    protein_codes, accessions = pd.factorize(truth.accession)
    shape = len(accessions) + 1, len(truth)  # The last row is for the proteins that `truth` lacks.
    incidence = build_incidence_matrix(protein_codes, np.arange(len(truth)), shape)
    propagated = incidence @ ontology.get_ancestor_matrix(truth.term.to_numpy())
    proteins = find_indices(rows.protein, accessions)
    return get_sparse_entries(propagated, proteins, ontology.find_indices(rows.term))


def read_enzymes():
    """Return GO's `term` for each complete EC `number`, and each `accession` with such terms."""
    with xopen(GO_2025) as file:
        pairs = [
            (number, re.search(r"id: (\S+)", stanza)[1])
            for stanza in file.read().split("[Term]")
            if "is_obsolete: true" not in stanza
            for number in re.findall(r"xref: EC:((?:[0-9]+\.){3}[0-9]+)", stanza)
        ]
    term_by_number = pd.DataFrame(pairs, columns=["number", "term"])
    with xopen(DATA_DIRECTORY / "go/enzyme-2026-09.dat.gz") as file:
        pairs = [
            (entry.split()[0], accession)
            for entry in file.read().split("\nID   ")[1:]
            for line in re.findall(r"\nDR   (.*)", entry)
            for accession in re.findall(r"(\w+), ", line)
        ]
    enzymes = pd.DataFrame(pairs, columns=["number", "accession"])
    return term_by_number, enzymes.merge(term_by_number, on="number")


def format_outcome(protein_fraction, precision):
    return f"{protein_fraction:.1%} at {precision:.0%}"

"""The standard annotation baseline: search with an aligner, and let the hits vote."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from xopen import xopen

from graphkit.model import ASPECTS
from graphkit.utils.arrays import find_indices

# The commands that build a database and search it, by default and at a sensitive setting.
COMMANDS_BY_ALIGNER = {
    "DIAMOND --more-sensitive": (
        "diamond makedb --in targets.fa -d targets",
        "diamond blastp -d targets -q queries.fa --more-sensitive -k 100 -o hits.tsv",
    ),
    "DIAMOND": (
        "diamond makedb --in targets.fa -d targets",
        "diamond blastp -d targets -q queries.fa -k 100 -o hits.tsv",
    ),
    "MMseqs2": (
        "mmseqs createdb targets.fa targets",
        "mmseqs easy-search queries.fa targets hits.tsv work -e 0.001",
    ),
    "MMseqs2 -s 7.5": (
        "mmseqs createdb targets.fa targets",
        "mmseqs easy-search queries.fa targets hits.tsv work -s 7.5 -e 0.001",
    ),
    "BLAST": (
        "makeblastdb -in targets.fa -dbtype prot -out targets",
        "blastp -db targets -query queries.fa -evalue 0.001 -max_target_seqs 100 -outfmt 6 "
        "-num_threads 2 -mt_mode 1 -out hits.tsv",
    ),
}
# Pairs of the maximum hit count and the exponent of the bit scores.
VOTE_SETTINGS = (100, 1), (100, 3), (10, 1)


def read_fasta(path):
    """Return the sequences by header."""
    with xopen(path) as file:
        records = [record.partition("\n") for record in ("\n" + file.read()).split("\n>")[1:]]
    return {header: lines.replace("\n", "") for header, _, lines in records}


def write_fasta(sequence_by_header, path):
    text = "".join(f">{header}\n{sequence}\n" for header, sequence in sequence_by_header.items())
    Path(path).write_text(text, encoding="utf-8")
    return path


def run_aligner(aligner, queries, reference):
    """Return the hits of `queries` in the proteome `reference`, and the search's seconds."""
    targets = dict(zip(reference.proteins.table.id, reference.sequences.to_strings(), strict=True))
    hits, seconds = search_sequences(aligner, queries, targets)
    return hits[["query", "target", "bits"]], seconds


def search_sequences(aligner, queries, targets):
    """Return the hits between two dicts of sequences, best first, and the search's seconds."""
    build_command, search_command = COMMANDS_BY_ALIGNER[aligner]
    with tempfile.TemporaryDirectory() as directory:
        write_fasta(queries, f"{directory}/queries.fa")
        write_fasta(targets, f"{directory}/targets.fa")
        subprocess.run(build_command.split(), cwd=directory, check=True, capture_output=True)
        start = time.perf_counter()
        subprocess.run(search_command.split(), cwd=directory, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        hits = pd.read_table(f"{directory}/hits.tsv", header=None, usecols=[0, 1, 2, 3, 11])
    hits.columns = "query", "target", "identity", "length", "bits"
    hits = hits.sort_values("bits", ascending=False)
    return hits.drop_duplicates(["query", "target"]), seconds


def predict_by_vote(hits, reference, max_hits, exponent):
    """Score each term by its fraction of the weight of the hits annotated in its aspect."""
    targets = find_indices(hits.target, reference.proteins.table.id)
    tables = []
    for aspect in ASPECTS:
        labels = reference.annotations.get_labels(aspect)
        annotated_hits = hits.assign(target=targets)[labels.is_annotated[targets]]
        voters = annotated_hits.groupby("query").head(max_hits)
        query_indices, query_ids = pd.factorize(voters["query"])
        weights = voters.bits.to_numpy(float) ** exponent
        fractions = weights / np.bincount(query_indices, weights)[query_indices]
        shape = len(query_ids), len(labels.is_annotated)
        weight_matrix = sparse.csr_array((fractions, (query_indices, voters.target)), shape)
        scores = (weight_matrix @ labels.matrix).tocoo()
        term_ids = np.array(reference.ontology.terms.id.iloc[labels.terms])
        table = pd.DataFrame(
            {"protein": query_ids[scores.row], "term": term_ids[scores.col], "score": scores.data}
        )
        tables.append(table.query("score >= 0.01"))
    return pd.concat(tables).assign(score=lambda table: table.score.clip(upper=1))

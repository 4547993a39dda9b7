"""Tests of the homology search, on synthetic families and against DIAMOND."""

import shutil
import subprocess
from itertools import permutations

import numpy as np
import pytest

from benchmarks import real_data
from graphkit.evidence.alignment import search
from graphkit.evidence.alignment.homologs import HomologHits
from graphkit.evidence.alignment.search import search_sequences
from graphkit.evidence.alignment.seeds import POSITION_MASK
from graphkit.model import Sequences
from graphkit.model.sequences import AMINO_ACIDS
from tests.support.loading import load_in_memory
from tests.support.requirements import skip_unless
from tests.support.synthetic_data import make_sequence_families


def get_hit_pairs(hits, max_evalue=1):
    significant_hits = hits[hits.evalue <= max_evalue]
    return set(zip(significant_hits.query.tolist(), significant_hits.target.tolist(), strict=True))


def sort_hits_by_pair(hits):
    return hits[np.lexsort([hits.target, hits.query])]


def test_large_self_search_finds_exactly_the_pairs_within_families(monkeypatch):
    monkeypatch.setattr(search, "_MIN_LARGE_SELF_SEARCH_RESIDUES", 0)

    hits = search_sequences(Sequences.from_strings(make_sequence_families(40, 3)), None, 10)

    expected_pairs = {(a, b) for a, b in permutations(range(120), 2) if a // 3 == b // 3}
    assert get_hit_pairs(hits, 1e-5) == expected_pairs


def test_search_finds_exactly_the_pairs_within_families():
    sequences = Sequences.from_strings(make_sequence_families(40, 3))

    hits = search_sequences(sequences, sequences, 10)

    expected_pairs = {(a, b) for a in range(120) for b in range(120) if a // 3 == b // 3}
    assert get_hit_pairs(hits, 1e-5) == expected_pairs


@pytest.mark.parametrize("query_members", [(0, 3), (0,), (3,)])
def test_reused_hits_equal_searched_hits(query_members):
    """Member 0 of each family is among the targets, and member 3 is not."""
    strings = np.array(make_sequence_families(30, 4))
    members = np.arange(len(strings)) % 4
    targets = Sequences.from_strings(strings[members < 3])
    queries = Sequences.from_strings(["", *strings[np.isin(members, query_members)][::-1]])
    target_hits = search_sequences(targets, None, 60)

    reused_hits = HomologHits.from_search_reusing_hits(queries, targets, target_hits).hits

    searched_hits = HomologHits.from_search(queries, targets).hits
    assert get_hit_pairs(reused_hits, 1e-5) == get_hit_pairs(searched_hits, 1e-5)
    assert len(get_hit_pairs(reused_hits, 1e-5)) == 3 * (len(queries) - 1)
    expected_bits = searched_hits.bits[searched_hits.evalue <= 1e-5]
    assert reused_hits.bits[reused_hits.evalue <= 1e-5] == pytest.approx(expected_bits, rel=0.02)


def test_short_peptide_is_not_a_homolog_of_an_identical_target():
    queries = Sequences.from_strings(["MKWVTFI"])
    targets = Sequences.from_strings([*make_sequence_families(30, 4), "MKWVTFI"])
    target_hits = search_sequences(targets, None, 60)

    homologs = HomologHits.from_search_reusing_hits(queries, targets, target_hits)

    assert get_hit_pairs(homologs.hits) == set()


@pytest.mark.parametrize("residues_per_batch", [3000, 1_000_000])
def test_self_search_matches_search_in_both_directions(monkeypatch, residues_per_batch):
    monkeypatch.setattr(search, "_RESIDUES_PER_BATCH", residues_per_batch)
    strings = np.random.default_rng(0).permutation([*make_sequence_families(30, 4), "", "M"])
    # Truncate by varying lengths, so that a diagonal differs from that of the reversed pair.
    sequences = Sequences.from_strings(string[index % 60 :] for index, string in enumerate(strings))

    def find_strong_hits(targets):
        hits = search_sequences(sequences, targets, 10)
        return sort_hits_by_pair(hits[(hits.evalue < 1e-8) & (hits.query != hits.target)])

    hits, expected_hits = find_strong_hits(None), find_strong_hits(sequences)

    assert len(get_hit_pairs(hits)) > 300
    assert get_hit_pairs(hits) == get_hit_pairs(expected_hits)
    assert hits.diagonal.tolist() == expected_hits.diagonal.tolist()
    # A score depends slightly on which sequence of the pair is the query.
    is_forward = hits.query < hits.target
    reversed_bits = expected_hits.bits[np.lexsort([hits.query, hits.target])]
    assert hits.bits[is_forward].tolist() == expected_hits.bits[is_forward].tolist()
    assert (hits.bits <= np.maximum(expected_hits.bits, reversed_bits)).all()
    assert (hits.bits >= 0.9 * expected_hits.bits).all()


def test_self_search_finds_duplicates_in_a_family_that_exceeds_the_seed_limit():
    rng, ancestor = np.random.default_rng(0), np.array(list(make_sequence_families(1, 1)[0]))
    family = []
    for _ in range(300):
        mutant = ancestor.copy()
        mutant[rng.choice(len(ancestor), 3, replace=False)] = "W"
        family.append("".join(mutant))

    hits = search_sequences(Sequences.from_strings([*family, *family[-50:]]), None, 10)

    assert np.bincount(hits.query).tolist() == [10] * 350
    assert {(index, index + 50) for index in range(250, 300)} <= get_hit_pairs(hits)


@pytest.mark.parametrize("seed", range(5))
def test_copies_of_a_sequence_get_the_hits_of_a_full_search(seed):
    rng = np.random.default_rng(seed)
    sequences = Sequences.from_strings(rng.choice([*make_sequence_families(3, 3), ""], 40))
    max_hits = int(rng.integers(2, 12))

    hits = search_sequences(sequences, None, max_hits)

    all_hits = search_sequences(sequences, sequences, len(sequences))
    all_hits = all_hits[(all_hits.query != all_hits.target) & (all_hits.evalue < 1e-8)]
    assert get_hit_pairs(hits, 1e-8) <= get_hit_pairs(all_hits)
    for query in range(len(sequences)):
        expected_bits = all_hits.bits[all_hits.query == query][:max_hits]
        bits = hits.bits[(hits.query == query) & (hits.evalue < 1e-8)]
        assert bits == pytest.approx(expected_bits, rel=0.1)


def test_hits_of_a_query_do_not_depend_on_the_batch():
    sequences = Sequences.from_strings(make_sequence_families(30, 4))
    batch_hits = search_sequences(sequences, sequences, 10)
    for query in 0, 57, 119:
        hits = search_sequences(sequences[np.array([query])], sequences, 10)
        assert hits.evalue.tolist() == batch_hits.evalue[batch_hits.query == query].tolist()


@pytest.mark.parametrize("is_self_search", [False, True])
def test_hits_do_not_depend_on_the_blocks_of_targets(monkeypatch, is_self_search):
    sequences = Sequences.from_strings(["", *make_sequence_families(6, 4), "", ""])
    targets = None if is_self_search else sequences
    expected_hits = search_sequences(sequences, targets, 3)

    monkeypatch.setattr(search, "_RESIDUES_PER_BLOCK", 1500)
    monkeypatch.setattr(search, "_MAX_MATCHES_PER_BLOCK", 100)  # Fewer than one target has.
    hits = search_sequences(sequences, targets, 3)

    assert len(hits.query) == 24 * 3
    assert hits.fingerprint == expected_hits.fingerprint


def test_seed_matches_do_not_depend_on_the_blocks_of_targets(monkeypatch):
    """The matches within a strong hit are sampled, which rarely changes its score."""
    # With the padding, a length of 200 would start every block at a multiple of the 8 shapes.
    sequences = Sequences.from_strings(string[1:] for string in make_sequence_families(4, 3))
    extend_matches = search.extend_matches

    def list_matched_query_positions(residues_per_block):
        positions = []

        def record_matches(*arguments):
            positions.extend((arguments[6] & POSITION_MASK).tolist())
            extend_matches(*arguments)

        monkeypatch.setattr(search, "extend_matches", record_matches)
        monkeypatch.setattr(search, "_RESIDUES_PER_BLOCK", residues_per_block)
        search_sequences(sequences, sequences, 3)
        return sorted(positions)

    assert list_matched_query_positions(300) == list_matched_query_positions(10**6)


def test_short_and_low_complexity_sequences_have_no_hits():
    degenerate_strings = ["", "M", "X" * 300, "Q" * 300, "QP" * 200, AMINO_ACIDS[:9]]
    tandem_repeat = make_sequence_families(1, 1)[0] * 200
    sequences = Sequences.from_strings([*degenerate_strings, tandem_repeat])

    assert get_hit_pairs(search_sequences(sequences, sequences, 5), 1e-3) == {(6, 6)}


def test_search_finds_most_of_diamonds_hits(real_data_directory, tmp_path):
    skip_unless(shutil.which("diamond"), "DIAMOND")
    yeast_sequences = load_in_memory(**real_data.DATASETS["yeast-sequences"]).sequences
    sample = yeast_sequences[np.flatnonzero(yeast_sequences.is_present)[::5]]
    records = (f">{index}\n{residues}\n" for index, residues in enumerate(sample.to_strings()))
    (tmp_path / "all.fa").write_text("".join(records))
    command = (
        "diamond blastp -q all.fa -d all.fa --more-sensitive -e 1e-10 --quiet -f 6 qseqid sseqid"
    )
    output = subprocess.run(command.split(), cwd=tmp_path, capture_output=True, check=True).stdout
    diamond_pairs = np.array(output.split(), int).reshape(-1, 2).tolist()
    expected_pairs = {(query, target) for query, target in diamond_pairs if query != target}
    assert len(expected_pairs) > 400

    for targets in sample, None:
        pairs = get_hit_pairs(search_sequences(sample, targets, 60), 1e-3)
        assert len(expected_pairs & pairs) > 0.9 * len(expected_pairs)

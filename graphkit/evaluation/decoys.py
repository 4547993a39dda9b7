"""Decoys: random sequences that have no function, so that any term listed for one is false."""

import numpy as np

from graphkit.model import Sequences

DECOYS_PER_TYPE = 200
FRAGMENT_LENGTH = 10


def generate_decoys(sequences: Sequences, seed: int) -> Sequences:
    """Return shuffled copies of a random sample of `sequences`, followed by as many fragments.

    The sample has up to `DECOYS_PER_TYPE` non-empty sequences. A fragment is the first
    `FRAGMENT_LENGTH` residues of another shuffle of the same sequence.

    Examples:
        >>> decoys = generate_decoys(Sequences.from_strings(["MKVLAAGIWHDE", ""]), seed=0)
        >>> decoys.lengths.tolist(), "".join(sorted(decoys.to_strings()[0]))
        ([12, 10], 'AADEGHIKLMVW')
    """
    rng = np.random.default_rng(seed)
    sample_indices = rng.permutation(np.flatnonzero(sequences.is_present))[:DECOYS_PER_TYPE]
    sample = sequences[sample_indices].to_strings()

    def shuffle_residues(sequence: str) -> str:
        return "".join(rng.permutation(list(sequence)))

    shuffled = [shuffle_residues(sequence) for sequence in sample]
    fragments = [shuffle_residues(sequence)[:FRAGMENT_LENGTH] for sequence in sample]
    return Sequences.from_strings(shuffled + fragments)

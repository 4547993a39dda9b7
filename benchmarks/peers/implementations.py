"""The peers, as their users would call them. Each runs in its own environment, without graphkit.

A factory takes the adjacency matrix and its settings, and returns a scorer. A scorer takes the
labels, shape (proteins, terms), and the mask of annotated proteins, and returns all scores.
"""

import json
import sys
import time

import numpy as np
from scipy import sparse

MIN_TERM_SIZE = 10  # Smaller terms get no model, as in GenePlexus.


def score_each_term(score_term, labels):
    scores = np.zeros(labels.shape, np.float32)
    for term in np.flatnonzero(labels.sum(axis=0) >= MIN_TERM_SIZE):
        scores[:, term] = score_term(labels[:, term])
    return scores


def make_diffusion_scorer(diffuse):
    """Normalise each term's diffusion by that of all annotated proteins, so terms compare."""

    def score_proteins(labels, is_annotated):
        scores = score_each_term(lambda has_term: diffuse(has_term.astype(float)), labels)
        return scores / np.maximum(diffuse(is_annotated.astype(float)), 1e-12)[:, None]

    return score_proteins


def make_node2vec_scorer(adjacency, window, c):
    from pecanpy.pecanpy import SparseOTF
    from sklearn.linear_model import LogisticRegression

    names = [str(protein) for protein in range(adjacency.shape[0])]
    walker = SparseOTF.from_mat(adjacency.toarray(), names, p=1, q=1, workers=2, random_state=0)
    vectors = walker.embed(dim=128, num_walks=10, walk_length=80, window_size=window)

    def score_proteins(labels, is_annotated):
        def score_term(has_term):
            model = LogisticRegression(alpha=1 / c).fit(
                vectors[is_annotated], has_term[is_annotated]
            )
            return model.predict_proba(vectors)[:, 1]

        return score_each_term(score_term, labels)

    return score_proteins


def make_pygrank_scorer(adjacency, alpha):
    import pygrank

    graph = pygrank.AdjacencyWrapper(adjacency, directed=False)
    preprocessor = pygrank.preprocessor(normalization="symmetric", assume_immutability=True)
    ranker = pygrank.PageRank(alpha, preprocessor=preprocessor, use_quotient=False, tol=1e-6)
    return make_diffusion_scorer(lambda seeds: np.asarray(ranker(graph, seeds).np))


def make_sknetwork_scorer(adjacency, alpha):
    from sknetwork.ranking import PageRank

    return make_diffusion_scorer(
        lambda seeds: PageRank(alpha).fit_predict(adjacency, weights=seeds) * seeds.sum()
    )


def make_mashup_scorer(adjacency, gamma, penalty):
    """Follow Cho, Berger and Peng 2016, with kernel ridge regression for their per-term SVMs."""
    from scipy import linalg
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    protein_count = adjacency.shape[0]
    transitions = normalize(adjacency, "l1").astype(np.float32).toarray()
    diffusion_states = 0.5 * linalg.inv(np.eye(protein_count, dtype=np.float32) - 0.5 * transitions)
    log_states = np.log(diffusion_states * protein_count + 1)
    left_vectors, singular_values, _ = randomized_svd(log_states, 500, n_iter=3, random_state=0)
    vectors = left_vectors * np.sqrt(singular_values)
    vectors = normalize(vectors - vectors.mean(axis=0))

    def score_proteins(labels, is_annotated):
        kernel = np.exp(2 * gamma * (vectors @ vectors[is_annotated].T - 1))
        targets = labels[is_annotated].astype(np.float32)
        mean = targets.mean(axis=0)
        gram = kernel[is_annotated] + penalty * np.eye(is_annotated.sum(), dtype=np.float32)
        coefficients = linalg.solve(gram, targets - mean, assume_a="pos")
        return np.clip(kernel @ coefficients + mean, 0, 1)

    return score_proteins


SCORER_FACTORIES = {
    "node2vec": make_node2vec_scorer,
    "pygrank": make_pygrank_scorer,
    "sknetwork": make_sknetwork_scorer,
    "mashup": make_mashup_scorer,
}


def main(peer_name, settings_json, directory):
    """Score each fold of `input.npz`, and time the run up to the end of the first fold."""
    inputs = dict(np.load(f"{directory}/input.npz"))
    shape = (len(inputs["labels"]),) * 2
    upper_triangle = sparse.csr_matrix((inputs["weights"], (inputs["a"], inputs["b"])), shape)
    start = time.perf_counter()
    adjacency = upper_triangle + upper_triangle.T
    score_proteins = SCORER_FACTORIES[peer_name](adjacency, **json.loads(settings_json))
    fold_scores, end_times = [], []
    for is_test in inputs["test_masks"]:
        labels = inputs["labels"] & ~is_test[:, None]
        fold_scores.append(score_proteins(labels, labels.any(axis=1))[is_test])
        end_times.append(time.perf_counter())
    np.savez(f"{directory}/output.npz", *fold_scores, seconds=end_times[0] - start)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Reference implementations of the papers' formulas, with sets and loops: the tests' oracle.

`partners` is the result of `build_partner_map`, `labels` that of `build_label_map`, and `u`, `v`
and `w` are protein indices, as in the papers.
"""

from collections import Counter, defaultdict


def build_partner_map(proteome):
    """Return `{protein: {partner: reliability}}`."""
    network, partners = proteome.network, defaultdict(dict)
    for a, b, reliability in zip(network.a, network.b, network.reliability, strict=True):
        partners[a][b] = partners[b][a] = reliability
    return partners


def build_ancestor_map(ontology):
    """Return `{term: the term and its ancestors}`, without the roots."""
    parents = defaultdict(set)
    for child, parent in zip(ontology.links.child, ontology.links.parent, strict=True):
        parents[child].add(parent)

    def collect_ancestors(term):
        return {term}.union(*(collect_ancestors(parent) for parent in parents[term]))

    return {
        term: {ancestor for ancestor in collect_ancestors(term) if parents[ancestor]}
        for term in range(len(ontology))
    }


def build_label_map(proteome, aspect):
    """Return `{protein: its propagated training terms}`."""
    ancestors, labels = build_ancestor_map(proteome.ontology), defaultdict(set)
    aspects = proteome.ontology.terms.aspect.tolist()
    for row in proteome.annotations.rows.itertuples():
        has_training_code = row.evidence in proteome.annotations.training_codes
        if not row.negated and has_training_code and aspects[row.term] == aspect:
            labels[row.protein] |= ancestors[row.term]
    return dict(labels)


def compute_fs_weight(partners, u, v):
    neighbors_u, neighbors_v = partners[u] | {u: 1}, partners[v] | {v: 1}
    common = sum(neighbors_u[w] * neighbors_v[w] for w in neighbors_u.keys() & neighbors_v.keys())

    def compute_factor(first, second):
        exclusive = sum(weight for w, weight in first.items() if w not in second)
        unreliable = sum(weight * (1 - second[w]) for w, weight in first.items() if w in second)
        return 2 * common / (exclusive + unreliable + 2 * common + 1)

    return compute_factor(neighbors_u, neighbors_v) * compute_factor(neighbors_v, neighbors_u)


def score_fs_average(partners, labels, u):
    weights = Counter()
    for v in partners[u]:
        weights[v] += compute_fs_weight(partners, u, v)
        for w in partners[v].keys() - {u}:
            path_weight = compute_fs_weight(partners, u, v) * compute_fs_weight(partners, v, w)
            weights[w] += max(path_weight, compute_fs_weight(partners, u, w))
    total_weight = 1 + sum(weight for w, weight in weights.items() if w in labels)
    scores = Counter()
    for w, weight in weights.items():
        for term in labels.get(w, ()):
            scores[term] += weight / total_weight
    return scores


def score_frequency(partners, labels, u):
    other_labels = [terms for w, terms in labels.items() if w != u]
    term_counts = Counter(term for terms in other_labels for term in terms)
    return {term: count / len(other_labels) for term, count in term_counts.items()}


def score_neighbor_count(partners, labels, u):
    return _compute_reciprocal_ranks(_count_partner_terms(partners, labels, u))


def score_chi_square(partners, labels, u):
    frequencies = score_frequency(partners, labels, u)
    annotated_count = sum(v in labels for v in partners[u])
    statistics = {}
    for term, count in _count_partner_terms(partners, labels, u).items():
        expected_count = frequencies[term] * annotated_count
        statistics[term] = (count - expected_count) ** 2 / expected_count
    return _compute_reciprocal_ranks(statistics)


SCORING_FUNCTIONS = {
    "fs-average": score_fs_average,
    "frequency": score_frequency,
    "neighbor-count": score_neighbor_count,
    "chi-square": score_chi_square,
}


def postprocess_scores(proteome, ancestors, scores, u):
    """Drop the NOT terms of `u` and their descendants, and propagate the maximum to ancestors."""
    rows = proteome.annotations.rows
    negated_terms = set(rows.term[rows.negated & (rows.protein == u)])
    propagated_scores = defaultdict(float)
    for term, score in scores.items():
        if not ancestors[term] & negated_terms:
            for ancestor in ancestors[term]:
                propagated_scores[ancestor] = max(propagated_scores[ancestor], score)
    return dict(propagated_scores)


def _count_partner_terms(partners, labels, u):
    return Counter(term for v in partners[u] for term in labels.get(v, ()))


def _compute_reciprocal_ranks(statistics):
    """Return 1 / rank for each term, where tied terms share the best rank."""
    return {
        term: 1 / (1 + sum(other > value + 1e-9 for other in statistics.values()))
        for term, value in statistics.items()
    }

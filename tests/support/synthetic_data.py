"""Generators of synthetic input files. A single letter, such as "B", stands for a GO id."""

from pathlib import Path

import numpy as np

from graphkit.model.sequences import AMINO_ACIDS

CASES_DIRECTORY = Path(__file__).parents[1] / "cases"
HTML_INJECTION_ID = "<img src=x onerror=alert(1)></script>\"'$x$%22#\\u0022\\"
NAMESPACES = {"P": "biological_process", "F": "molecular_function", "C": "cellular_component"}
MODULE_SIZE = 15  # Proteins in each module of a random dataset.
SPECIES = {9606: "Homo sapiens", 4932: "Saccharomyces cerevisiae", 83333: "Escherichia coli"}


def make_go_id(term):
    """Return the GO id for a number or a single letter."""
    return f"GO:{term:07}" if isinstance(term, int) else f"GO:{9000000 + ord(term)}"


def make_obo_stanza(term, *lines, aspect="P", name=None):
    extra_lines = "".join(f"{line}\n" for line in lines)
    return (
        f"\n[Term]\nid: {make_go_id(term)}\nname: {name or f'term {term}'}\n"
        f"namespace: {NAMESPACES[aspect]}\n{extra_lines}"
    )


def make_is_a_line(parent):
    return f"is_a: {make_go_id(parent)} ! a comment"


def make_relationship_line(relation, parent):
    return f"relationship: {relation} {make_go_id(parent)}"


OBO_HEADER = "format-version: 1.2\ndata-version: toy-1\n"
# Process: R > A > B and R > C. Function: F > M.
ONTOLOGY = "".join(
    [
        OBO_HEADER,
        make_obo_stanza("R"),
        make_obo_stanza("A", make_is_a_line("R")),
        make_obo_stanza("B", make_is_a_line("A")),
        make_obo_stanza("C", make_is_a_line("R")),
        make_obo_stanza("F", aspect="F"),
        make_obo_stanza("M", make_is_a_line("F"), aspect="F"),
    ]
)
# The chain 0 > 1 > 2 > 3 > 4, and 3 > 5. Terms 4 and 5 are at level 4.
CHAIN_ONTOLOGY = (
    OBO_HEADER
    + make_obo_stanza(0)
    + "".join(make_obo_stanza(term, make_is_a_line(term - 1)) for term in range(1, 5))
    + make_obo_stanza(5, make_is_a_line(3))
)


def _make_taxon_stanza(taxon, name, parent=None):
    stanza = f"[Term]\nid: NCBITaxon:{taxon}\nname: {name}\n"
    return f"{stanza}is_a: NCBITaxon:{parent}\n" if parent else stanza


TAXON_TREE = "".join(
    [
        _make_taxon_stanza(1, "root"),
        _make_taxon_stanza(2759, "Eukaryota", parent=1),
        _make_taxon_stanza(2, "Bacteria", parent=1),
        _make_taxon_stanza(9606, SPECIES[9606], parent=2759),
        _make_taxon_stanza(4932, SPECIES[4932], parent=2759),
        _make_taxon_stanza(83333, SPECIES[83333], parent=2),
    ]
)


def make_gaf_row(
    protein_id, term, evidence="IDA", qualifier="", symbol=None, synonyms="", paper=1, taxon=4932
):
    """Return one line of GAF 2.1. `paper` is a PubMed id."""
    return (
        f"DB\t{protein_id}\t{symbol or protein_id}\t{qualifier}\t{make_go_id(term)}\t"
        f"PMID:{paper}\t{evidence}\t\tP\t\t{synonyms}\tprotein\ttaxon:{taxon}\t20200101\tDB\t\t\n"
    )


def make_gaf(annotations):
    """Return a GAF file from space-separated entries such as `P1:B`, `P1:B:IEA`, `P1:B:IDA:NOT`."""
    rows = (make_gaf_row(*entry.split(":")) for entry in annotations.split())
    return "!gaf-version: 2.1\n" + "".join(rows)


def make_gene_info(*genes, taxon=4932):
    """Return NCBI gene_info rows from tuples of id, symbol, synonyms and an optional gene type."""
    return "".join(
        f"{taxon}\t{gene_id}\t{symbol}\t-\t{synonyms}\t-\t1\t-\ta gene\t"
        f"{''.join(gene_type) or 'protein-coding'}\t-\t-\t-\t-\t20200101\n"
        for gene_id, symbol, synonyms, *gene_type in genes
    )


def _write_inputs(directory, **text_by_role):
    """Write one file for each role, and return the paths as arguments for `load`."""
    for role, text in text_by_role.items():
        (directory / role).write_text(text, encoding="utf-8")
    return {role: directory / role for role in text_by_role}


def write_worked_example(directory):
    """Write the five-protein network of the manual's worked example."""
    edges = ["A B .5 no", "A C .8 yes", "B C .5 no", "B D .5 no", "C D .8 yes", "D E .5 no"]
    return _write_inputs(
        directory,
        network="protein_a protein_b reliability core\n" + "\n".join(edges),
        annotations=make_gaf("B:x D:x D:y E:y"),
        ontology=OBO_HEADER
        + make_obo_stanza("R")
        + make_obo_stanza("x", make_is_a_line("R"))
        + make_obo_stanza("y", make_is_a_line("R")),
    )


def write_html_escape_dataset(directory):
    """Write a dataset with markup in an id, a source and a term name, and a hub."""
    hub_edges = "".join(f"HUB\tQ{index}\tMS\t1\n" for index in range(2000))
    hub_annotations = "".join(make_gaf_row(f"Q{index}", "C") for index in range(100))
    return _write_inputs(
        directory,
        network=f"a\tb\tsource\tpubmed\nP1\t{HTML_INJECTION_ID}\t<b>Y2H\t11\nP1\tP3\tMS\t12\n"
        + hub_edges,
        annotations=make_gaf_row(HTML_INJECTION_ID, "B")
        + make_gaf_row("P3", "C")
        + hub_annotations,
        ontology=ONTOLOGY.replace("term B", "<i>term B"),
    )


def _make_random_ontology(rng):
    """Return an OBO file of five levels per aspect, and each aspect's two deepest levels.

    The roots of the three aspects are the terms 1000, 2000 and 3000.
    """
    ontology, deep_terms_by_aspect = OBO_HEADER, []
    for root, aspect in zip((1000, 2000, 3000), "PFC", strict=True):
        level = [root]
        ontology += make_obo_stanza(root, aspect=aspect)
        for width in 2, 4, 7, 12, 20:
            parent_level = level
            level = list(range(parent_level[-1] + 1, parent_level[-1] + 1 + width))
            for term in level:
                is_a_parent, part_of_parent = map(int, rng.choice(parent_level, 2))
                lines = [make_is_a_line(is_a_parent)]
                if part_of_parent != is_a_parent and rng.random() < 0.4:
                    lines.append(make_relationship_line("part_of", part_of_parent))
                ontology += make_obo_stanza(term, *lines, aspect=aspect)
        deep_terms_by_aspect.append(level + parent_level)
    return ontology, deep_terms_by_aspect


def _make_random_annotations(rng, terms, protein_count, pubmed_range):
    """Return GAF rows in which three quarters of a protein's terms are those of its module."""
    modules = np.arange(protein_count) // MODULE_SIZE
    terms_by_module = rng.choice(terms, (modules.max() + 1, 2))
    rows = []
    for protein in np.flatnonzero(rng.random(protein_count) < 0.8):
        for module_term in terms_by_module[modules[protein], : rng.integers(1, 3)]:
            term = int(module_term if rng.random() < 0.75 else rng.choice(terms))
            evidence = rng.choice(["IDA", "IMP", "TAS", "IEA", "IPI"], p=[0.4, 0.3, 0.1, 0.1, 0.1])
            qualifier = "NOT" if rng.random() < 0.02 else ""
            pubmed_id = rng.integers(*pubmed_range)
            rows.append(make_gaf_row(f"G{protein}", term, evidence, qualifier, paper=pubmed_id))
    return "".join(rows)


def _draw_module_member(rng, protein):
    return protein // MODULE_SIZE * MODULE_SIZE + rng.integers(MODULE_SIZE)


def _make_random_network(rng, protein_count, pubmed_range):
    """Return an edge list whose source "careful" stays within modules more often than "hasty"."""
    large_scale_pubmed_id = 7
    lines = ["protein_a\tprotein_b\tsource\tpublication\n"]
    for protein in rng.integers(protein_count, size=4 * protein_count):
        source = rng.choice(["careful", "hasty"])
        if rng.random() < (0.9 if source == "careful" else 0.4):
            partner = min(_draw_module_member(rng, protein), protein_count - 1)
        else:
            partner = rng.integers(protein_count)
        is_small_scale = source == "careful" and rng.random() < 0.4
        pubmed_id = rng.integers(*pubmed_range) if is_small_scale else large_scale_pubmed_id
        lines.append(f"G{protein}\tG{partner}\t{source}\t{pubmed_id}\n")
    return "".join(lines)


def write_random_dataset(directory, seed, protein_count, pubmed_range=(1, 9000)):
    """Write proteins `G0`, `G1`, ... in modules whose members mostly share terms and partners."""
    rng = np.random.default_rng(seed)
    ontology, deep_terms_by_aspect = _make_random_ontology(rng)
    annotations = "".join(
        _make_random_annotations(rng, terms, protein_count, pubmed_range)
        for terms in deep_terms_by_aspect
    )
    network = _make_random_network(rng, protein_count, pubmed_range)
    return _write_inputs(directory, network=network, annotations=annotations, ontology=ontology)


def make_sequence_families(family_count, member_count, seed=0):
    """Return sequences, family by family, that differ from their ancestor at a third of sites."""
    rng = np.random.default_rng(seed)
    alphabet = np.array(list(AMINO_ACIDS))
    ancestors = rng.choice(alphabet, (family_count, 200)).repeat(member_count, axis=0)
    is_mutated = rng.random(ancestors.shape) < 0.33
    residues = np.where(is_mutated, rng.choice(alphabet, ancestors.shape), ancestors)
    return list(map("".join, residues))


def mutate_sequence(sequence, mutation_rate, seed):
    rng = np.random.default_rng(seed)
    substitutes = rng.choice(list(AMINO_ACIDS), len(sequence))
    is_mutated = rng.random(len(sequence)) < mutation_rate
    return "".join(np.where(is_mutated, substitutes, list(sequence)))


def write_full_dataset(directory, seed, protein_count):
    """Write a random dataset with dated publications, sequences and co-expression.

    Each module is also a sequence family, and its members are co-expressed.
    """
    rng = np.random.default_rng(seed)
    sequences = make_sequence_families(protein_count // MODULE_SIZE, MODULE_SIZE, seed)
    pairs = [
        (protein, _draw_module_member(rng, protein))
        for protein in rng.integers(protein_count, size=protein_count)
    ]
    arguments = write_random_dataset(directory, seed, protein_count, (15_000_000, 27_000_000))
    return arguments | _write_inputs(
        directory,
        sequences="".join(f">G{index}\n{sequence}\n" for index, sequence in enumerate(sequences)),
        associations="".join(f"G{a} G{b} {rng.random():.2f}\n" for a, b in pairs),
    )


def get_family_terms(family):
    """Return a family's process, function and component, all leaves of the random ontology."""
    return [
        make_go_id(1000 * aspect + 26 + (family * (2 * aspect + 5)) % 20) for aspect in (1, 2, 3)
    ]


def write_reference_dataset(directory, seed=5, families=60):
    """Write a reference of three species with two members of each family, `R{family}x{member}`.

    Its ontology and families are those of `write_full_dataset` with the same seed. A taxon
    constraint excludes the process of family 0 from bacteria.
    """
    fasta_records, annotation_rows = [], []
    for index, sequence in enumerate(make_sequence_families(families, 6, seed)):
        family, member = divmod(index, 6)
        protein_id = f"R{family}x{member}"
        taxon = list(SPECIES)[index % 3]
        fasta_records.append(
            f">{protein_id} OS={SPECIES[taxon]} OX={taxon} GN=r{index}\n{sequence}\n"
        )
        annotation_rows += [
            f"{protein_id}\t{term}\tIDA\tPMID:{index + 1}\n" for term in get_family_terms(family)
        ]
    excluded_term = get_family_terms(0)[0]
    constraint = f"[Term]\nid: {excluded_term}\nrelationship: never_in_taxon NCBITaxon:2\n"
    return {"ontology": write_random_dataset(directory, seed, 30)["ontology"]} | _write_inputs(
        directory,
        sequences="".join(fasta_records),
        annotations="protein\tterm\tevidence\treference\n" + "".join(annotation_rows),
        taxonomy=f"format-version: 1.2\n{TAXON_TREE}{constraint}",
    )


# The sequences that `write_reference_dataset` writes by default.
REFERENCE_SEQUENCES = make_sequence_families(60, 6, 5)


def make_homolog(family, mutation_rate=0.2):
    """Return a new sequence that is homologous to a family of the synthetic reference."""
    return mutate_sequence(REFERENCE_SEQUENCES[6 * family], mutation_rate, family)

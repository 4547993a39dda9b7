"""The domains of queries, in `annotate` and in a dataset that has a reference."""

import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from graphkit.prediction import fasta_batches
from graphkit.prediction.references import ReferenceSubset
from tests.support.results import get_protein_scores
from tests.support.synthetic_data import (
    get_family_terms,
    make_homolog,
    make_sequence_families,
    write_reference_dataset,
)

pytestmark = pytest.mark.neo4j

FAMILY_COUNT, FAMILY_SIZE = 60, 6  # Of `write_reference_dataset`.
FAMILY_TERM = get_family_terms(7)[0]
OPTIONS = {"aspect": "process", "all": True}
# These have no homolog, in the reference or among themselves.
*REFERENCE_SEQUENCES, QUERY_SEQUENCE = make_sequence_families(FAMILY_COUNT * FAMILY_SIZE + 1, 1, 9)


@pytest.fixture(scope="module")
def domain_reference(tmp_path_factory):
    """A reference in which only the domains, IPR00000i and PF0000i, relate family i's members."""
    arguments = write_reference_dataset(tmp_path_factory.mktemp("domains"))
    headers = arguments["sequences"].read_text().splitlines()[::2]
    records = map("{}\n{}\n".format, headers, REFERENCE_SEQUENCES, strict=True)
    arguments["sequences"].write_text("".join(records))
    rows = [
        (f"R{family}x{member}", f"IPR{family:06};PF{family:05}")
        for family in range(FAMILY_COUNT)
        for member in range(FAMILY_SIZE)
    ]
    domains = pd.DataFrame(rows, columns=["protein", "domain"])
    reference = gk.load("domain-reference", **arguments, domains=domains)
    yield reference
    gk.drop(reference)


@pytest.fixture
def query_files(write_file):
    """Two isoforms with one sequence, of which only N.2 has a row in InterProScan's table."""
    row = (
        f"N.2\t{'0a' * 16}\t200\tPANTHER\tPTHR10000\tA family\t5\t100\t1E-20\tT\t01-01-2025"
        "\tIPR000007\tAn entry\t-\t-\n"
    )
    return {
        "sequences": write_file("new.fa", f">N.1\n{QUERY_SEQUENCE}\n>N.2\n{QUERY_SEQUENCE}\n"),
        "domains": write_file("interproscan.tsv", row),
    }


def test_domains_transfer_terms_to_their_own_isoform_in_any_batch(
    domain_reference, query_files, monkeypatch
):
    table = gk.annotate(**query_files, reference=domain_reference, **OPTIONS)

    assert get_protein_scores(table, "N.2")[FAMILY_TERM] > 0.8
    assert get_protein_scores(table, "N.1").get(FAMILY_TERM, 0) < 0.2
    monkeypatch.setattr(fasta_batches, "SEQUENCES_PER_BATCH", 1)
    batched = gk.annotate(**query_files, reference=domain_reference, **OPTIONS)
    assert (
        get_protein_scores(batched, "N.2").to_dict() == get_protein_scores(table, "N.2").to_dict()
    )


def test_domain_gives_a_list_to_a_sequence_without_homologs(domain_reference, query_files):
    table = gk.annotate(**query_files, reference=domain_reference, aspect="process")

    assert set(table.protein) == {"N.2"}
    assert FAMILY_TERM in set(table.term)


def test_dataset_with_domains_scores_as_in_annotate(domain_reference, dataset_name, write_file):
    arguments = {
        "sequences": write_file("new.fa", f">N\n{QUERY_SEQUENCE}\n"),
        "domains": pd.DataFrame({"protein": ["N"], "domain": ["IPR000007"]}),
        "reference": domain_reference,
    }
    dataset = gk.load(dataset_name, **arguments)

    predicted = get_protein_scores(dataset.predict(**OPTIONS), "N")

    gk.drop(dataset)
    annotated = get_protein_scores(gk.annotate(**arguments, **OPTIONS), "N")
    assert predicted[FAMILY_TERM] > 0.8
    assert predicted.to_dict() == pytest.approx(annotated.to_dict())


@pytest.mark.parametrize(
    ("query_domains", "expected_databases"),
    [
        (["IPR000007", "PF00007", "SM00220"], ("IPR",)),
        (["IPR999999", "PF00007", "SM00220"], ("PF",)),
        (["SM00220"], ()),
    ],
)
def test_only_shared_databases_are_compared(
    domain_reference, query_domains, expected_databases, caplog
):
    subset = domain_reference.run_on_latest_revision(ReferenceSubset.from_revision)

    assert subset.select_domain_databases(query_domains) == expected_databases
    assert ("none of the sequences' domains (SM00220)" in caplog.text) == (not expected_databases)


def test_default_model_is_fitted_without_domains(domain_reference):
    subset = domain_reference.run_on_latest_revision(ReferenceSubset.from_revision)

    feature_names = subset.get_or_fit_model("process").stacking.feature_names

    assert not any(name.startswith("domains") for name in feature_names)


def test_unusable_domains_are_reported(reference_dataset, caplog):
    domains = pd.DataFrame({"protein": ["N", "X"], "domain": "IPR000007"})
    arguments = {"reference": reference_dataset, "domains": domains, **OPTIONS}

    with caplog.at_level("INFO", "graphkit"):
        gk.annotate({"N": make_homolog(1), "M": make_homolog(2)}, **arguments)

    assert "1 of 2 sequences have a domain" in caplog.text
    assert "Reference species has no domains" in caplog.text
    assert "No sequence matches 1 id of the domains: X" in caplog.text
    with pytest.raises(GraphkitError, match="among the sequences"):
        gk.annotate({"other": make_homolog(1)}, **arguments)

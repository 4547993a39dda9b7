"""The readers on excerpts of providers' real files."""

import pytest

from tests.support.parsing import assert_rejected, get_drop_counts, read_file
from tests.support.provider_samples import PROVIDER_SAMPLES


@pytest.fixture
def read_sample(samples_directory):
    def read_content(relative_path, role):
        content, _ = read_file(samples_directory / relative_path, role)
        return content

    return read_content


@pytest.mark.parametrize("sample", PROVIDER_SAMPLES, ids=lambda sample: sample.path)
def test_sample_has_the_expected_format_and_counts(samples_directory, sample):
    _, statistics = read_file(samples_directory / sample.path, sample.role, **sample.options)
    assert (statistics.format, statistics.rows) == (sample.format_name, sample.row_count)
    assert sample.drop_counts.items() <= get_drop_counts(statistics).items()


@pytest.mark.parametrize(
    ("path", "gene_count", "negated_count"),
    [
        ("gaf/goa_human_2.2.gaf", 45, 15),
        ("gaf/sgd_2011_2.0.gaf", 43, 31),
        ("gaf/pamgo_1.0_noheader.gaf", 41, 0),
    ],
)
def test_gaf_reads_genes_and_negations(read_sample, path, gene_count, negated_count):
    table = read_sample(path, "annotations")
    assert (len(table.genes), table.rows.negated.sum()) == (gene_count, negated_count)


def test_gpad_2_reads_negations(read_sample):
    assert read_sample("gpad/gorules_errors_2.0.gpad", "annotations").rows.negated.sum() == 3


def test_obo_reads_links_and_former_ids(read_sample):
    ontology = read_sample("obo/go_2012_subset.obo", "ontology")
    assert len(ontology) == 478
    assert (len(ontology.links), ontology.links.part_of.sum()) == (766, 60)
    assert len(ontology.former_ids) == 107


def test_sif_reads_names_with_spaces(read_sample):
    table = read_sample("sif/multiWordProteins.sif", "network")
    assert (len(table.rows), len(table.genes)) == (31, 28)


def test_sif_keeps_isolated_nodes(read_sample):
    assert len(read_sample("sif/degenerate.sif", "network").genes) == 9


def test_mitab_prefers_accessions_and_reads_the_core_flag_of_dip(read_sample):
    first_row = read_sample("mitab/dip_2.5.txt", "network").rows.iloc[0]
    expected_values = ["Q07812", "DIP-328N", "9194558", True]
    assert first_row[["a", "b", "publication", "core"]].tolist() == expected_values


def test_fasta_maps_an_isoform_to_its_accession(read_sample):
    table = read_sample("fasta/uniprot_isoform.fasta", "sequences")
    assert table.rows.object.tolist() == ["Q9V8R9"]


def test_sgd_features_marks_proteins_and_keeps_unusual_symbols(read_sample):
    genes = {gene.key: gene for gene in read_sample("sgd/SGD_features.tab", "ids").genes}
    assert sum(gene.is_protein for gene in genes.values()) == 90
    assert {"IMP2'", "DUR1,2", "OCT1"} <= {gene.symbol for gene in genes.values()}


@pytest.mark.parametrize(
    ("path", "role", "message"),
    [
        ("obo/html_redirect_saved_as_go-basic.obo", "ontology", "web page"),
        ("obo/gci_relations.obo", "ontology", "no Gene Ontology term"),
        ("obographs/obsoletion_example.json", "ontology", "no Gene Ontology term"),
        (
            "obo/go_2017_text_preamble.obo",
            "ontology",
            "line 88: GO:0007516 has the parent GO:0042386",
        ),
        ("mitab/intact_2.5.txt", "network", "several species: 7227 .*`taxon`"),
    ],
)
def test_unusable_sample_is_rejected(samples_directory, path, role, message):
    assert_rejected(samples_directory / path, role, message)

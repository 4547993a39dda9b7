"""BioGRID's tabular formats and its archive of organisms."""

import zipfile

import pandas as pd
import pytest

from tests.support.format_examples import make_biogrid_row
from tests.support.loading import load_in_memory
from tests.support.parsing import assert_rejected, read_file

# TAB3's columns.
SYMBOL_A, SYMBOL_B, SYSTEM, SYSTEM_TYPE, TAXON_A = 7, 8, 11, 12, 15
ORGANISM_BY_TAXON = {"9606": "Homo_sapiens", "559292": "Saccharomyces_cerevisiae_S288c"}


def test_throughput_determines_the_core_flag(write_file):
    throughputs = ["Low Throughput", "High Throughput", "High Throughput|Low Throughput", "-"]
    text = "".join(make_biogrid_row(1, 2, throughput) for throughput in throughputs)
    table, _ = read_file(write_file("input", text), "network")
    assert table.rows.core.tolist() == [True, False, True, pd.NA]


@pytest.mark.parametrize("keep_all_types", [False, True])
def test_archive_of_organisms_loads_the_annotated_species(
    make_load_arguments, samples_directory, tmp_path, keep_all_types
):
    text = (samples_directory / "biogrid/mixed.tab3.txt").read_text()
    header, *rows = [line.split("\t") for line in text.splitlines(keepends=True)]
    path = tmp_path / "BIOGRID-ORGANISM-LATEST.tab3.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for taxon, organism in ORGANISM_BY_TAXON.items():
            member_rows = [header, *(row for row in rows if row[TAXON_A] == taxon)]
            member_text = "".join("\t".join(row) for row in member_rows)
            archive.writestr(f"BIOGRID-ORGANISM-{organism}-4.4.1.tab3.txt", member_text)
    options = {"genetic": True, "rna": True} if keep_all_types else {}

    proteome = load_in_memory(**make_load_arguments(path, "YRO2:A"), **options)

    names = proteome.proteins.table.name
    pairs = {
        frozenset(names[[index_a, index_b]])
        for index_a, index_b in zip(proteome.network.a, proteome.network.b, strict=True)
    }
    expected_pairs = {
        frozenset([row[SYMBOL_A], row[SYMBOL_B]])
        for row in rows
        if row[TAXON_A] == "559292"
        and row[SYMBOL_A] != row[SYMBOL_B]
        and (keep_all_types or (row[SYSTEM_TYPE] == "physical" and "RNA" not in row[SYSTEM]))
    }
    assert pairs == expected_pairs


def test_file_without_one_of_its_columns_is_rejected(samples_directory, write_file):
    table = pd.read_csv(samples_directory / "biogrid/yeast.tab2.txt", sep="\t")
    path = write_file("input", table.drop(columns="Author").to_csv(sep="\t", index=False))
    message = "line 1: 'Organism.* is not where biogrid has it: it is column 15, not 16"
    assert_rejected(path, "network", message)

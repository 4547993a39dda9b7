"""Matching FASTA records to proteins by their headers, and the limits on a record's size."""

import pytest

from graphkit.errors import InputError
from graphkit.store.auxiliary_tables import extract_tables
from tests.support.loading import load_in_memory
from tests.support.parsing import read_file


def test_decoys_and_contaminants_do_not_supply_sequences(load_human, write_file):
    sequence_by_header = {
        "rev_sp|P04637|P53_HUMAN OS=Homo sapiens GN=TP53": "LLEM",
        "sp|P04637|P53_HUMAN OS=Homo sapiens GN=TP53": "MELL",
        "sp|O15151|MDM4_HUMAN OS=Homo sapiens GN=MDM4": "MTS",
        "sp|Q2HJ21|MDM4_BOVIN OS=Bos taurus GN=MDM4": "MTSFSTS",
    }
    text = "".join(f">{header}\n{sequence}\n" for header, sequence in sequence_by_header.items())

    proteome = load_human(sequences=write_file("fasta", text))

    assert extract_tables(proteome)["sequences"].sequence.tolist() == ["MTS", "MELL"]


@pytest.mark.parametrize("has_header_fields", [True, False])
def test_accessions_in_ncbi_compound_ids_join(get_case_arguments, write_file, has_header_fields):
    arguments = get_case_arguments(
        "ncbi-translated-cds",
        network="net.tsv",
        annotations="terms.tsv",
        sequences="translated_cds.faa",
    )
    if not has_header_fields:
        lines = arguments["sequences"].read_text().splitlines()
        arguments["sequences"] = write_file("ids.faa", "\n".join(line.split()[0] for line in lines))

    assert load_in_memory(**arguments).sequences.is_present.sum() == 6


@pytest.mark.parametrize(
    ("header", "protein_id"),
    [
        ("jgi|Toyus1|880010|fgenesh1_pm.1", "880010"),
        ("AF-Q0ZZ01-F1", "Q0ZZ01"),
        ("toy.1 gene=g1 uniprot=Q0ZZ01", "Q0ZZ01"),
        ("FBpp0000001 type=polypeptide; dbxref=REFSEQ:NP_000001,UniProt/TrEMBL:Q0ZZ01;", "Q0ZZ01"),
    ],
)
def test_compound_ids_and_header_fields_join_but_free_text_does_not(
    make_load_arguments, write_file, header, protein_id
):
    arguments = make_load_arguments("Q0ZZ01 P2\n880010 P2\n", "P2:A Q0ZZ01:B")
    text = f">{header}\nMKVLA\n>other similar to UniProtKB:Q0ZZ01 and 880010\nMKVLAAAA\n"

    proteome = load_in_memory(**arguments, sequences=write_file("fasta", text))

    assert proteome.sequences.to_strings()[proteome.proteins.get_index(protein_id)] == "MKVLA"


def test_records_after_a_very_long_header_are_read(write_file):
    first_record = f">P1 {'x' * 5_000_000}\nMKV\n"
    other_records = "".join(f">Q{index}\n{'MKV' * 200}\n" for index in range(9000))

    table, _ = read_file(write_file("fasta", first_record + other_records), "sequences")

    assert len(table.rows) == 9001


def test_record_with_millions_of_gaps_is_rejected(write_file):
    text = ">P1\nMKV\n" + ("-" * 999 + "\n") * 9000 + ">P2\nMKV\n"
    with pytest.raises(InputError, match="line 1: this sequence has over the limit"):
        read_file(write_file("fasta", text), "sequences")

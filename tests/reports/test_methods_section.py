"""The methods paragraph names the releases of a dataset's files, and cites their providers."""

from dataclasses import replace

from graphkit.reports.methods_section import format_methods_paragraph


def test_paragraph_cites_the_current_go_and_uniprot_papers(reference_dataset):
    metadata = reference_dataset.record
    files = [file | {"read_as": "swissprot"} for file in metadata.files]

    paragraph = format_methods_paragraph([replace(metadata, files=files)])

    assert "doi:10.1093/nar/gkaf1292" in paragraph
    assert "doi:10.1093/nar/gkag1225" in paragraph


def test_datasets_command_prints_the_options_and_the_paragraph(synthetic_dataset, run_cli):
    stderr = run_cli("datasets", "synthetic").stderr

    assert "Options:" in stderr
    assert "(release toy-1)" in stderr
    assert "Nature Genetics 25:25" in stderr

"""Reading the sample files that CAFA publishes."""

import pytest

from graphkit.formats.annotations import cafa
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.source import list_file_sources


def open_sample(samples_directory, filename):
    return ParseContext(list_file_sources(samples_directory / "cafa" / filename)[0])


@pytest.mark.parametrize(
    ("filename", "expected_row_count"),
    [("submission_cafa3.txt", 43), ("sample_submission_cafa6.tsv", 96)],
)
def test_submission_yields_every_prediction(samples_directory, filename, expected_row_count):
    chunks = cafa.read_predictions(open_sample(samples_directory, filename))
    assert sum(map(len, chunks)) == expected_row_count


def test_information_accretion_file_yields_every_weight(samples_directory):
    assert len(cafa.read_term_weights(open_sample(samples_directory, "IA_cafa6.tsv"))) == 200

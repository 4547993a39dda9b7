"""Normalization that applies to the rows of every annotation format."""

from tests.support.loading import load_with_metadata
from tests.support.parsing import get_drop_counts
from tests.support.synthetic_data import make_gaf_row
from tests.support.tables import get_annotation_strings, get_file_statistics


def test_row_without_an_object_id_is_dropped(make_load_arguments):
    gaf_text = make_gaf_row("P1", "A") + make_gaf_row("", "B", symbol="X") + make_gaf_row("P2", "C")

    metadata, proteome = load_with_metadata(**make_load_arguments(annotations=gaf_text))

    assert get_drop_counts(get_file_statistics(metadata, ".gaf")) == {"no gene product named": 1}
    assert get_annotation_strings(proteome) == {"P1:A:IDA", "P2:C:IDA"}

"""Reading Complex Portal's table."""

import pandas as pd
import pytest

from graphkit.errors import InputError
from graphkit.formats.core.options import ReadOptions
from graphkit.loading.parse import parse_files
from tests.support.format_examples import COMPLEX_PORTAL_HEADER

_COLUMNS = ["complex", "object", "stoichiometry", "alternative_set"]


def parse_complexes(file):
    return parse_files("complexes", file, ReadOptions())[0]


def write_complexes(write_file, *participant_lists):
    lines = [f"CPX-{index}\tname\t{text}\n" for index, text in enumerate(participant_lists, 1)]
    return write_file("complexes.tsv", COMPLEX_PORTAL_HEADER + "".join(lines))


def test_participants_are_expanded_to_proteins(write_file):
    file = write_complexes(
        write_file,
        "CPX-2(3)|Q00001-2(1)|CPX-99(1)|URS00005F2C2D_559292(1)",
        "Q00001-2(2)|Q00002-PRO_0000002073(0)|[Q00003,Q00004](1)|[Q00005](1)|CHEBI:18420(4)",
    )

    table = parse_complexes(file)

    assert table.rows[table.rows.complex == "CPX-1"][_COLUMNS[1:]].to_numpy().tolist() == [
        ["Q00001", 7, 0],
        ["Q00002", 0, 0],
        ["Q00003", 3, 1],
        ["Q00004", 3, 1],
        ["Q00005", 3, 0],
    ]
    assert {reason: rows.count for reason, rows in table.statistics.dropped.items()} == {
        "a nested complex that the file lacks": 1,
        "a participant that is no protein": 3,
    }


@pytest.mark.parametrize(
    ("participant_lists", "message"),
    [
        (["Q00001(1)", "Q00002(1)|Q000"], "line 3.*not a list of participants"),
        (["CPX-2(1)", "CPX-1(1)|Q00001(1)"], "line 2.*CPX-1 contains itself"),
        (["CHEBI:18420(4)"], "no complex has a protein"),
    ],
)
def test_invalid_participants_are_rejected(write_file, participant_lists, message):
    with pytest.raises(InputError, match=message):
        parse_complexes(write_complexes(write_file, *participant_lists))


def test_nested_complexes_match_the_providers_expansion(real_data_directory):
    path = real_data_directory / "yeast/complex-portal.tsv.gz"
    unexpanded = pd.read_table(path).drop(columns="Expanded participant list")

    expected, actual = (parse_complexes(file).rows for file in (path, unexpanded))

    assert expected.complex.nunique() == 620
    columns = _COLUMNS[:3]
    assert set(actual[columns].itertuples(False)) == set(expected[columns].itertuples(False))

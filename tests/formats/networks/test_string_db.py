"""STRING's channels and score thresholds."""

import pytest

from graphkit.errors import InputError
from tests.support.loading import get_edge_names, load_in_memory
from tests.support.parsing import read_file


def make_links(score_headers, links):
    """Return a links file from (protein, protein, scores) tuples, in both directions as STRING."""
    lines = [f"protein1 protein2 {score_headers}\n"]
    for protein_a, protein_b, scores in links:
        lines.append(f"4932.{protein_a} 4932.{protein_b} {scores}\n")
        lines.append(f"4932.{protein_b} 4932.{protein_a} {scores}\n")
    return "".join(lines)


def test_columns_are_found_by_header_in_any_order(write_file):
    text = "combined_score,textmining,fusion,protein2,protein1\n900,900,300,4932.B,4932.A\n"
    table, _ = read_file(write_file("links", text), "network")
    assert table.rows[["a", "b", "score"]].to_numpy().tolist() == [["A", "B", 0.3]]


@pytest.mark.parametrize("unrelated_count", [0, 500])
@pytest.mark.parametrize("min_score", [0.6, 600])
def test_min_score_is_inclusive_on_either_scale(make_load_arguments, unrelated_count, min_score):
    links = [("P1", "P2", 600), ("P2", "P3", 599)]
    links += [(f"Q{index}", f"Q{index + 1}", 150 + index) for index in range(unrelated_count)]
    arguments = make_load_arguments(make_links("combined_score", links))

    proteome = load_in_memory(**arguments, min_score=min_score)

    assert {edge for edge in get_edge_names(proteome) if edge.startswith("P")} == {"P1-P2"}


def test_leaking_channels_are_used_only_on_request(make_load_arguments):
    links = [("P1", "P2", "0 900 900"), ("P2", "P3", "900 0 900")]
    arguments = make_load_arguments(make_links("experimental textmining combined_score", links))

    assert get_edge_names(load_in_memory(**arguments)) == {"P2-P3"}
    proteome = load_in_memory(**arguments, channels="experiments,textmining")
    assert get_edge_names(proteome) == {"P1-P2", "P2-P3"}


def test_channel_that_the_file_lacks_is_rejected(make_load_arguments):
    arguments = make_load_arguments(make_links("combined_score", [("P1", "P2", 900)]))
    with pytest.raises(InputError, match="no experimental channel"):
        load_in_memory(**arguments, channels="experimental")


@pytest.mark.parametrize("min_score", [0.2, 0.4, 0.7])
def test_all_channels_combine_to_the_published_score(samples_directory, min_score):
    path = samples_directory / "string/9606.protein.links.detailed.v12.0.txt"

    def read_line_numbers(channels):
        table, _ = read_file(path, "network", channels=tuple(channels.split()), min_score=min_score)
        return set(table.rows.index)

    expected_lines = read_line_numbers("combined")
    lines = read_line_numbers(
        "neighborhood fusion cooccurence coexpression experimental database textmining"
    )
    assert expected_lines
    assert len(lines ^ expected_lines) <= 1  # STRING rounds to thousandths

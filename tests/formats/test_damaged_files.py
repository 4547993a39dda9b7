"""Fuzz tests: a damaged file is either rejected by name, or read without silent loss."""

import gzip
import random
from collections import Counter

import pytest

from graphkit.errors import GraphkitError
from graphkit.formats.core.cell_values import is_comment
from tests.support.format_examples import FORMAT_EXAMPLES
from tests.support.parsing import get_drop_counts, read_file
from tests.support.provider_samples import PROVIDER_SAMPLES

INSERTIONS = [
    *(b"", b"\t", b'"', b"|", b":", b" ", b"-", b"\xff", b",", b"#", b"(", b"{"),
    b"9" * 30,
    "²".encode(),
]
ONTOLOGY_FORMATS = {"obo", "obographs"}
# These have records of several lines, or skip every line that does not match a pattern.
UNTABULATED_FORMATS = {"fasta", "swissprot", "enzyme", "interpro2go", "interpro-tree"}
# These count the drops among the pairs or experiments that they expand each line to.
EXPANDING_FORMATS = {"sif", "mitab"}
FUZZED_SAMPLES = PROVIDER_SAMPLES[::2]


def read_sample_bytes(samples_directory, sample):
    content = (samples_directory / sample.path).read_bytes()
    return gzip.decompress(content) if sample.path.endswith(".gz") else content


def replace_random_span(content, rng, span_lengths, insertions):
    start = rng.randrange(len(content) + 1)
    return content[:start] + rng.choice(insertions) + content[start + rng.choice(span_lengths) :]


def read_or_reject(path, role, **options):
    """Return the result of `read_file`, or None after an error that names the file."""
    try:
        return read_file(path, role, **options)
    except GraphkitError as error:
        assert path.name in str(error)
        return None


def count_drops(statistics):
    return sum(get_drop_counts(statistics).values())


def count_rows_by_line(rows, excluded_line):
    """Return the multiset of each row's line number and values, as text."""
    rows = rows[rows.index != excluded_line]
    return Counter(map(repr, rows.itertuples(name=None)))


def assert_damage_is_local(clean_result, damaged_result, line_number, damaged_line):
    """Assert that two results of `read_file` differ only in the record of one line.

    If that record is lost, the statistics must count it as dropped.
    """
    clean_content, clean_statistics = clean_result
    content, statistics = damaged_result
    assert statistics.format == clean_statistics.format
    if statistics.format in ONTOLOGY_FORMATS:
        assert_few_differences(clean_content.terms.id, content.terms.id, max_lost_count=1)
        return
    if statistics.format in UNTABULATED_FORMATS:
        # A damaged header merges two records.
        assert_few_differences(
            clean_content.rows.itertuples(index=False),
            content.rows.itertuples(index=False),
            max_lost_count=2,
        )
        return

    other_rows = count_rows_by_line(content.rows, excluded_line=line_number)
    assert other_rows == count_rows_by_line(clean_content.rows, excluded_line=line_number)
    if content.rows.columns.empty:  # a file of identifiers has only genes
        clean_keys = [gene.key for gene in clean_content.genes]
        assert_few_differences(clean_keys, [gene.key for gene in content.genes], max_lost_count=1)

    text = damaged_line.decode(errors="replace").strip()
    if not text or is_comment(text):
        assert statistics.rows == clean_statistics.rows - 1
        return
    assert statistics.rows == clean_statistics.rows
    if line_number in clean_content.rows.index and line_number not in content.rows.index:
        assert count_drops(statistics) > count_drops(clean_statistics)


def assert_few_differences(clean_records, records, max_lost_count):
    """Assert that at most `max_lost_count` records are lost, and at most one is new."""
    clean_records, records = Counter(clean_records), Counter(records)
    assert (clean_records - records).total() <= max_lost_count
    assert (records - clean_records).total() <= 1


def fuzz_single_lines(path, content, role, trial_count, **options):
    """Damage one line at a time, and compare each result with that of the clean `content`.

    The line is in the file's second half, since a damaged first row may be taken for a title.
    """
    path.write_bytes(content)
    clean_result = read_file(path, role, **options)
    lines = content.split(b"\n")
    data_indices = [
        index for index, line in enumerate(lines) if line.strip() and line[:1] not in b"#!"
    ]
    rng = random.Random(content)
    for _ in range(trial_count):
        index = rng.choice(data_indices[len(data_indices) // 2 :])
        damaged_line = replace_random_span(lines[index], rng, [0, 1, 5, 60], INSERTIONS)
        path.write_bytes(b"\n".join([*lines[:index], damaged_line, *lines[index + 1 :]]))
        if damaged_result := read_or_reject(path, role, **options):
            assert_damage_is_local(clean_result, damaged_result, index + 1, damaged_line)


@pytest.mark.parametrize("format_name", FORMAT_EXAMPLES)
def test_damaged_line_of_an_example_affects_only_its_record(tmp_path, format_name):
    example = FORMAT_EXAMPLES[format_name]
    path = tmp_path / example.file_name
    fuzz_single_lines(path, example.text.encode(), example.role, trial_count=6)


@pytest.mark.parametrize("sample", FUZZED_SAMPLES, ids=lambda sample: sample.path)
def test_damaged_line_of_a_sample_affects_only_its_record(samples_directory, tmp_path, sample):
    content = read_sample_bytes(samples_directory, sample)
    path = tmp_path / sample.path.rpartition("/")[2]
    fuzz_single_lines(path, content, sample.role, trial_count=2, **sample.options)


@pytest.mark.parametrize("sample", FUZZED_SAMPLES, ids=lambda sample: sample.path)
def test_truncated_and_corrupted_sample_does_not_crash(samples_directory, write_file, sample):
    clean_content = read_sample_bytes(samples_directory, sample)
    rng = random.Random(sample.path)
    for _ in range(8):
        content = clean_content[: rng.choice([300, 3000, 8000])]
        for _ in range(rng.randint(1, 8)):
            content = replace_random_span(content, rng, [0, 1, 5, 60, 900], [*INSERTIONS, b"\n"])
        if result := read_or_reject(write_file("input", content), sample.role):
            _, statistics = result
            if statistics.format not in EXPANDING_FORMATS:
                assert count_drops(statistics) <= statistics.rows

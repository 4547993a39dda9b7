"""Each tool's export matches its profile, and yields the rows that the tool means."""

import tomllib
from pathlib import Path

import pytest

from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.source import make_text_source
from graphkit.formats.tabular.profile import load_profiles
from graphkit.formats.tabular.table import Table
from tests.support.tables import expect_suggestions, read_table

SAMPLES = tomllib.loads(Path(__file__).with_name("profile_samples.toml").read_text("utf-8"))
TOOLS = [profile.name for profile in load_profiles() if not profile.is_generic]


def get_sample_text(tool):
    return SAMPLES[tool]["text"].replace(" | ", "\t") + "\n"


@pytest.mark.parametrize("tool", TOOLS)
def test_sample_matches_its_profile_and_yields_the_expected_rows(tool):
    sample, text = SAMPLES[tool], get_sample_text(tool)
    cutoff = [sample["cutoff"]] if "cutoff" in sample else []

    table = Table(ParseContext(make_text_source("sample", text)))
    rows_by_role = {
        role: read_table(text, role, cutoff=cutoff, bait=sample.get("bait"))
        for role in sample["expected"]
    }

    assert tool in [profile.name for profile in table.profiles]
    assert rows_by_role == sample["expected"]


@pytest.mark.parametrize("tool", ["MaxQuant", "FragPipe", "DIA-NN", "Spectronaut"])
def test_identification_statistics_are_not_used_as_a_test(tool):
    text = get_sample_text(tool)
    with expect_suggestions("no test of a bait") as suggestions:
        read_table(text, "screen", bait="TOY1")

    assert len(suggestions) > 1
    for options in suggestions:
        assert "value" not in options["cutoff"][0].lower()
        assert read_table(text, "screen", bait="TOY1", **options)

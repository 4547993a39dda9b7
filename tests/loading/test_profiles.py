"""`load --profiles`: reading a matrix, and storing and showing its partners."""

import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import GraphkitError, InputError
from graphkit.loading.recipes import Recipe
from graphkit.loading.request import LoadRequest
from graphkit.reports.methods_section import format_methods_paragraph
from graphkit.store.browser import QueryTemplate
from graphkit.store.metadata import DEPMAP_URL
from tests.support.loading import (
    assert_proteomes_equal,
    get_file_statistics,
    load_in_memory,
    load_recipe_in_memory,
    load_with_metadata,
)
from tests.support.profiles import list_module_pairs, make_profile_matrix
from tests.support.recipes import serve_recipe

MATRIX = make_profile_matrix()
MODULE_PAIRS = {frozenset((f"P{a}", f"P{b}")) for a, b in list_module_pairs(len(MATRIX))}


@pytest.fixture
def arguments(make_load_arguments):
    """A chain of the proteins P0 to P38. P39 has an annotation, but no interaction."""
    network = "".join(f"P{index}\tP{index + 1}\n" for index in range(38))
    return make_load_arguments(network, "P0:B P1:B P2:B P36:C P37:C P39:C")


@pytest.fixture
def load_pairs(arguments, write_file):
    """A function that loads a matrix's text, and returns each pair of ids with its similarity."""

    def load_pairs(text, **options):
        proteome = load_in_memory(**arguments, profiles=write_file("effects.csv", text), **options)
        ids = proteome.proteins.table.id
        rows = proteome.profile_networks["profiles: effects"].observations
        return {frozenset((ids[row.a], ids[row.b])): row.score for row in rows.itertuples()}

    return load_pairs


@pytest.mark.parametrize(
    "text",
    [
        MATRIX.T.rename(columns=lambda name: f"{name} ({name[1:]}7)").to_csv(),
        MATRIX.T.assign(lineage="Lung").reset_index().to_csv(),
        MATRIX.to_csv(sep="\t", index_label=False),
        MATRIX.to_csv(sep=";", decimal=",", float_format="%.4f"),
        MATRIX.to_csv(header=False),
        MATRIX[::-1].to_csv(index_label="#gene"),
        "#1.2\n40\t50\n" + MATRIX.assign(Description="a gene", Length=900).to_csv(sep="\t"),
        pd.concat([MATRIX, MATRIX[:3]]).to_csv(),
        MATRIX.assign(gene=MATRIX.index).to_csv(index=False),
        MATRIX.T.to_csv(index=False),
        MATRIX.assign(Total=MATRIX.sum(axis=1)).T.to_csv(),
    ],
    ids=[
        *("depmap", "metadata", "r", "comma", "no-header", "reversed", "gct", "duplicates"),
        *("genes-last", "unnamed-samples", "total"),
    ],
)
def test_layout_does_not_change_the_partners(load_pairs, text):
    expected = load_pairs(MATRIX.to_csv())
    assert expected.keys() >= MODULE_PAIRS
    assert load_pairs(text) == pytest.approx(expected)


def test_counts_are_compared_as_logarithms(load_pairs):
    counts = np.exp(5 + 2 * MATRIX).round()
    assert load_pairs(counts.to_csv()).keys() >= MODULE_PAIRS


def test_missing_values_are_skipped_and_constant_profiles_dropped(load_pairs):
    matrix = MATRIX.mask(np.random.default_rng(0).random(MATRIX.shape) < 0.05)
    matrix.loc["P0"] = 1
    pairs = load_pairs(matrix.to_csv(na_rep="NA"))
    assert pairs.keys() & MODULE_PAIRS == {pair for pair in MODULE_PAIRS if "P0" not in pair}


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("matrix", [MATRIX, MATRIX + 22, np.exp(5 + 2 * MATRIX).round()])
def test_column_on_another_scale_is_ignored(load_pairs, matrix, is_transposed):
    positions = np.random.default_rng(0).integers(10**8, size=len(matrix))
    extended = matrix.assign(chromStart=positions)
    text = (extended.T if is_transposed else extended).to_csv()
    assert load_pairs(text) == pytest.approx(load_pairs(matrix.to_csv()))


def test_zero_log_intensities_are_missing_values(load_pairs, arguments, write_file):
    is_missing = np.random.default_rng(0).random(MATRIX.shape) < 0.1
    matrix = (MATRIX + 22).mask(is_missing)
    text = matrix.fillna(0).assign(probability=0.5).to_csv()
    assert load_pairs(text) == pytest.approx(load_pairs(matrix.to_csv()))

    metadata, _ = load_with_metadata(**arguments, profiles=write_file("zeros.csv", text))
    notes = "\n".join(get_file_statistics(metadata, "zeros.csv")["notes"])
    assert f"missing in {is_missing.sum()} cells" in notes
    assert "other 50 samples: probability" in notes


def test_genes_on_both_axes_need_the_columns_option(load_pairs):
    text = MATRIX.iloc[:, :40].set_axis(MATRIX.index, axis=1).to_csv()
    with pytest.raises(InputError, match=r"ambiguous.*protein=1"):
        load_pairs(text)
    assert load_pairs(text, columns="protein=1").keys() >= MODULE_PAIRS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MATRIX.add_prefix("X", axis=0).to_csv(), "neither its rows nor its columns"),
        (MATRIX.iloc[:, :3].to_csv(), "at least 6 samples, and it has 3"),
        (MATRIX.to_csv()[:-30], r"line 41.*columns where the header has 51"),
        (MATRIX.to_csv().replace("P30,", "P30,x"), r"line 32.*is not a number"),
        (MATRIX.rename({"P7": "2-Sep"}).to_csv(), r"line 9.*is a date"),
        (make_profile_matrix(noise=100).to_csv(), "than chance"),
        ((MATRIX * 0).to_csv(), "fewer than 2 proteins"),
        ("a,b\nP1,P2\n", "no column of numbers"),
    ],
    ids=["unknown", "narrow", "truncated", "text", "date", "noise", "constant", "pairs"],
)
def test_unusable_matrix_is_rejected(load_pairs, text, message):
    with pytest.raises(InputError, match=message):
        load_pairs(text)


def test_human_recipe_names_and_cites_depmap(arguments, provider_server, monkeypatch):
    serve_recipe(provider_server, monkeypatch, "human", profiles=MATRIX.T.to_csv().encode())
    (entry,) = Recipe.from_file("human", None).files["profiles"]
    assert entry.is_optional

    metadata, proteome = load_with_metadata(**arguments, profiles=entry.location)

    assert list(proteome.profile_networks) == ["profiles: DepMap 24Q4"]
    assert "doi:10.25452/figshare.plus.27993248" in format_methods_paragraph([metadata])


@pytest.mark.parametrize(
    ("path", "is_replaced"), [("CRISPRGeneEffect.csv", True), ("a.csv", False)]
)
def test_own_depmap_file_replaces_the_download(path, is_replaced):
    files = LoadRequest.from_arguments("human", {"profiles": path}, {}).files["profiles"]
    locations = [getattr(file, "location", file) for file in files]
    assert locations == ([path] if is_replaced else [DEPMAP_URL, path])


@pytest.mark.neo4j
def test_partners_are_stored_shown_exported_and_updated(
    arguments, write_file, dataset_name, tmp_path
):
    base = gk.load(
        f"{dataset_name}-base", **arguments, profiles=write_file("a.csv", MATRIX.to_csv())
    )
    other_text = make_profile_matrix(seed=1).to_csv()
    dataset = gk.load(dataset_name, from_=base, profiles=write_file("b.csv", other_text))
    proteome = dataset.interactome()
    assert list(proteome.profile_networks) == ["profiles: a", "profiles: b"]

    query = QueryTemplate.from_name("profiles").render(dataset=dataset_name, protein="P0")
    rows = dataset.query(query).head(6)
    assert set(zip(rows.name, rows.interacts, strict=True)) == {
        ("P1", True), ("P2", False), ("P3", False)
    }  # fmt: skip
    axes = dataset.draw("P39")  # which has no interaction
    assert {text.get_text() for text in axes.texts} >= {"P36", "P37", "P38"}
    assert "similar profile" in axes.get_legend().get_texts()[-1].get_text()

    dataset.export(tmp_path / "export")
    assert_proteomes_equal(load_recipe_in_memory(tmp_path / "export"), proteome)

    with pytest.raises(GraphkitError, match=r"Which of a\.csv, b\.csv"):
        gk.update(dataset, profiles=write_file("c.csv", other_text))
    same_values = write_file("a.csv", other_text.replace("ACH", "line"))
    updated = gk.update(dataset, profiles=same_values).interactome()
    expected_scores = proteome.profile_networks["profiles: b"].observations.score.tolist()
    assert {
        name: network.observations.score.tolist()
        for name, network in updated.profile_networks.items()
    } == dict.fromkeys(["profiles: a", "profiles: b"], expected_scores)

"""Each option of `load` has the same effect on files and on a stored copy, or raises an error."""

import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from tests.support.loading import assert_proteomes_equal, get_edge_names, load_in_memory
from tests.support.synthetic_data import make_gene_info

SCORED_NETWORK = "a,b,pubmed,score\nP1,P2,100,0.9\nP2,P3,200,0.2\nP3,LATE,300,0.3\n"
GENETIC_NETWORK = "a,b,method\nP1,P2,Two-hybrid\nP2,P3,Synthetic Lethality\n"
STRING_NETWORK = (
    "protein1 protein2 fusion experimental combined_score\n"
    "4932.P1 4932.P2 500 500 740\n4932.P2 4932.P3 600 0 600\n4932.P1 4932.P3 0 800 800\n"
)
SCORED_SCREEN = "P1 P3 40\nP1 P4 2\n"


@pytest.mark.parametrize(
    ("network", "filters", "expected_edges"),
    [
        (SCORED_NETWORK, {"max_pubmed": 200}, {"P1-P2", "P2-P3"}),
        (SCORED_NETWORK, {"min_score": 0.5}, {"P1-P2"}),
        (STRING_NETWORK, {"min_score": 700}, {"P1-P2", "P1-P3"}),
        (STRING_NETWORK, {"channels": "fusion"}, {"P1-P2", "P2-P3"}),
    ],
)
def test_filtering_a_copy_equals_filtering_the_files(
    dataset_name, make_load_arguments, network, filters, expected_edges
):
    load_arguments = make_load_arguments(network)
    base = gk.load(dataset_name, **load_arguments)

    proteome = gk.load(dataset_name + "2", from_=base, **filters).interactome()

    assert get_edge_names(proteome) == expected_edges
    assert_proteomes_equal(proteome, load_in_memory(**load_arguments, **filters))


def test_relaxing_a_filter_on_a_copy_requires_the_file(
    dataset_name, make_load_arguments, write_file
):
    load_arguments = make_load_arguments(SCORED_NETWORK)
    gk.load(dataset_name, **load_arguments, min_score=0.5)
    with pytest.raises(GraphkitError, match=r"already filtered.*network=.network\.tsv"):
        gk.load(dataset_name + "2", from_=dataset_name, min_score=0.1)

    relaxed = gk.load(
        dataset_name + "2", from_=dataset_name, network=load_arguments["network"], min_score=0.1
    )
    assert get_edge_names(relaxed.interactome()) == {"P1-P2", "P2-P3", "LATE-P3"}

    screen = write_file("screen.tsv", SCORED_SCREEN)
    extended = gk.load(dataset_name + "3", from_=relaxed, network=screen, min_score="screen.tsv:5")
    assert get_edge_names(extended.interactome()) == {"P1-P2", "P2-P3", "LATE-P3", "P1-P3"}


def test_file_of_a_copy_is_reparsed_with_new_options(dataset_name, make_load_arguments, write_file):
    load_arguments = make_load_arguments(GENETIC_NETWORK)
    network = load_arguments.pop("network")
    screen = write_file("screen.csv", "x,y,z\nP1,JUNK,P3\n")
    gk.load(dataset_name, **load_arguments, network=[network, screen], columns="screen.csv:a=x,b=y")
    copy_name = dataset_name + "2"

    with pytest.raises(GraphkitError, match="genetic=True has no effect"):
        gk.load(copy_name, from_=dataset_name, genetic=True)
    copy = gk.load(copy_name, from_=dataset_name, network=network, genetic=True)
    assert get_edge_names(copy.interactome()) == {"P1-P2", "P2-P3", "JUNK-P1"}

    copy = gk.load(copy_name, from_=copy, network=screen, columns="b=z", replace=True)
    assert get_edge_names(copy.interactome()) == {"P1-P2", "P2-P3", "P1-P3"}
    assert "JUNK" not in set(copy.proteins.id)

    revision = copy.record.revision
    assert gk.load(copy_name, from_=copy, network=screen, columns="b=z").record.revision == revision


def test_min_score_can_differ_per_file(dataset_name, make_load_arguments, write_file, run_cli):
    screen = write_file("screen.tsv", SCORED_SCREEN)
    arguments = []
    for role, path in make_load_arguments(SCORED_NETWORK).items():
        arguments += [f"--{role}", path]
    arguments += ["--network", screen]
    arguments += ["--min-score", "network.tsv:0.5", "--min-score", f"{screen}:5"]

    run_cli("load", dataset_name, *arguments)

    assert get_edge_names(gk.open(dataset_name).interactome()) == {"P1-P2", "P1-P3"}
    filtered_copy = gk.load(dataset_name + "2", from_=dataset_name, min_score=1)
    assert get_edge_names(filtered_copy.interactome()) == {"P1-P3"}


def test_added_network_maps_to_genes_that_the_first_load_did_not_use(
    dataset_name, make_load_arguments, write_file, tmp_path
):
    gene_info = make_gene_info(*[(gene_id, f"P{gene_id}", "-") for gene_id in range(1, 10)])
    load_arguments = make_load_arguments() | {"ids": write_file("genes", gene_info)}
    screen = write_file("screen.tsv", "P1 P8\nP2 P9\n")
    expected = load_in_memory(**load_arguments | {"network": [load_arguments["network"], screen]})
    gk.export(gk.load(dataset_name, **load_arguments), output=tmp_path / "saved")

    for base in {"from_": dataset_name}, {"recipe": tmp_path / "saved"}:
        proteome = gk.load(dataset_name + "2", **base, network=screen, replace=True).interactome()

        assert proteome.proteins.table.equals(expected.proteins.table)
        assert not proteome.proteins.is_unverified.any()


def test_copy_rejects_a_remapped_id_table_and_a_different_file_of_the_same_name(
    dataset_name, make_load_arguments, write_file
):
    ids = write_file("ids.tsv", "HGNC,NCBI,Symbol\n1001,1002,P1\n1002,1001,P2\n")
    gk.load(dataset_name, **make_load_arguments("1001 1002\n"), ids=ids, columns="entrez=HGNC")

    with pytest.raises(GraphkitError, match="cannot be parsed or filtered differently"):
        gk.load(dataset_name + "2", from_=dataset_name, ids=ids, columns="entrez=NCBI")
    changed_network = make_load_arguments("1001 P3\n")["network"]
    with pytest.raises(GraphkitError, match=r"another file called network\.tsv"):
        gk.load(dataset_name + "2", from_=dataset_name, network=changed_network)


def test_changed_format_prefix_creates_a_new_revision(dataset_name, make_load_arguments):
    load_arguments = make_load_arguments("P1 near P2\nP2 near P3\n")
    first_revision = gk.load(dataset_name, **load_arguments, columns=None).record.revision
    load_arguments["network"] = f"sif:{load_arguments['network']}"

    metadata = gk.load(dataset_name, **load_arguments, replace=True).record

    assert metadata.revision != first_revision
    assert metadata.summary["files"][-1]["format"] == "sif"


@pytest.mark.parametrize(
    ("network", "options", "message"),
    [
        ("P1 P2\n", {"channels": "fusion"}, "`channels` has no effect"),
        ("P1 P2\n", {"rna": True}, "rna=True has no effect"),
        ("a,b,method\nP1,P2,Y2H\n", {"genetic": True}, "genetic=True has no effect"),
        ("P1 P2\n", {"evidence": "IBA"}, "matches no annotation"),
        ("P1 P2\n", {"columns": "score=SAINT"}, "no table"),
        ("P1 P2\n", {"columns": "other.tsv:a=1"}, "meant for other.tsv"),
        ("P1 P2\n", {"columns": "evalue=2"}, "no table"),
        (SCORED_NETWORK, {"min_score": "other.tsv:0.5"}, "meant for other.tsv"),
        (SCORED_NETWORK, {"min_score": "high"}, "must be a number"),
    ],
)
def test_load_rejects_an_inapplicable_option(make_load_arguments, network, options, message):
    with pytest.raises(GraphkitError, match=message):
        load_in_memory(**make_load_arguments(network), **options)

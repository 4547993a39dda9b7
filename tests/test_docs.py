"""The manual's examples run, and its references are complete."""

import gzip
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import typer.main

import graphkit as gk
from graphkit.cli import app
from graphkit.methods import METHODS
from graphkit.model import Queries
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import make_go_id, write_worked_example

DOCS_DIRECTORY = Path(__file__).parents[1] / "docs"


def read_page(page_name):
    return (DOCS_DIRECTORY / page_name).read_text(encoding="utf-8")


def read_code_blocks(page_name, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", read_page(page_name))


def iterate_commands(group):
    for command in group.commands.values():
        yield from iterate_commands(command) if hasattr(command, "commands") else [command]


def run_script(script, run_cli):
    """Run each graphkit command of a shell script, and return its standard output, by line."""
    lines = script.replace("\\\n", "").splitlines()
    return {line: run_cli(*shlex.split(line)[1:]).stdout for line in lines}


def run_tutorial(page_name, data_directory, run_cli):
    script = "".join(read_code_blocks(page_name, "sh"))
    return run_script(script.replace("$DATA", shlex.quote(data_directory.as_posix())), run_cli)


def write_human_subset(data_directory, output_directory):
    """Write the screen tutorial's files with only the preys, and the edges among the hits.

    The whole network would take minutes.
    """
    network_file, gaf_file = "human/biogrid-3.5.174-entrez.txt.gz", "human/goa-2019-01.gaf.gz"
    genes_file, screen_file = "human/Homo_sapiens.gene_info.gz", "human/hippo-saint.txt.gz"
    for file in genes_file, screen_file, "go/go-2019-01-27.obo.gz":
        (output_directory / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(data_directory / file, output_directory / file)
    symbols = pd.read_table(data_directory / genes_file, index_col="GeneID").Symbol
    screen = pd.read_table(data_directory / screen_file, usecols=["PreyGene", "BFDR"])
    edges = pd.read_table(data_directory / network_file, header=None)
    symbol_pairs = edges.apply(lambda gene_ids: gene_ids.map(symbols))
    is_between_hits = symbol_pairs.isin(set(screen.PreyGene[screen.BFDR <= 0.05])).all(axis=1)
    edges[is_between_hits].to_csv(
        output_directory / network_file, sep="\t", header=False, index=False
    )
    preys = set(screen.PreyGene)
    with gzip.open(data_directory / gaf_file, "rt", encoding="utf-8") as lines:
        text = "".join(line for line in lines if line[0] == "!" or line.split("\t")[2] in preys)
    (output_directory / gaf_file).write_bytes(gzip.compress(text.encode(), 1))


def check_screens_tutorial(data_directory, run_cli):
    """Run the tutorial, check what holds for the full network and its subset, return the sheets."""
    *_, explanation, _ = run_tutorial("screens.md", data_directory, run_cli).values()
    assert "STRIPAK" in explanation
    assert "30 of " in Path("kinases/dot-plot.svg").read_text()
    sheets = pd.read_excel("hippo/screen.xlsx", None, engine="openpyxl")
    assert sheets["Baits"].protein.notna().sum() == 24
    assert "hippo signaling" in set(sheets["Enrichment"].term_name)
    gk.drop("human-hippo-saint")
    gk.drop("human")
    return sheets


@pytest.mark.slow
def test_tutorial_prints_what_it_describes(real_data_directory, run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output_by_line = run_tutorial("tutorial.md", real_data_directory, run_cli)

    lines = output_by_line["graphkit predict iref TMA16"].splitlines()[1:]
    score_by_term = {cells[3]: float(cells[5]) for cells in (line.split("\t") for line in lines)}
    likely_terms = {term for term, score in score_by_term.items() if score > 0.35}
    assert next(iter(score_by_term)) == "ribosomal large subunit biogenesis"
    assert {"ribosomal large subunit biogenesis", "nucleolus"} <= likely_terms
    assert score_by_term["ribosomal large subunit biogenesis"] < 0.45
    assert "preribosome, large subunit precursor" in score_by_term
    components = gk.open("iref").predict("TMA16", aspect="component", all=True)
    assert components.score[components.term_name == "preribosome"].item() > 0.35

    expected_words_by_keyword = {
        "explain": ["RLP24", "NSA2", "ALB1", "NOP16"],
        "fs-average": ["biogenesis"],
        "candidates": ["TMA16"],
    }
    for keyword, expected_words in expected_words_by_keyword.items():
        output = next(text for line, text in output_by_line.items() if keyword in line)
        assert all(word in output for word in expected_words)
    filenames = {path.name for path in tmp_path.iterdir()}
    assert filenames == {"shortlist.html", "TMA16.html", "TMA16.pdf"}


def test_tutorial_runs_on_the_demo(run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gk.demo()
    _, *blocks = read_code_blocks("tutorial.md", "sh")
    script = "".join(blocks).replace("iref", "demo").replace("TMA16", "UNK1")
    script = script.replace("ribosomal large subunit biogenesis", "DNA repair")

    outputs = list(run_script(script, run_cli).values())

    assert "DNA repair" in outputs[1]
    assert {path.name for path in tmp_path.iterdir()} == {"shortlist.html", "UNK1.html", "UNK1.pdf"}


@pytest.mark.slow
def test_screens_tutorial_runs_on_a_subnetwork(real_data_directory, run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_human_subset(real_data_directory, tmp_path / "data")
    check_screens_tutorial(tmp_path / "data", run_cli)


@pytest.mark.slow
def test_screens_tutorial_ranks_stripak_first(real_data_directory, run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    preys = check_screens_tutorial(real_data_directory, run_cli)["Preys"]
    assert {"MOB4", "SIKE1"} <= set(preys.name.head(5))
    components = preys.set_index("name").predicted_component
    assert components[["SIKE1", "FGFR1OP2", "MOB4"]].str.contains("STRIPAK").all()


@pytest.mark.neo4j
def test_python_example_runs():
    (example,) = read_code_blocks("python.md", "python")
    namespace = {}
    exec(example, namespace)
    assert "repair" in namespace["table"].term_name[0]


@pytest.fixture
def example_method(tmp_path, monkeypatch):
    """The method of adding-a-method.md, imported and registered."""
    (source,) = read_code_blocks("adding-a-method.md", "python")
    (tmp_path / "partner_vote.py").write_text(source, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(METHODS._class_paths, "partner-vote", "partner_vote:PartnerVote")
    return METHODS["partner-vote"]


def test_example_method_matches_the_worked_example(example_method, tmp_path):
    proteome = load_in_memory(**write_worked_example(tmp_path))
    model = example_method.fit(proteome, "process")
    scores = model.predict(Queries.known([proteome.proteins.get_index("A")])).scores[:, 0]
    expected = {make_go_id("x"): 1 / 3, make_go_id("y"): 0}
    assert dict(zip(model.term_ids, scores, strict=True)) == pytest.approx(expected)


def test_example_method_needs_only_its_registry_entry(example_method, synthetic_dataset):
    method = example_method.name
    assert len(synthetic_dataset.predict("G17", method=method)) > 0
    assert len(synthetic_dataset.predict(partners={"NEW": ["G16", "G17"]}, method=method)) > 0
    explanation = synthetic_dataset.explain("G17", method=method)
    totals = explanation.groupby("term").agg(weight=("weight", "sum"), score=("score", "first"))
    assert totals.weight.tolist() == pytest.approx(totals.score.tolist())
    summary = gk.evaluate(synthetic_dataset, method=method, aspect="process", folds=2).summary
    fmax = summary.set_index("method").fmax
    assert fmax[method] > fmax["frequency"]


@pytest.mark.neo4j
def test_column_reference_defines_every_output_column():
    demo = gk.demo()
    sequence = demo.interactome().sequences.to_strings()[0]
    tables_by_section = {
        "predict": [demo.predict("UNK1"), demo.predict(uncharacterized=True)],
        "annotate": [gk.annotate({"query": sequence}, reference="demo-relative")],
        "annotate --per-protein": [
            gk.annotate({"query": sequence}, reference="demo-relative", per_protein=True)
        ],
        "explain": [demo.explain("UNK1"), demo.explain("UNK5")],
        "neighbors": [demo.neighbors("UNK1")],
        "zorch": [demo.zorch("UNK1", paths=True)],
        "paths": [demo.paths("UNK1", "REP1")],
        "candidates": [demo.candidates("DNA repair")],
        "classify": [demo.classify("UNK1")],
        "posterior": [demo.posterior("UNK1")],
        "complexes": [demo.complexes()],
        "enrich": [demo.enrich(["REP1", "REP2", "REP3", "REP4"])],
        "diff": [gk.diff(demo, demo, data_only=True)],
        "datasets": [gk.datasets(), gk.datasets("demo", sources=True)],
    }
    sections = dict(re.findall(r"(?s)\n## (.*?)\n(.*?)(?=\n## |$)", read_page("columns.md")))
    undefined_columns = [
        (section, column)
        for section, tables in tables_by_section.items()
        for table in tables
        for column in table.columns
        if f"`{column}`" not in sections["Shared columns"] + sections[section]
    ]
    assert undefined_columns == []


@pytest.mark.parametrize(
    "command", list(iterate_commands(typer.main.get_command(app))), ids=lambda command: command.name
)
def test_command_has_an_example_and_a_reference_entry(command):
    assert re.search(rf"Examples?:\s+graphkit (db )?{command.name}", command.epilog)
    pattern = rf"(?s)#+ `graphkit (db )?{command.name}`.*?(?=\n#|$)"
    section = re.search(pattern, read_page("commands.md"))[0]
    options = [name for option in command.params for name in option.opts if name.startswith("-")]
    assert [name for name in options if name not in section] == []

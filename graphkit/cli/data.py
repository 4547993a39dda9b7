"""Commands that load, update, compare, list, export and delete datasets.

A dataset is a set of proteins with their interactions, sequences and Gene Ontology terms, stored in
Neo4j under a name. Each command calls the `graphkit` function of the same name. Their parameters
have the same names too, so `**locals()` forwards them. A command's docstring is its help text.
"""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import graphkit as gk
from graphkit.cli.options import (
    AspectsOption,
    DatasetArgument,
    OutputFileOption,
    format_examples,
    make_output_option,
)
from graphkit.cli.tables import print_table
from graphkit.utils.progress import log

app = typer.Typer()

_DIFF_TERMINAL_COLUMNS = ["kind", "change", "name", "item_name", "old", "new"]


def _make_file_option(help: str) -> Any:
    """Return an option that `--help` lists in the panel of files."""
    return Option(metavar="FILE", help=help, rich_help_panel="Files (paths or URLs)")


def _make_filter_option(help: str, *names: str, metavar: str | None = None) -> Any:
    """Return an option in the panel of filters. Naming a boolean flag omits its `--no-` form."""
    return Option(*names, metavar=metavar, help=help, rich_help_panel="Filters")


@app.command(epilog=format_examples("graphkit demo"))
def demo() -> None:
    """Load a small synthetic dataset, and predict terms for its uncharacterized proteins."""
    print_table(gk.demo().predict(aspect="process", top=2, uncharacterized=True))
    log.info(
        "\nTry next:\n"
        "  graphkit predict demo UNK1       all three aspects for one protein\n"
        "  graphkit explain demo UNK1       the partners and experiments behind that\n"
        "  graphkit explain demo UNK5       a protein known only by a homolog in another species\n"
        "  graphkit serve demo              search and browse it in a web browser\n"
        "  graphkit load yeast              real data, downloaded from its providers\n"
        "  graphkit db stop                 stop Neo4j; the next command starts it again"
    )


@app.command(
    epilog=format_examples(
        "graphkit load human",
        "graphkit load mine --network ppi.tsv --annotations sgd.gaf.gz --ontology go-basic.obo",
        "graphkit load more --from mine --network screen.xlsx --columns a=Bait,b=Prey,score=SAINT",
        "graphkit load new --sequences genome.faa --reference swissprot --interologs yeast",
    )
)
def load(
    name: Annotated[
        str,
        Argument(
            metavar="NAME",
            help="Name of the dataset. These names download their files: yeast, fly, worm, "
            "arabidopsis, rat, mouse, human, swissprot.",
        ),
    ],
    network: Annotated[
        list[str] | None,
        _make_file_option("BioGRID, MITAB, STRING, SIF or an edge list; repeatable."),
    ] = None,
    annotations: Annotated[
        list[str] | None,
        _make_file_option("GAF, GPAD, gene2go or a protein-term table; repeatable."),
    ] = None,
    ontology: Annotated[
        str | None, _make_file_option("The Gene Ontology, as OBO or obographs JSON.")
    ] = None,
    ids: Annotated[
        list[str] | None,
        _make_file_option(
            "gene_info, SGD_features, STRING aliases, idmapping, GPI or any id table; repeatable."
        ),
    ] = None,
    interologs: Annotated[
        list[str] | None,
        Option(
            metavar="DATASET",
            help="Transfer a stored dataset's interactions to their orthologs; repeatable.",
        ),
    ] = None,
    associations: Annotated[
        list[str] | None,
        _make_file_option("A non-physical network, such as co-expression; repeatable."),
    ] = None,
    profiles: Annotated[
        list[str] | None,
        _make_file_option("A matrix of genes by samples, such as DepMap's; repeatable."),
    ] = None,
    sequences: Annotated[
        list[str] | None, _make_file_option("Protein sequences, as FASTA.")
    ] = None,
    homology: Annotated[
        list[str] | None, _make_file_option("An all-against-all BLAST or DIAMOND table.")
    ] = None,
    embeddings: Annotated[
        str | None, _make_file_option("A table with a protein name and its vector in each row.")
    ] = None,
    domains: Annotated[
        list[str] | None,
        _make_file_option("A table of protein domains, such as InterProScan's; repeatable."),
    ] = None,
    complexes: Annotated[
        list[str] | None,
        _make_file_option("Complex Portal's table, or a table of subunits; repeatable."),
    ] = None,
    enzymes: Annotated[
        list[str] | None,
        _make_file_option("The proteins' EC numbers, such as ENZYME's enzyme.dat; repeatable."),
    ] = None,
    reference: Annotated[
        list[str] | None,
        _make_file_option(
            "A stored dataset of other species; or a GAF, for gfl's counts; repeatable."
        ),
    ] = None,
    taxonomy: Annotated[
        list[str] | None,
        _make_file_option("GO's taxon constraints, and the tree of their taxa; repeatable."),
    ] = None,
    interpro: Annotated[
        list[str] | None,
        _make_file_option("interpro2go and ParentChildTreeFile.txt, for gfl; repeatable."),
    ] = None,
    language_model: Annotated[
        str | None,
        Option(metavar="MODEL", help="Embed the sequences: auto, a model hub name or a directory."),
    ] = None,
    recipe: Annotated[
        str | None,
        Option(metavar="FILE", help="A TOML recipe, an organism's name or an exported directory."),
    ] = None,
    from_: Annotated[
        str | None,
        Option("--from", metavar="DATASET", help="Start from a copy of a stored dataset."),
    ] = None,
    taxon: Annotated[
        int | None,
        _make_filter_option("NCBI taxon id; by default that of the annotations.", metavar="N"),
    ] = None,
    evidence: Annotated[
        list[str] | None,
        _make_filter_option(
            "Evidence codes to train on, such as IDA,IMP or default,IBA or all.", metavar="CODES"
        ),
    ] = None,
    genetic: Annotated[
        bool, _make_filter_option("Keep genetic interactions.", "--genetic")
    ] = False,
    rna: Annotated[bool, _make_filter_option("Keep protein-RNA interactions.", "--rna")] = False,
    channels: Annotated[
        list[str] | None,
        _make_filter_option(
            "STRING channels; by default all except database and textmining.", metavar="NAMES"
        ),
    ] = None,
    min_score: Annotated[
        list[str] | None,
        _make_filter_option(
            "Minimum interaction score; FILE:X applies to one file; repeatable.", metavar="X"
        ),
    ] = None,
    max_pubmed: Annotated[
        int | None,
        _make_filter_option("Keep only interactions published up to this PubMed id.", metavar="ID"),
    ] = None,
    columns: Annotated[
        list[str] | None,
        _make_filter_option(
            "Column roles, as in a=Bait,b=3; FILE:MAP applies to one file; repeatable.",
            metavar="MAP",
        ),
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Overwrite a dataset of this name.")] = False,
) -> None:
    """Load a network or sequences, and their annotations, into Neo4j atomically."""
    gk.load(**locals())


@app.command(
    epilog=format_examples(
        "graphkit update human",
        "graphkit update mine --annotations goa_human.gaf.gz --ontology go-basic.obo "
        "--to mine-2027",
    )
)
def update(
    name: DatasetArgument,
    annotations: Annotated[
        list[str] | None, _make_file_option("Replaces all of the dataset's annotations.")
    ] = None,
    ontology: Annotated[str | None, _make_file_option("A newer ontology release.")] = None,
    network: Annotated[
        list[str] | None,
        _make_file_option("Replaces the same provider's network; OLD=NEW selects the file."),
    ] = None,
    ids: Annotated[list[str] | None, _make_file_option("Id tables, whose names are added.")] = None,
    sequences: Annotated[str | None, _make_file_option("Replaces the dataset's sequences.")] = None,
    profiles: Annotated[
        list[str] | None, _make_file_option("Replaces the matrix of the same name, or else all.")
    ] = None,
    complexes: Annotated[
        list[str] | None, _make_file_option("Replaces the dataset's curated complexes.")
    ] = None,
    url: Annotated[
        list[str] | None,
        Option("--url", metavar="URL", help="A stored URL, with its password or key; repeatable."),
    ] = None,
    columns: Annotated[
        list[str] | None, Option(metavar="MAP", help="Column roles of a new table.")
    ] = None,
    to: Annotated[
        str | None,
        Option(metavar="NAME", help="Store the result under this name, and keep the old dataset."),
    ] = None,
) -> None:
    """Replace a provider's files with newer ones, keeping your own screens and options."""
    gk.update(**locals())


@app.command(epilog=format_examples("graphkit diff mine mine-2027 --output changes.xlsx"))
def diff(
    old: Annotated[str, Argument(metavar="OLD", help="The earlier dataset.")],
    new: Annotated[str, Argument(metavar="NEW", help="The later dataset.")],
    aspect: AspectsOption = None,
    data_only: Annotated[bool, Option("--data-only", help="Do not compare predictions.")] = False,
    output: OutputFileOption = None,
) -> None:
    """Compare the data and the predictions of two datasets."""
    print_table(gk.diff(**locals()), output, terminal_columns=_DIFF_TERMINAL_COLUMNS)


@app.command(epilog=format_examples("graphkit datasets yeast --unmapped"))
def datasets(
    name: Annotated[
        str | None,
        Argument(
            metavar="[NAME]", help="Show this dataset's summary, options and methods paragraph."
        ),
    ] = None,
    unmapped: Annotated[
        bool, Option("--unmapped", help="List the dataset's unmapped and ambiguous ids.")
    ] = False,
    sources: Annotated[
        bool, Option("--sources", help="List the dataset's sources and their reliabilities.")
    ] = False,
    output: OutputFileOption = None,
) -> None:
    """List the stored datasets."""
    print_table(gk.datasets(**locals()), output)


@app.command(epilog=format_examples("graphkit drop demo"))
def drop(name: DatasetArgument) -> None:
    """Delete a dataset."""
    gk.drop(name)


@app.command(epilog=format_examples("graphkit export yeast --output yeast-backup"))
def export(
    name: DatasetArgument,
    output: Annotated[
        Path,
        make_output_option("A new directory, or a .graphml file for Cytoscape.", metavar="PATH"),
    ],
) -> None:
    """Write a dataset as files that `load --recipe` reads back, or as GraphML."""
    gk.export(name, output=output)

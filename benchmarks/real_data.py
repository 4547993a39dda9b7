"""The real datasets that tests, benchmarks and the docs' figures use, as arguments of `load`."""

import os
from pathlib import Path

import graphkit as gk

DATA_DIRECTORY = Path(
    os.environ.get("GRAPHKIT_TEST_DATA") or Path(__file__).parents[2] / "shared/data"
)
GO = DATA_DIRECTORY / "go/go-2019-01-27.obo.gz"
GO_2012 = DATA_DIRECTORY / "go/go-2012-01-04.obo.gz"
SGD_2011 = DATA_DIRECTORY / "yeast/sgd-2011-12.gaf.gz"
SGD_2017 = DATA_DIRECTORY / "yeast/sgd-2017-09.gaf.gz"
FEATURES = DATA_DIRECTORY / "yeast/SGD_features.tab.gz"
IREFINDEX = DATA_DIRECTORY / "yeast/irefindex-pubmed.csv.gz"
STRING = DATA_DIRECTORY / "yeast/4932.protein.physical.links.detailed.v12.0.txt.gz"
YEAST_SEQUENCES = DATA_DIRECTORY / "yeast/4932.protein.sequences.v12.0.fa.gz"


def _make_yeast_arguments(network, annotations=SGD_2017, **options):
    return {
        "network": network,
        "annotations": annotations,
        "ontology": GO,
        "ids": FEATURES,
    } | options


def _make_organism_arguments(name, network, ids=None, annotations="goa-2019-01.gaf.gz"):
    directory = DATA_DIRECTORY / name
    files = {"network": directory / network, "annotations": directory / annotations, "ontology": GO}
    return files | ({"ids": directory / ids} if ids else {})


_ENTREZ_NETWORK = "biogrid-3.5.174-entrez.txt.gz"
_ENSEMBL_NETWORK = "biogrid-4.4.222.txt.gz"
DATASETS = {
    "yeast": _make_yeast_arguments(DATA_DIRECTORY / "yeast/biogrid-2020-09.tsv.gz"),
    "fly": _make_organism_arguments("fly", _ENTREZ_NETWORK, "Drosophila_melanogaster.gene_info.gz"),
    "worm": _make_organism_arguments("worm", _ENSEMBL_NETWORK, annotations="wb-2017.gaf.gz"),
    "arabidopsis": _make_organism_arguments("arabidopsis", "biogrid.tab2.txt.gz"),
    "rat": _make_organism_arguments("rat", _ENSEMBL_NETWORK, "ensembl-109-biomart.tsv.gz"),
    "mouse": _make_organism_arguments("mouse", _ENTREZ_NETWORK, "Mus_musculus.gene_info.gz"),
    "human": _make_organism_arguments("human", _ENTREZ_NETWORK, "Homo_sapiens.gene_info.gz"),
    "yeast-2006": _make_yeast_arguments(
        DATA_DIRECTORY / "yeast/biogrid-2.0.17.txt.gz", SGD_2011, ontology=GO_2012, genetic=True
    ),
    "yeast-2007": _make_yeast_arguments(
        IREFINDEX,
        max_pubmed=17_499_999,
        reference=[
            DATA_DIRECTORY / "fungi/pombase-2017.gaf.gz",
            DATA_DIRECTORY / "fungi/cgd-2017.gaf.gz",
        ],
        interpro=[
            DATA_DIRECTORY / "go/interpro2go.gz",
            DATA_DIRECTORY / "go/ParentChildTreeFile.txt.gz",
        ],
    ),
    "yeast-2011": _make_yeast_arguments(IREFINDEX, SGD_2011, max_pubmed=22_199_999),
    "yeast-string": _make_yeast_arguments(
        STRING,
        ids=[
            DATA_DIRECTORY / f"yeast/4932.protein.{table}.v12.0.txt.gz"
            for table in ("info", "aliases")
        ],
    ),
}
DATASETS["yeast-sequences"] = DATASETS["yeast"] | {"sequences": YEAST_SEQUENCES}
PROFILES = DATA_DIRECTORY / "yeast/costanzo-2016-profiles.txt.gz"
DATASETS["yeast-2011-sequences"] = DATASETS["yeast-2011"] | {"sequences": YEAST_SEQUENCES}
DATASETS["yeast-2006-string"] = DATASETS["yeast-2006"] | {
    "network": [DATASETS["yeast-2006"]["network"], STRING]
}
ORGANISMS = list(DATASETS)[:7]

# CAFA3's training set replaces Swiss-Prot, because it predates every test set.
CAFA3, GO_2026 = DATA_DIRECTORY / "cafa3", DATA_DIRECTORY / "go/go-2026-05-19.obo.gz"
TAXONOMY = [DATA_DIRECTORY / f"go/{relation}_in_taxon.tsv.gz" for relation in ("only", "never")] + [
    DATA_DIRECTORY / f"go/{name}.obo.gz" for name in ("ncbitaxon_import", "go-taxon-groupings")
]
DATASETS["cafa3"] = {
    "sequences": CAFA3 / "train_sequences.fasta.gz",
    "annotations": CAFA3 / "train_terms.tsv.gz",
    "ontology": CAFA3 / "go-2016-12-06.obo.gz",
    "taxonomy": TAXONOMY,
}
DATASETS["yeast-2017"] = _make_yeast_arguments(
    IREFINDEX, max_pubmed=28_900_000, sequences=YEAST_SEQUENCES
)
DATASETS["yeast-tutorial"] = _make_yeast_arguments(IREFINDEX, max_pubmed=28_900_000)
DATASETS["fly-2017"] = DATASETS["fly"] | {
    "annotations": DATA_DIRECTORY / "fly/fb-2017-10.gaf.gz",
    "sequences": DATA_DIRECTORY / "fly/swissprot-2014-01.fasta.gz",
}
DATASETS["rat-sequences"] = DATASETS["rat"] | {
    "sequences": DATA_DIRECTORY / "rat/swissprot-2014-01.fasta.gz"
}
DATASETS["human-sequences"] = DATASETS["human"] | {
    "sequences": DATA_DIRECTORY / "human/swissprot-2014-01.fasta.gz"
}
DATASETS["human-2019"] = DATASETS["human-sequences"] | {
    "profiles": DATA_DIRECTORY / "human/depmap-18q3.tsv.gz"
}
CAFA6, SWISSPROT_2023 = DATA_DIRECTORY / "cafa6", DATA_DIRECTORY / "swissprot-2023"
GO_2025 = DATA_DIRECTORY / "go/go-2025-06-01.obo.gz"
CANDIDA = DATA_DIRECTORY / "fungi/candida-UP000000559.fasta.gz"
POMBE = DATA_DIRECTORY / "fungi/pombase-2025-09.fasta.gz"
DATASETS["pombe"] = {
    "sequences": POMBE,
    "annotations": DATA_DIRECTORY / "fungi/pombase-2017.gaf.gz",
    "ontology": GO,
}


def load_dataset(name):
    """Load one of `DATASETS`, unless it is already stored."""
    return gk.load(name, **DATASETS[name])

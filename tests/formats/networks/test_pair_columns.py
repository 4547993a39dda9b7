"""Finding the two protein columns of an edge list, or rejecting a table that has none."""

import random
import re

import pandas as pd
import pytest

from graphkit.errors import InputError
from tests.support.loading import load_in_memory
from tests.support.seeds import list_seeds
from tests.support.synthetic_data import make_gaf_row, make_gene_info
from tests.support.tables import (
    HUMAN_EDGES,
    expect_suggestions,
    get_edge_symbols,
    get_file_statistics,
)

ALTERNATING_FLAGS = "\t0\t1" * 5 + "\t0"


@pytest.mark.parametrize(
    "text",
    [
        # Row numbers and generated headers, as from R and pandas.
        '"V1" "V2"\n"1" "BRCA2" "MDM4"\n"2" "MDM4" "TP53"\n',
        '"V1" "V2"\n"2" "675" "4194"\n"7" "4194" "7157"\n',
        '"1"\t"BRCA2"\t"MDM4"\n"3"\t"MDM4"\t"TP53"\n',
        "0,BRCA2,MDM4\n1,MDM4,TP53\n",
        "1,675,4194\n2,4194,7157\n",
        ",0,1\n0,675,4194\n1,4194,7157\n",
        ",x,y\n9000,675,4194\n4194,4194,7157\n",
        "0,1\n675,4194\n4194,7157\n",
        "V1,V2\nBRCA2,MDM4\nMDM4,TP53\n",
        "X1,X2,X3\nexp1,BRCA2,MDM4\nexp1,MDM4,TP53\n",
        # Short, foreign or misleading headers.
        "ID,X,Y\n1,BRCA2,MDM4\n2,MDM4,TP53\n",
        "ID1,ID2\nBRCA2,MDM4\nMDM4,TP53\n",
        "A,B\nBRCA2,MDM4\nMDM4,TP53\n",
        "Köder;Beute\nBRCA2;MDM4\nMDM4;TP53\n",
        "Hit,Bait,Prey\nyes,BRCA2,MDM4\nyes,MDM4,TP53\n",
        "Hit,Bait,Prey\nstrong,BRCA2,MDM4\nweak,MDM4,TP53\n",
        "Experiment,Bait,Interactor\nexp1,BRCA2,MDM4\nexp1,MDM4,TP53\n",
        "Replicate,Bait,Count,Found\n1,BRCA2,3,MDM4\n1,MDM4,2,TP53\n",
        "protein,partner,x,y\nBRCA2,MDM4,675,7157\nMDM4,TP53,7157,4194\n",
        "Bait,Prey,PreyGene\nBRCA2,4506341,MDM4\nMDM4,411147363,TP53\n",
        "target,prey,batch\nBRCA2,MDM4,one\nMDM4,TP53,one\n",
        "IP,Gene,GeneID\nMDM4,BRCA2,675\nMDM4,TP53,7157\n",
        "Protein,Target,Source\nBRCA2,MDM4,XK\nMDM4,TP53,IntAct\n",
        # Numbers that are not gene ids: counts, a taxon, PubMed ids and constant flags.
        "675 4194 3\n4194 7157 2\n",
        "9606 675 4194\n9606 4194 7157\n",
        "675 4194 12345678\n4194 7157 23456789\n",
        "A\tB" + "\tflag" * 11 + f"\nBRCA2\tMDM4{ALTERNATING_FLAGS}\nMDM4\tTP53{ALTERNATING_FLAGS}",
        # Quoted cells, Markdown, Cytoscape and NetworkX.
        'a\tnote\tb\nBRCA2\t"two\nlines"\tMDM4\nMDM4\t"a\ttab"\tTP53\n',
        'a,note,b\nBRCA2,"a\ttab",MDM4\nMDM4,,TP53\n',
        "```\nBRCA2,MDM4\nMDM4,TP53\n```\n",
        "| Bait | Prey |\n|---|:---|\n| BRCA2 | MDM4 |\n| MDM4 | TP53 |\n",
        "interaction,name,selected\npp,BRCA2 (pp) MDM4,false\npp,MDM4 (pp) TP53,false\n",
        "BRCA2 MDM4 {'weight': 1, 'kind': 'a'}\nMDM4 TP53 {'weight': 2, 'kind': 'b'}\n",
        # Attributes, some of which exclude a row.
        "ProteinA,Type,ProteinB,Method\nBRCA2,physical,MDM4,Y2H\nMDM4,physical,TP53,MS\n",
        "BRCA2 pp MDM4 0.5\nMDM4 pp TP53 0.7\nXK gi TP53 0.7\n",
        "a,b,Experiment\nBRCA2,MDM4,PCA\nMDM4,TP53,FRET\nXK,TP53,Synthetic Lethality\n",
        "Bait,Prey,Confidence\nBRCA2,MDM4,High\nMDM4,TP53,Medium\n",
        "Bait,Prey,Score\nBRCA2,MDM4,64%\nMDM4,TP53,Inf\nMDM4,TP53,n.d.\n",
        "a,b,taxon_id\nBRCA2,MDM4,9606\nBrca2,Tp53,10090\nMDM4,TP53,9606\n",
        # Totals, footnotes and missing values.
        "BRCA2\tMDM4\nMDM4\tTP53\nTotal\t53\n",
        "bait\tprey\nBRCA2\tMDM4\nMDM4\tTP53\n\nPreys were seen in two runs\n",
        "bait,prey\nBRCA2,MDM4\nMDM4,TP53\nSource: Smith et al., 2020\n",
        "BRCA2,MDM4\nBRCA2,NA\nTP53,nan\nTP53,-\nTP53,\nMDM4,TP53\n",
        # Prefixed accessions and protein groups.
        "sp|P51587|BRCA2_HUMAN sp|O15151-2|MDM4_HUMAN\nUniProtKB:O15151 uniprotkb:P04637\n",
        "BRCA2\tO15151;O15151-2;A0A087WZ58\nMDM4\tTP53;p53\n",
    ],
)
def test_protein_columns_are_found_in_any_layout(load_human_with_metadata, text):
    metadata, proteome = load_human_with_metadata(text)

    assert get_edge_symbols(proteome) == HUMAN_EDGES
    assert re.match("(columns|no header): a = ", get_file_statistics(metadata)["notes"][0])


@pytest.mark.extended
@pytest.mark.parametrize("seed", list_seeds(40))
def test_edges_are_independent_of_the_column_order(write_file, make_load_arguments, seed):
    rng = random.Random(seed)
    gene_ids = [*range(1, 60), *range(3000, 3040)]  # the small ids collide with counts
    genes = [(gene_id, f"G{rng.choice('ABC')}{gene_id}", "-") for gene_id in gene_ids]
    name_field = rng.choice([0, 1])  # the table names genes by id or by symbol
    pairs = {(rng.choice(genes[60:68]), rng.choice(genes[68:])) for _ in range(40)}
    table = pd.DataFrame(
        {
            "Bait": bait[name_field],
            "Prey": prey[name_field],
            "": row + 1,
            "Spectra": rng.randint(1, 40),
            "Batch": f"run{row % 3}",
            "Fold": round(rng.uniform(1, 9), 2),
            "Kept": rng.choice(["yes", "no"]),
            "Note": rng.choice(["seen in two runs", "also in controls"]),
        }
        for row, (bait, prey) in enumerate(sorted(pairs))
    )
    columns = ["Bait", "Prey", *rng.sample(list(table)[2:], rng.randint(0, 6))]
    rng.shuffle(columns)
    text = table[columns].to_csv(index=False, header=rng.random() < 0.5, sep=rng.choice(",;\t"))
    gaf_text = "".join(make_gaf_row(symbol, "A") for _, symbol, _ in genes)
    arguments = make_load_arguments(text, gaf_text)
    arguments["ids"] = write_file("genes", make_gene_info(*genes))
    if "Kept" in columns:
        with expect_suggestions("select rows") as suggestions:
            load_in_memory(**arguments)
        arguments |= suggestions[-1]  # ignore the flag

    proteome = load_in_memory(**arguments)

    expected_edges = {"-".join(sorted([bait, prey])) for (_, bait, _), (_, prey, _) in pairs}
    assert get_edge_symbols(proteome) == expected_edges


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",BRCA2,MDM4,TP53\nBRCA2,0,1,0\nMDM4,1,0,1\nTP53,0,1,0\n", "matrix"),
        ("Prey\tBRCA2\tMDM4\nTP53\t7\t3\nXK\t2\t1\n", "matrix"),
        (",675,4194,7157\n675,0,2,0\n4194,2,0,3\n7157,0,3,0\n", "matrix"),
        ("gene,count\nBRCA2,3\nMDM4,1\nTP53,2\n", "two columns of proteins"),
        ('"x"\n"1" "BRCA2"\n"2" "MDM4"\n', "two columns of proteins"),
        ("bait,prey\nBRCA2,MDM4\n,TP53\n,XK\n", "merged"),
    ],
)
def test_table_without_two_protein_columns_is_rejected(load_human, text, message):
    with pytest.raises(InputError, match=message):
        load_human(text)


def test_network_of_only_self_loops_is_rejected(make_load_arguments, write_file):
    arguments = make_load_arguments()
    self_loops = write_file("loops.tsv", "".join(f"P{index}\tP{index}\n" for index in range(20)))
    arguments["network"] = [arguments["network"], self_loops]

    with pytest.raises(InputError, match="with itself"):
        load_in_memory(**arguments)

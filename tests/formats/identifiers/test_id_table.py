"""Reading tables of equivalent gene ids."""

import pytest

from tests.support.loading import load_in_memory


@pytest.mark.parametrize(
    "text",
    [
        '"SYMBOL" "ENTREZID"\n"1" "ONE" "5001"\n"2" "TWO" "1"\n',
        "0,ONE,5001\n1,TWO,1\n",
        ",SYMBOL,ENTREZID\n1,ONE,5001\n4,TWO,1\n",
        "seqnames,Transcript name,Gene name,GeneID\nchr1,ONE-201,ONE,5001;\nchr1,TWO-201,TWO,1;\n",
        "From\tTo\nONE\t5001\nTWO\t1\n",
        "HGNC ID\tApproved symbol\tStatus\tNCBI Gene ID\n"
        "1\tONE\tApproved\t5001\n7\tTWO\tApproved\t1\n",
    ],
    ids=["r-row-names", "no-header", "pandas-index", "transcripts", "uniprot-mapping", "hgnc"],
)
def test_numeric_ids_join_only_the_column_of_ncbi_gene_ids(make_load_arguments, write_file, text):
    arguments = make_load_arguments("5001 1\n", "ONE:A TWO:C")

    proteins = load_in_memory(**arguments, ids=write_file("ids", text)).proteins

    assert proteins.table[["id", "name"]].to_numpy().tolist() == [["1", "TWO"], ["5001", "ONE"]]

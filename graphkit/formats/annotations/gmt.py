"""The reader of GMT files. Each row has a gene set's name, its description, and its genes.

GMT (Gene Matrix Transposed) is the gene set format of GSEA and Enrichr. A row such as
`DNA repair (GO:0006281)<tab><tab>RAD51<tab>RAD52` is read as one GO annotation for each gene.
"""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from graphkit.formats.annotations.rows import normalize_annotations
from graphkit.formats.core.cells import CellBlock
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable
from graphkit.formats.tabular.column import GO_ID_PATTERN
from graphkit.formats.tabular.id_cleaning import clean_id_columns
from graphkit.model.annotations import UNSTATED_CODE

_FIRST_GENE_COLUMN = 2
_FILE_NAME_PATTERN = r"(?i)\.gmt(\.\w{2,3})?$"  # as in `sets.gmt` and `sets.gmt.gz`
_PLACEHOLDER_DESCRIPTION_PATTERN = "|(?i:na)|http.*"  # empty, `NA` or a URL
_ENRICHR_WEIGHT_SUFFIX = ",1.0"  # Enrichr may write a gene with a weight, as in `RAD51,1.0`
# A file with fewer distinct numbers of genes per row is treated as a table of fixed width.
_MIN_DISTINCT_SET_SIZES = 3


def is_gmt(context: ParseContext) -> bool:
    """Return whether the file name ends in `.gmt`, or each row is a GO term's gene set."""
    if re.search(_FILE_NAME_PATTERN, context.source.name):
        return True
    rows = [cells for _, cells in context.head_rows]
    if not all(len(row) > _FIRST_GENE_COLUMN and re.search(GO_ID_PATTERN, row[0]) for row in rows):
        return False
    descriptions = [row[1] for row in rows]
    if all(re.fullmatch(_PLACEHOLDER_DESCRIPTION_PATTERN, text) for text in descriptions):
        return True
    # In a table of fixed width, the cells after the term's name need not be genes.
    distinct_set_sizes = {sum(map(bool, row[_FIRST_GENE_COLUMN:])) for row in rows}
    has_term_names = sum(" " in text for text in descriptions) > len(rows) / 2
    return len(distinct_set_sizes) >= _MIN_DISTINCT_SET_SIZES and has_term_names


def read_gmt(context: ParseContext) -> ParsedTable:
    """Return an annotation for each gene of each set that has a GO id.

    The gene is in the column `object`, and the GO id in `term`. GMT has no evidence codes, so
    `evidence` is `UNSTATED_CODE`; `reference`, `date` and `relation` are "", and `negated` is
    false.
    """
    blocks = context.iter_cell_blocks(first_line=1)
    rows = context.concat_chunks(_parse_block(context, block) for block in blocks)
    if rows.empty:
        raise context.make_error(
            "no gene set has both a gene and a GO id in its name or description."
        )
    return ParsedTable(rows, [GeneRecord(key) for key in rows.object.unique().tolist()])


def _parse_block(context: ParseContext, block: CellBlock) -> pd.DataFrame:
    """Return the rows of `read_gmt` for the gene sets in `block`."""
    gene_sets = block.to_frame({"name": 0, "description": 1})
    terms = (gene_sets.name + " " + gene_sets.description).str.extract(f"({GO_ID_PATTERN})")[0]
    # This call only counts the sets. Their genes are removed below, by `term.notna()`.
    context.drop_rows(gene_sets, terms.isna(), "no GO id", "name")

    gene_lists = pc.list_slice(block.rows, _FIRST_GENE_COLUMN)
    genes = block.clean_cells(gene_lists.flatten()).to_pandas()
    set_indices = np.asarray(pc.list_parent_indices(gene_lists))  # the set of each gene
    rows = terms.to_frame("term").iloc[set_indices]
    # `clean_id_columns` expects a cell count and a column index: each gene is a row of one cell.
    rows = rows.assign(object=genes.str.removesuffix(_ENRICHR_WEIGHT_SUFFIX).array, width=1)
    rows = clean_id_columns(context, rows[rows.term.notna() & (rows.object != "")], object=0)
    rows = rows.assign(evidence=UNSTATED_CODE, reference="", qualifier="", date="")
    return normalize_annotations(context, rows)

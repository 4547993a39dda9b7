"""The mapping from Evidence Ontology (ECO) classes to GO evidence codes, and its file format.

An evidence code states how an annotation was made: IDA, for example, is a direct assay. GPAD files
have an ECO class instead (ECO:0000314 for IDA), which the loader converts with this mapping.
"""

from graphkit.formats.annotations.rows import is_go_id
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import ParsedTable

# From the Evidence Ontology's gaf-eco-mapping.txt. To add the subclasses, a user passes
# gaf-eco-mapping-derived.txt as a further annotation file.
# fmt: off
_ECO_NUMBERS_BY_CODE = {
    "EXP": [269], "IDA": [314], "IPI": [353], "IMP": [315], "IGI": [316], "IEP": [270],
    "HTP": [6056], "HDA": [7005], "HMP": [7001], "HGI": [7003], "HEP": [7007],
    "IBA": [318], "IBD": [319], "IKR": [320], "IRD": [321], "ISS": [31, 250], "ISO": [266],
    "ISA": [247], "ISM": [255], "IGC": [317, 354], "RCA": [245], "TAS": [304], "NAS": [303],
    "IC": [305], "ND": [307], "IEA": [249, 256, 265, 322, 323, 363, 366, 501, 7322, 7669, 7826],
}
# fmt: on
# As in {"ECO:0000314": "IDA"}.
ECO_CODES = {
    f"ECO:{eco_number:07}": code
    for code, eco_numbers in _ECO_NUMBERS_BY_CODE.items()
    for eco_number in eco_numbers
}


def is_eco_id(cell: str) -> bool:
    return cell.upper().startswith("ECO:")


def is_eco_mapping(context: ParseContext) -> bool:
    return bool(context.find_head_row(_is_mapping_row))


def read_eco_mapping(context: ParseContext) -> ParsedTable:
    """Return rows of `eco` and `code`, from gaf-eco-mapping.txt or gaf-eco-mapping-derived.txt."""
    first_line, first_row = context.find_head_row(_is_mapping_row) or (1, [""])
    # The rows are `ECO:0000314 IDA Default` in one file, and `IDA Default ECO:0000314` in the
    # other.
    columns = {"eco": 0, "code": 1} if is_eco_id(first_row[0]) else {"eco": 2, "code": 0}
    return ParsedTable(context.concat_chunks(context.iter_frames(columns, first_line, min_width=2)))


def _is_mapping_row(row: list[str]) -> bool:
    """Return whether `row` starts or ends with an ECO id. A row with a GO id is an annotation."""
    return (
        len(row) in (2, 3)
        and (is_eco_id(row[0]) or is_eco_id(row[-1]))
        and not any(map(is_go_id, row))
    )

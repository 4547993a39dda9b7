"""The registry of input formats, and format detection: the parse stage of a load.

A *source* is one input, such as a file or a member of an archive. Its *role* is the option of
`load` that it was passed to, such as `network`. To add a format, write a reader and a detector in
the subpackage for its subject, and add an entry to `FORMATS`. `core/` has the shared code,
`tabular/` identifies the columns of plain tables, and `writers/` has the output formats.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from graphkit.formats.annotations import (
    complexes,
    eco,
    gaf,
    gene2go,
    gmt,
    gpad,
    interpro,
    term_table,
)
from graphkit.formats.core.context import ParseContext
from graphkit.formats.identifiers import gene_info, gpi, id_table, sgd, string_names, uniprot
from graphkit.formats.networks import (
    biogrid,
    edge_list,
    interologs,
    mitab,
    profile_matrix,
    sif,
    string_db,
)
from graphkit.formats.ontology import obo, obographs, taxonomy
from graphkit.formats.sequences import blast, domains, embeddings, enzyme, fasta, swissprot
from graphkit.utils.option_names import format_option


@dataclass(frozen=True)
class FileFormat:
    """One entry of the registry.

    Attributes:
        roles: The options of `load` that accept the format. The first is its primary role.
        read: Parses a source into a `ParsedTable`, or into an `Ontology` for that role.
        matches_format: Detects the format from the head of a source. None for a plain table,
            which has no signature.
        table_order: For a format whose columns `tabular/` identifies, its index in
            `TABLE_FORMATS`. None for a format with fixed columns.
    """

    roles: tuple[str, ...]
    read: Callable[[ParseContext], Any]
    matches_format: Callable[[ParseContext], bool] | None = None
    table_order: int | None = None


def _read_obo_for_role(context: ParseContext) -> Any:
    """Parse an OBO file, which contains either an ontology or taxon constraints."""
    if context.role == "taxonomy":
        return taxonomy.read_taxonomy_obo(context)
    return obo.read_obo(context)


_NETWORK_ROLES = "network", "associations"
_ANNOTATION_ROLES = "annotations", "reference"

# Detection tries the formats in this order, so the more specific signatures come first. If none
# matches, it selects the role's first entry that has a `table_order`: `id-table`, not `gene-list`.
FORMATS = {
    "obo": FileFormat(("ontology", "taxonomy"), _read_obo_for_role, obo.is_obo),
    "taxon-table": FileFormat(("taxonomy",), taxonomy.read_taxon_table, taxonomy.is_taxon_table),
    "swissprot": FileFormat(
        ("sequences", "annotations", "domains", "enzymes"),
        swissprot.read_swissprot,
        swissprot.is_swissprot,
    ),
    "enzyme": FileFormat(("enzymes",), enzyme.read_enzyme, enzyme.is_enzyme),
    "obographs": FileFormat(("ontology",), obographs.read_obographs, obographs.is_obographs),
    "interpro2go": FileFormat(("interpro",), interpro.read_interpro2go, interpro.is_interpro2go),
    "interpro-tree": FileFormat(
        ("interpro",), interpro.read_interpro_tree, interpro.is_interpro_tree
    ),
    "complex-portal": FileFormat(
        ("complexes",), complexes.read_complex_portal, complexes.is_complex_portal
    ),
    "fasta": FileFormat(("sequences",), fasta.read_fasta, fasta.is_fasta),
    "gaf": FileFormat(("annotations", "ids", "reference"), gaf.read_gaf, gaf.is_gaf),
    "gpad": FileFormat(_ANNOTATION_ROLES, gpad.read_gpad, gpad.is_gpad),
    "gpi": FileFormat(("ids", "annotations"), gpi.read_gpi, gpi.is_gpi),
    "eco": FileFormat(("annotations",), eco.read_eco_mapping, eco.is_eco_mapping),
    "gene2go": FileFormat(("annotations",), gene2go.read_gene2go, gene2go.is_gene2go),
    "interologs": FileFormat(
        ("interologs",), interologs.read_interolog_table, interologs.is_interolog_table
    ),
    "mitab": FileFormat(_NETWORK_ROLES, mitab.read_mitab, mitab.is_mitab),
    "biogrid": FileFormat(_NETWORK_ROLES, biogrid.read_biogrid, biogrid.is_biogrid),
    "string": FileFormat(_NETWORK_ROLES, string_db.read_string_links, string_db.is_string_links),
    "string-names": FileFormat(
        ("ids",), string_names.read_string_names, string_names.is_string_names
    ),
    "gene-info": FileFormat(("ids",), gene_info.read_gene_info, gene_info.is_gene_info),
    "sgd-features": FileFormat(("ids",), sgd.read_sgd_features, sgd.is_sgd_features),
    "idmapping": FileFormat(("ids",), uniprot.read_idmapping, uniprot.is_idmapping),
    "blast": FileFormat(("homology",), blast.read_blast, blast.is_blast, table_order=4),
    "sif": FileFormat(_NETWORK_ROLES, sif.read_sif, sif.is_sif),
    "gmt": FileFormat(_ANNOTATION_ROLES, gmt.read_gmt, gmt.is_gmt),
    "complex-table": FileFormat(
        ("complexes",), complexes.read_complex_table, complexes.is_complex_table
    ),
    "matrix": FileFormat(("profiles",), profile_matrix.read_profile_matrix, table_order=7),
    "edge-list": FileFormat((*_NETWORK_ROLES, "profiles"), edge_list.read_edge_list, table_order=3),
    "term-table": FileFormat(_ANNOTATION_ROLES, term_table.read_term_table, table_order=2),
    "id-table": FileFormat(("ids",), id_table.read_id_table, table_order=1),
    "gene-list": FileFormat(("ids",), id_table.read_id_table, table_order=0),
    "embeddings": FileFormat(("embeddings",), embeddings.read_embeddings, table_order=5),
    "domains": FileFormat(("domains",), domains.read_domains, table_order=6),
    "ec-table": FileFormat(("enzymes",), enzyme.read_ec_table, table_order=8),
}

# A load parses these last and in this order, since the protein names from the other files help to
# identify a table's columns.
TABLE_FORMATS = tuple(
    sorted(
        (name for name, file_format in FORMATS.items() if file_format.table_order is not None),
        key=lambda name: FORMATS[name].table_order or 0,
    )
)


def detect_format(context: ParseContext, role: str, format_name: str | None = None) -> str:
    """Return the name of a source's format.

    It is `format_name`, else the first format whose signature matches, else the role's plain table.

    Args:
        context: The source to examine.
        role: The option of `load` that the source was passed to, such as `network`.
        format_name: A key of `FORMATS` that the user specified, or None.

    Raises:
        InputError: If the source is not text, or `role` does not accept its format.
    """
    context.role = role
    if context.source.array_format and role == "embeddings":
        return "embeddings"
    _ = context.source.head_text  # raises for an empty or binary file, or a web page

    accepted_names = [name for name, file_format in FORMATS.items() if role in file_format.roles]
    table_name = next((name for name in accepted_names if name in TABLE_FORMATS), None)
    format_name = format_name or _match_signature(context) or table_name
    if not format_name:
        raise context.make_error(
            f"this is in none of the formats that {format_option(role)} accepts: "
            f"{', '.join(accepted_names)}."
        )
    if format_name not in accepted_names:
        primary_role = FORMATS[format_name].roles[0]
        raise context.make_error(
            f"this is in the format '{format_name}', which belongs with "
            f"{format_option(primary_role)}, not {format_option(role)}."
        )
    return format_name


def parse_source(context: ParseContext, role: str, format_name: str | None = None) -> Any:
    """Detect a source's format and parse it. The arguments are those of `detect_format`.

    Returns:
        An `Ontology` for the role `ontology`, else a `ParsedTable`: the data rows, and a record of
        each gene that they refer to. As a side effect, `context.role` is set, and the format and
        the row counts are recorded in `context.statistics`.
    """
    format_name = detect_format(context, role, format_name)
    context.statistics.format = format_name
    return FORMATS[format_name].read(context)


def _match_signature(context: ParseContext) -> str | None:
    """Return the first format of any role whose detector accepts the source, or None."""
    for name, file_format in FORMATS.items():
        if file_format.matches_format and file_format.matches_format(context):
            return name
    return None

"""Writing predictions as GAF 2.2, the Gene Ontology's (GO) annotation file format.

A line has 17 tab-separated columns, and annotates one protein with one term. Every prediction gets
the evidence code IEA (inferred from electronic annotation). An *xref* is a protein's id in the form
`DB:id`, such as `SGD:S000004494`. GORULE numbers refer to GO's validation rules.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from graphkit.errors import GraphkitError
from graphkit.model import Ontology
from graphkit.model.proteins import remove_unverified_marks
from graphkit.utils import provenance
from graphkit.utils.arrays import Mask
from graphkit.utils.option_names import format_option
from graphkit.utils.text import format_list

# "Combined Automated Annotation using Multiple IEA Methods". GORULE:0000043 has a closed list.
_REFERENCE = "GO_REF:0000120"
_RELATION_BY_ASPECT = {"process": "involved_in", "function": "enables", "component": "located_in"}
# GORULE:0000061: "protein-containing complex" and its subclasses take the relation `part_of`.
_COMPLEX_TERMS = ["GO:0032991"]
# GORULE:0000005: "binding" and "protein binding" do not allow IEA, so their rows are omitted.
_BINDING_TERMS = ["GO:0005488", "GO:0005515"]
# GORULE:0000046: for a term of self-binding, such as "protein homodimerization activity", the
# With/From column must name the annotated protein itself.
_SELF_BINDING_TERMS = [
    "GO:0042803", "GO:0051260", "GO:0051289", "GO:0070207", "GO:0043621", "GO:0032840",
]  # fmt: skip
# `_STRAIN_DATABASES` assign the gene products of S. cerevisiae, S. pombe and C. albicans to their
# reference strains. This maps the NCBI taxon of each species to that of its strain.
_REFERENCE_STRAINS = {4932: 559292, 4896: 284812, 5476: 237561}
_STRAIN_DATABASES = "SGD", "PomBase", "CGD", "UniProtKB"


def format_gaf(chunks: Iterable[pd.DataFrame], ontology: Ontology) -> Iterator[str]:
    """Yield the file's text.

    Args:
        chunks: Predictions, with the columns `protein`, `name`, `term`, `aspect`, `taxon`, `xref`
            and `with_from`. The last has the xrefs of the annotated proteins from which the term
            was transferred, joined by `|`, or is empty.
        ontology: The ontology of their terms.
    """
    metadata = provenance.get_entries()
    # "made" is the current UTC time in ISO 8601, such as `2027-01-08T09:30:00+00:00`.
    date = metadata["made"][: len("YYYY-MM-DD")]
    yield f"!gaf-version: 2.2\n!generated-by: graphkit\n!date-generated: {date}\n"
    for name, value in metadata.items():
        single_line = " ".join(f"{name}: {value}".split())
        yield f"!{single_line}\n"

    is_complex = _match_subclasses(ontology, _COMPLEX_TERMS)
    is_self_binding = _match_subclasses(ontology, _SELF_BINDING_TERMS)
    for chunk in chunks:
        rows = chunk[~chunk.term.isin(_BINDING_TERMS)].reset_index(drop=True)
        if rows.empty:
            continue
        rows = rows.astype(dict.fromkeys(["protein", "name", "term", "aspect", "xref"], "str"))
        term_indices = ontology.find_indices(rows.term)
        yield _format_annotations(
            rows, date, is_complex[term_indices], is_self_binding[term_indices]
        )


def _format_annotations(
    rows: pd.DataFrame, date: str, is_complex: Mask, is_self_binding: Mask
) -> str:
    """Return a line for each of `rows`. The masks classify each row's term."""
    xref_parts = rows.xref.str.partition(":")  # the columns are the database, `:` and the id
    database, object_id = xref_parts[0], xref_parts[2]
    # IEA requires With/From. Without a supporting protein, the evidence is the protein itself.
    is_from_self = (rows.with_from == "") | is_self_binding
    columns = {
        "DB": database,
        "DB Object ID": object_id.mask(database == "MGI", rows.xref),  # MGI repeats its prefix
        # A display name can end in an unverified mark: `ABC1 (unmapped)` becomes `ABC1`.
        "DB Object Symbol": _clean_names(remove_unverified_marks(rows["name"])),
        "Relation": rows.aspect.map(_RELATION_BY_ASPECT).mask(is_complex, "part_of"),
        "GO ID": rows.term,
        "DB:Reference": _REFERENCE,
        "Evidence Code": "IEA",
        "With/From": rows.with_from.mask(is_from_self, rows.xref),
        "Aspect": rows.aspect.str[0].str.upper(),  # GAF's codes P, F and C are the initials
        "DB Object Name": "",
        "DB Object Synonym": _clean_names(rows.protein).where(rows.protein != object_id, ""),
        "DB Object Type": "protein",
        "Taxon": _format_taxa(rows, database),
        "Date": date.replace("-", ""),
        "Assigned By": "graphkit",
        "Annotation Extension": "",
        "Gene Product Form ID": _format_isoforms(rows.protein, database, object_id),
    }
    first_column, *other_columns = columns.values()
    joined_columns = first_column
    for column in other_columns:
        joined_columns = joined_columns + "\t" + column
    return "\n".join(joined_columns.tolist()) + "\n"


def _match_subclasses(ontology: Ontology, term_ids: list[str]) -> Mask:
    """Return a mask of the terms in `term_ids` and their descendants over is_a."""
    is_a_graph = replace(ontology, links=ontology.links[~ontology.links.part_of])
    return is_a_graph.include_descendants(np.asarray(ontology.terms.id.isin(term_ids)))


def _clean_names(names: pd.Series) -> pd.Series:
    """Replace GAF's separators with underscores."""
    return names.str.replace(r"[|\t\r\n]", "_", regex=True)


def _format_taxa(rows: pd.DataFrame, database: pd.Series) -> pd.Series:
    """Return the Taxon column. Raise if a row's `taxon` is 0, which means unknown."""
    if protein_ids := rows.protein[rows.taxon == 0].unique().tolist():
        listed_ids = format_list(protein_ids, max_items=3)
        raise GraphkitError(
            f"A GAF needs each protein's species, and that of {listed_ids} is not known. "
            f"Pass {format_option('taxon')} to `annotate` or `load`."
        )
    strains = rows.taxon.replace(_REFERENCE_STRAINS)
    taxa = strains.where(database.isin(_STRAIN_DATABASES), rows.taxon)
    return "taxon:" + taxa.astype("str")


def _format_isoforms(ids: pd.Series, database: pd.Series, object_id: pd.Series) -> pd.Series:
    """Return the Gene Product Form ID column, since DB Object ID must not name an isoform.

    Examples:
        The last id has an isoform suffix, but is not an isoform of its `object_id`.

        >>> _format_isoforms(
        ...     ids=pd.Series(["P04637", "P04637-2", "AT1G01010.1", "NKX2-1"]),
        ...     database=pd.Series(["UniProtKB", "UniProtKB", "AGI_LocusCode", "UniProtKB"]),
        ...     object_id=pd.Series(["P04637", "P04637", "AT1G01010", "P43699"]),
        ... ).tolist()
        ['', 'UniProtKB:P04637-2', 'AGI_LocusCode:AT1G01010.1', '']
    """
    is_isoform = (database == "UniProtKB") & ids.str.contains(r"-(?:[0-9]+|PRO_[0-9]{10})$")
    is_isoform |= (database == "AGI_LocusCode") & ids.str.contains(r"\.[0-9]$")
    suffix = ids.str.replace(r"^.*([-.])", r"\1", regex=True)  # from the last `-` or `.`
    is_isoform &= ids == object_id + suffix
    return (database + ":" + ids).where(is_isoform, "")

"""`annotate --gff`: matching a FASTA's proteins to gene models, and writing their annotations.

A *model* is the CDS (coding sequence) of one protein, with its transcript and gene. Gene callers
number their genes, so `g1.t1` is another gene in each run. A protein therefore matches a model only
if they have both the same id and the same length.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

import pandas as pd

from graphkit.errors import GraphkitError, InputError
from graphkit.formats.genes.features import escape_value, format_attributes
from graphkit.formats.genes.gene_models import GeneModel, GeneModelFile
from graphkit.formats.writers.gff import format_gff3
from graphkit.loading.inputs import InputFile
from graphkit.model.identifiers import UNIPROT_PATTERN, canonicalize_ids
from graphkit.prediction.fasta_batches import FastaInput, list_accessions
from graphkit.prediction.per_protein import ID_SEPARATOR
from graphkit.utils import filesystem
from graphkit.utils.progress import log
from graphkit.utils.text import format_count, format_list

# The lengths may differ by the stop codon, incomplete codons at both ends, and internal stops.
_LENGTH_TOLERANCE_RESIDUES = 3
_LENGTH_TOLERANCE_FRACTION = 0.01
# The files are of different gene sets if this fraction of the common ids has different lengths,
_MAX_CONFLICT_FRACTION = 0.1
# or if under this fraction of the smaller file matches. Either file may be a subset of the other.
_MIN_MATCH_FRACTION = 0.5


class _Protein(NamedTuple):
    """A FASTA record's id, its length in residues, and the names that a model may have for it."""

    id: str
    length: int
    names: list[str]


class GeneAnnotator:
    """A gene caller's file, whose models the constructor matches to the proteins.

    Args:
        gff: The path or URL of a GFF3 or GTF file.
        fasta_input: The proteins.
        cleanup: Deletes the temporary copy of a pipe on exit, until when `write` may be called.

    Raises:
        GraphkitError: If the file is invalid, or is not of the same gene set as the proteins.
    """

    def __init__(
        self, gff: filesystem.PathLike, fasta_input: FastaInput, cleanup: ExitStack
    ) -> None:
        input_file = InputFile.from_argument("gff", os.fspath(gff), cleanup)
        if len(input_file.sources) > 1:
            raise InputError(input_file.name, "the archive must contain one GFF3 or GTF file.")
        self._file = GeneModelFile(input_file.sources[0])
        self._models_by_protein = match_proteins(self._file, _iter_proteins(fasta_input))

    def write(
        self, tables: Iterable[pd.DataFrame], reference_name: str, path: filesystem.PathLike
    ) -> None:
        """Write the file as GFF3, with the rows of `tables`, which have `PER_PROTEIN_COLUMNS`."""
        attributes_by_model: dict[GeneModel, str] = {}
        for table in tables:
            for row in table.itertuples():
                attribute_text = _format_protein_attributes(row, reference_name)
                for model in self._models_by_protein.get(str(row.protein), ()):
                    attributes_by_model.setdefault(model, attribute_text)
        filesystem.write_text(path, format_gff3(self._file, attributes_by_model))


def match_proteins(file: GeneModelFile, proteins: Iterable[_Protein]) -> dict[str, list[GeneModel]]:
    """Return the models of each protein that has any, and log those that are left out.

    A protein has several if they share its accession, as identical proteins do in RefSeq.
    """
    models_by_name = _index_models(file.models)
    models_by_protein = {}
    unknown_ids: list[str] = []
    conflicts: list[str] = []
    for protein in proteins:
        candidates = next(filter(None, map(models_by_name.get, protein.names)), [])
        if models := [model for model in candidates if _has_same_length(protein, model)]:
            models_by_protein[protein.id] = models
        elif candidates:
            codon_count = candidates[0].cds.length // 3
            conflicts.append(f"{protein.id} ({protein.length:,} residues, {codon_count:,} codons)")
        else:
            unknown_ids.append(protein.id)

    match_count = len(models_by_protein)
    common_id_count = match_count + len(conflicts)
    matched_models = {model for models in models_by_protein.values() for model in models}
    unmatched_models = [model for model in file.models if model not in matched_models]
    smaller_count = min(common_id_count + len(unknown_ids), len(file.models))
    if common_id_count < _MIN_MATCH_FRACTION * smaller_count:
        raise GraphkitError(
            f"The ids of the FASTA and of {file.name} do not match: they have "
            f"{common_id_count:,} in common. The FASTA has '{unknown_ids[0]}', and {file.name} has "
            f"'{_get_example_id(unmatched_models[0])}'. Use the two files of one gene caller's run."
        )
    if len(conflicts) > _MAX_CONFLICT_FRACTION * common_id_count:
        raise GraphkitError(
            f"The FASTA and {file.name} use the same ids for different genes: {len(conflicts):,} "
            f"of {common_id_count:,} proteins differ in length from their CDS, such as "
            f"{conflicts[0]}. Use the two files of one gene caller's run."
        )
    for reason, examples in ("no CDS", unknown_ids), ("a CDS of another length", conflicts):
        if examples:
            subject = format_count(len(examples), "sequence")
            log.warning(
                "%s has %s for %s: %s", file.name, reason, subject, format_list(examples, 3)
            )
    if unmatched_models:
        log.info(
            "%s of %s coding sequences in %s match no sequence, and stay unchanged: %s",
            f"{len(unmatched_models):,}",
            f"{len(file.models):,}",
            file.name,
            format_list([_get_example_id(model) for model in unmatched_models], 3),
        )
    return models_by_protein


def _iter_proteins(fasta_input: FastaInput) -> Iterator[_Protein]:
    for records in fasta_input.iter_records():
        for protein_id, length, accessions, canonical_id in zip(
            records.id.tolist(),
            records.sequence.str.len().tolist(),
            list_accessions(records.id, records.header),
            canonicalize_ids(records.id).tolist(),
            strict=True,
        ):
            yield _Protein(protein_id, length, [protein_id, *accessions, canonical_id])


def _index_models(models: list[GeneModel]) -> dict[str, list[GeneModel]]:
    """Return the models by each of their names.

    A CDS's first name outranks its others and its transcript's, which outrank a gene's. With
    numbered contigs, Prodigal's `2_84` can be one CDS's FASTA id and another's `ID`.
    """
    by_first_name, by_own_name, by_gene_name = (defaultdict(list) for _ in range(3))
    for model in models:
        for name in model.cds.names[:1]:
            by_first_name[name].append(model)
        for name in {*model.cds.names, *(model.transcript.names if model.transcript else ())}:
            by_own_name[name].append(model)
        for name in model.gene.names if model.gene else ():
            by_gene_name[name].append(model)
    return by_gene_name | by_own_name | by_first_name


def _has_same_length(protein: _Protein, model: GeneModel) -> bool:
    tolerance = _LENGTH_TOLERANCE_RESIDUES + _LENGTH_TOLERANCE_FRACTION * protein.length
    return abs(model.cds.length / 3 - protein.length) <= tolerance


def _get_example_id(model: GeneModel) -> str:
    names = [*(model.transcript.names if model.transcript else ()), *model.cds.names]
    return next(iter(names), "a CDS without an ID")


def _format_protein_attributes(row: Any, reference_name: str) -> str:
    """Return a row of the per-protein table as GFF3 attributes."""
    database = "UniProtKB" if re.fullmatch(UNIPROT_PATTERN, row.homolog) else reference_name
    values_by_tag = {
        "product": [row.product],
        "gene": [row.gene_name],
        "ec_number": row.ec.split(ID_SEPARATOR),
        "Ontology_term": row.go_terms.split(ID_SEPARATOR),
        "Dbxref": [*row.pathways.split(ID_SEPARATOR), *row.reactions.split(ID_SEPARATOR)],
        # The syntax of INSDC's qualifier for a prediction's evidence.
        "inference": [row.homolog and f"similar to AA sequence:{database}:{row.homolog}"],
    }
    return format_attributes(
        {
            tag: ",".join(escape_value(value) for value in values if value)
            for tag, values in values_by_tag.items()
            if any(values)
        }
    )

"""The files that `annotate` writes for its options `gff` and `report`, from one scoring pass.

Each file needs one or both of a run's two tables, that of terms and that of proteins. Their batches
are therefore written to a temporary directory, from which each writer reads them again.
"""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from graphkit.errors import GraphkitError
from graphkit.genomes.gene_annotation import GeneAnnotator
from graphkit.genomes.report import GFF_FILENAME, REPORT_FILENAMES, write_report
from graphkit.genomes.slims import select_slim
from graphkit.prediction.annotate import AnnotationRun
from graphkit.prediction.fasta_batches import FastaInput
from graphkit.prediction.outputs import get_output_suffix
from graphkit.utils import filesystem
from graphkit.utils.filesystem import PathLike
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import log, show_progress

GFF_SUFFIXES = ".gff3", ".gff"


class SpooledTable:
    """A table whose batches are files in `directory`. It can be iterated repeatedly."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir()
        self._directory = directory
        self._paths: list[Path] = []

    def append(self, batch: pd.DataFrame) -> None:
        self._paths.append(self._directory / f"{len(self._paths)}.arrow")
        batch.to_feather(self._paths[-1])

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return map(pd.read_feather, self._paths)


@dataclass(frozen=True)
class GenomeOptions:
    """The arguments of `annotate` with these names."""

    gff: PathLike | None
    report: PathLike | None
    slim: PathLike | None
    output: PathLike | None

    @property
    def is_gff_output(self) -> bool:
        return get_output_suffix(self.output) in GFF_SUFFIXES

    def validate(self, *inputs: object) -> None:
        """Raise if the options conflict, or if an output would replace a file of the user's."""
        gff, output, report = map(format_option, ("gff", "output", "report"))
        if self.is_gff_output and not self.gff:
            raise GraphkitError(f"{output} is a GFF3 file, so {gff} must give the gene models.")
        if self.gff and not (self.is_gff_output or self.report):
            raise GraphkitError(f"{gff} requires an {output} that ends in .gff3, or {report}.")
        if self.slim and not self.report:
            raise GraphkitError(f"{format_option('slim')} has no effect without {report}.")
        filesystem.validate_output(self.output, self.gff, self.slim)
        if not self.report:
            return
        directory = Path(self.report).expanduser().resolve()
        if directory.is_file():
            raise GraphkitError(f"{report} must be a directory, got the file {self.report}.")
        filenames = [*REPORT_FILENAMES, GFF_FILENAME] if self.gff else REPORT_FILENAMES
        report_paths = [directory, *(directory / filename for filename in filenames)]
        if self.output and Path(self.output).expanduser().resolve() in report_paths:
            raise GraphkitError(f"{report} writes {self.output} itself. Omit {output}.")
        filesystem.validate_output(
            self.report, self.gff, self.slim, *inputs, file_patterns=filenames
        )


class GenomeWriter:
    """Writes the GFF3 and the report. The constructor reads `gff`, and needs no reference.

    Args:
        options: The validated options.
        fasta_input: The proteins.
        cleanup: Deletes the temporary files on exit.
    """

    def __init__(self, options: GenomeOptions, fasta_input: FastaInput, cleanup: ExitStack) -> None:
        self._options = options
        self._genes = GeneAnnotator(options.gff, fasta_input, cleanup) if options.gff else None
        directory = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        self._terms = SpooledTable(directory / "terms")
        self._proteins = SpooledTable(directory / "proteins")

    def write(self, run: AnnotationRun) -> SpooledTable:
        """Score the sequences, write the files, and return the table that `run` would yield."""
        options, genes = self._options, self._genes
        # An unknown slim raises here, before the sequences are scored.
        slim = select_slim(run.ontology, options.slim)
        for result in run.iter_batches():
            assert result.protein_table is not None
            self._terms.append(result.table)
            self._proteins.append(result.protein_table)
        if genes and options.is_gff_output:
            assert options.output
            genes.write(self._proteins, run.reference_name, options.output)
        if options.report:
            with (
                show_progress("Writing the report"),
                filesystem.write_atomically(options.report) as directory,
            ):
                directory.mkdir()
                if genes:
                    genes.write(self._proteins, run.reference_name, directory / GFF_FILENAME)
                write_report(run, self._proteins, self._terms, slim, directory)
            log.info("Wrote %s, with its files beside it.", Path(options.report) / "index.html")
        return self._proteins if run.options.per_protein else self._terms

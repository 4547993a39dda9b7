"""The outputs of `annotate` for a whole genome: the gene caller's GFF3 with names, and a report."""

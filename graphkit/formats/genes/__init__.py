"""Gene models, as gene callers write them in GFF3 and GTF."""

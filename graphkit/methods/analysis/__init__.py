"""Analyses that accompany predictions. None of them is a `Method`, and none scores terms.

`enrichment` finds the `gene_sets` that are overrepresented in a protein list, and `paralogs` the
proteins that count as one there. `partners` ranks a protein's direct partners, and `complexes`
names the complex that they place it in. `neighbors` and `paths` list a protein's neighbors and its
connections to others. `supporting_evidence` finds the proteins behind a predicted term.
"""

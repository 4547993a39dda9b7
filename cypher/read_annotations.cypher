// Return a dataset's annotations as columns. `negated` is read from the property and not from the
// relationship type, because format 1 stored NOT annotations as ANNOTATED.
MATCH (protein:GraphKit {dataset: $dataset})-[annotation:ANNOTATED|NOT_ANNOTATED]->(term:GraphKit)
WHERE protein.index >= 0
RETURN
  collect(protein.index) AS protein, collect(term.index) AS term,
  collect(annotation.evidence) AS evidence, collect(annotation.reference) AS reference,
  collect(annotation.negated) AS negated, collect(annotation.date) AS date,
  collect(coalesce(annotation.relation, '')) AS relation

// Return a dataset's saved predictions as columns, including those of retired proteins.
// $provenance is the default for predictions that 0.1 and 0.2 saved. See store/migrations.py.
MATCH (protein:GraphKit {dataset: $dataset})-[prediction:PREDICTED]->(term:GraphKit)
WHERE protein.index IS NOT NULL AND prediction.method IS NOT NULL AND prediction.score IS NOT NULL
RETURN
  collect(protein.id) AS protein, collect(protein.name) AS protein_name,
  collect(coalesce(protein.taxon, $taxon, 0)) AS taxon,
  collect(term.id) AS term, collect(term.name) AS term_name, collect(term.aspect) AS aspect,
  collect(prediction.method) AS method, collect(prediction.score) AS score,
  collect(coalesce(prediction.certainty, NaN)) AS certainty, collect(coalesce(prediction.basis, '')) AS basis,
  collect(coalesce(prediction.revision, $provenance.revision)) AS revision,
  collect(coalesce(prediction.loaded, $provenance.loaded)) AS loaded,
  collect(coalesce(prediction.reference_revisions, $provenance.reference_revisions)) AS reference_revisions,
  collect(coalesce(prediction.original_protein, '')) AS original_protein,
  collect(coalesce(prediction.original_term, '')) AS original_term

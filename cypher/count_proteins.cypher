// Return a dataset's sorted protein indices and its relationship counts, to check its integrity.
MATCH (protein:GraphKit {dataset: $dataset}) WHERE protein.index >= 0
WITH protein ORDER BY protein.index
RETURN
  collect(protein.index) AS indices,
  sum(COUNT { (protein)-[:INTERACTS]->() }) AS interactions,
  sum(COUNT { (protein)-[:SIMILAR_PROFILE]->() }) AS profile_links,
  sum(COUNT { (protein)-[:ANNOTATED|NOT_ANNOTATED]->() }) AS annotations

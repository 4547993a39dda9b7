// Return the edges of the proteins $protein_indices as columns, with their evidence.
MATCH (target:GraphKit {dataset: $dataset})-[edge:INTERACTS]-() WHERE target.index IN $protein_indices
WITH DISTINCT edge
RETURN
  collect(startNode(edge).index) AS a, collect(endNode(edge).index) AS b,
  collect(edge.reliability) AS reliability, collect(edge.fs_weight) AS fs_weight,
  collect(edge.core) AS core, collect(edge.transferred IS NOT NULL) AS transferred,
  collect(edge.evidence) AS evidence

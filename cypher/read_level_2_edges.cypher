// Return as columns every edge on a path of length 1 or 2 from the proteins $protein_indices: that
// is, every edge of their partners. The stored strengths and FS-Weights account for all other edges.
MATCH (target:GraphKit {dataset: $dataset})-[:INTERACTS]-(partner) WHERE target.index IN $protein_indices
WITH DISTINCT partner
MATCH (partner)-[edge:INTERACTS]-()
WITH DISTINCT edge
RETURN
  collect(startNode(edge).index) AS a, collect(endNode(edge).index) AS b,
  collect(edge.reliability) AS reliability, collect(edge.fs_weight) AS fs_weight,
  collect(edge.core) AS core, collect(edge.transferred IS NOT NULL) AS transferred,
  collect(CASE WHEN $include_evidence THEN edge.evidence END) AS evidence

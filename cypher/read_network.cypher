// Return all of a dataset's edges as columns, with the evidence needed to reweight them.
MATCH (a:GraphKit {dataset: $dataset})-[edge:INTERACTS]->(b) WHERE a.index >= 0
RETURN
  collect(a.index) AS a, collect(b.index) AS b, collect(edge.reliability) AS reliability,
  collect(edge.fs_weight) AS fs_weight, collect(edge.core) AS core, collect(edge.transferred IS NOT NULL) AS transferred,
  collect(edge.evidence) AS evidence

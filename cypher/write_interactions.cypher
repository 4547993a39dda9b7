// Create one batch of INTERACTS relationships. Many edges have the same evidence, so $evidence,
// $sources and $publications list each distinct value once, and $evidence_code indexes them.
// Node columns are dictionary-encoded: see `make_batches` in store/batches.py.
WITH COLLECT {
  UNWIND $a_indices AS index
  MATCH (node:GraphKit {dataset: $dataset, index: index}) USING INDEX node:GraphKit(dataset, index)
  RETURN node ORDER BY index
} AS a_nodes, COLLECT {
  UNWIND $b_indices AS index
  MATCH (node:GraphKit {dataset: $dataset, index: index}) USING INDEX node:GraphKit(dataset, index)
  RETURN node ORDER BY index
} AS b_nodes
UNWIND range(0, size($a) - 1) AS i
WITH i, a_nodes[$a[i]] AS a, b_nodes[$b[i]] AS b, $evidence_code[i] AS code
CREATE (a)-[:INTERACTS {
  reliability: $reliability[i], fs_weight: $fs_weight[i], core: $core[i],
  transferred: CASE WHEN $transferred[i] THEN true END,
  sources: $sources[code], publications: $publications[code], evidence: $evidence[code]
}]->(b)

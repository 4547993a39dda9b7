// Create one batch of SIMILAR_PROFILE relationships. The dataset is read from its tables, so these
// serve Neo4j Browser and the queries about one protein.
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
WITH i, a_nodes[$a[i]] AS a, b_nodes[$b[i]] AS b
CREATE (a)-[:SIMILAR_PROFILE {
  source: $source[i], similarity: $similarity[i], reliability: $reliability[i]
}]->(b)

// Create one batch of IS_A and PART_OF relationships.
// Node columns are dictionary-encoded: see `make_batches` in store/batches.py.
WITH COLLECT {
  UNWIND $child_indices AS index
  MATCH (node:GraphKit {ontology: $ontology, index: index}) USING INDEX node:GraphKit(ontology, index)
  RETURN node ORDER BY index
} AS child_nodes, COLLECT {
  UNWIND $parent_indices AS index
  MATCH (node:GraphKit {ontology: $ontology, index: index}) USING INDEX node:GraphKit(ontology, index)
  RETURN node ORDER BY index
} AS parent_nodes
UNWIND range(0, size($child) - 1) AS i
WITH child_nodes[$child[i]] AS child, parent_nodes[$parent[i]] AS parent, $part_of[i] AS is_part_of
FOREACH (_ IN CASE WHEN is_part_of THEN [] ELSE [1] END | CREATE (child)-[:IS_A]->(parent))
FOREACH (_ IN CASE WHEN is_part_of THEN [1] ELSE [] END | CREATE (child)-[:PART_OF]->(parent))

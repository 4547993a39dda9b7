// Create one batch of ANNOTATED relationships.
// Node columns are dictionary-encoded: see `make_batches` in store/batches.py.
WITH COLLECT {
  UNWIND $protein_indices AS index
  MATCH (node:GraphKit {dataset: $dataset, index: index}) USING INDEX node:GraphKit(dataset, index)
  RETURN node ORDER BY index
} AS protein_nodes, COLLECT {
  UNWIND $term_indices AS index
  MATCH (node:GraphKit {ontology: $ontology, index: index}) USING INDEX node:GraphKit(ontology, index)
  RETURN node ORDER BY index
} AS term_nodes
UNWIND range(0, size($protein) - 1) AS i
WITH i, protein_nodes[$protein[i]] AS protein, term_nodes[$term[i]] AS term
CREATE (protein)-[:ANNOTATED {
  evidence: $evidence[i], reference: $reference[i], negated: $negated[i], date: $date[i],
  relation: nullIf($relation[i], '')
}]->(term)

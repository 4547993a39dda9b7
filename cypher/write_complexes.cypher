// Create one batch of Complex nodes with their SUBUNIT_OF relationships. The dataset is read from its
// tables, so these serve Neo4j Browser. The last three parameters have a list for each complex.
UNWIND range(0, size($index) - 1) AS i
CREATE (complex:GraphKit:Complex {
  dataset: $dataset, index: $index[i], id: $complex[i], name: $complex_name[i]
})
WITH i, complex
UNWIND range(0, size($protein[i]) - 1) AS j
MATCH (protein:GraphKit {dataset: $dataset, index: $protein[i][j]})
USING INDEX protein:GraphKit(dataset, index)
CREATE (protein)-[:SUBUNIT_OF {
  stoichiometry: nullIf($stoichiometry[i][j], 0), alternative_set: nullIf($alternative_set[i][j], 0)
}]->(complex)

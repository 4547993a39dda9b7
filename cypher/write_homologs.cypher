// Create one batch of HOMOLOGOUS relationships. $supporter indexes the proteins of $reference.
UNWIND range(0, size($protein) - 1) AS i
MATCH (protein:GraphKit {dataset: $dataset, index: $protein[i]})
MATCH (homolog:GraphKit {dataset: $reference[i], index: $supporter[i]})
CREATE (protein)-[:HOMOLOGOUS {identity: $identity[i], coverage: $coverage[i], evalue: $evalue[i]}]->(homolog)

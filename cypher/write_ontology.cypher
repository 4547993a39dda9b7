// Create or update an Ontology node. It is written before its terms, so that those of an interrupted
// load can be found and deleted.
MERGE (ontology:GraphKit:Ontology {checksum: $ontology})
SET ontology += $properties

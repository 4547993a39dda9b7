// Delete one batch of an ontology's terms. The Ontology node is marked incomplete first and deleted
// last, so that an interrupted deletion never looks like a complete ontology.
MATCH (ontology:GraphKit:Ontology {checksum: $ontology})
SET ontology.complete = false;
MATCH (ontology:GraphKit:Ontology {checksum: $ontology})
WHERE NOT EXISTS { MATCH (term:GraphKit {ontology: $ontology}) WHERE term.index >= 0 }
DELETE ontology;
MATCH (term:GraphKit {ontology: $ontology}) WHERE term.index >= 0
WITH term LIMIT 10000
DETACH DELETE term
RETURN count(*) AS deleted_count

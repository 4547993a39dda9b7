// Create the indexes and the two lock nodes if they are missing. Every node that graphkit writes has
// the label GraphKit, and no other label is indexed or constrained.
CREATE INDEX graphkit_dataset IF NOT EXISTS FOR (node:GraphKit) ON (node.dataset, node.index);
CREATE INDEX graphkit_ontology IF NOT EXISTS FOR (node:GraphKit) ON (node.ontology, node.index);
CREATE CONSTRAINT graphkit_lock IF NOT EXISTS FOR (node:GraphKit) REQUIRE node.lock IS UNIQUE;
MERGE (:GraphKit {lock: 'writing'});
MERGE (:GraphKit {lock: 'writer'});
CALL db.awaitIndexes()

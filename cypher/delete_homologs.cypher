// Delete a dataset's HOMOLOGOUS relationships, when a reference is replaced or before relinking.
MATCH (protein:GraphKit {dataset: $dataset})-[link:HOMOLOGOUS]->() WHERE protein.index >= 0
DELETE link

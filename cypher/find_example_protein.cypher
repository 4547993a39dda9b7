// Return the default protein to show: one endpoint of the edge with the highest FS-Weight.
MATCH (protein:GraphKit {dataset: $dataset})-[edge:INTERACTS]->() WHERE protein.index >= 0
RETURN protein.id AS id ORDER BY edge.fs_weight DESC LIMIT 1

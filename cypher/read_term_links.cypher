// Return an ontology's IS_A and PART_OF links as columns.
MATCH (child:GraphKit {ontology: $ontology})-[link:IS_A|PART_OF]->(parent:GraphKit)
WHERE child.index >= 0
RETURN collect(child.index) AS child, collect(parent.index) AS parent, collect(link:PART_OF) AS part_of

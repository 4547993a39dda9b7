// Return an ontology's sorted term indices and its link count, to check its integrity.
MATCH (term:GraphKit {ontology: $ontology}) WHERE term.index >= 0
WITH term ORDER BY term.index
RETURN
  collect(term.index) AS indices,
  sum(COUNT { (term)-[:IS_A]->() } + COUNT { (term)-[:PART_OF]->() }) AS links

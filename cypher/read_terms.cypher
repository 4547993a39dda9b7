// Return an ontology's terms in index order. Columns are over ten times faster to send than rows.
MATCH (term:GraphKit {ontology: $ontology}) WHERE term.index >= 0
WITH term ORDER BY term.index
RETURN
  collect(term.id) AS id, collect(term.name) AS name,
  collect(term.aspect) AS aspect, collect(term.level) AS level

:param dataset => "yeast";
:param term => "GO:0006281";
:param most => 50;
// The proteins that are annotated with a term or its descendants, by the training evidence codes.
// Only the last row has the `graph` column, which Browser draws, so that the other rows stay short.
CYPHER 5
MATCH (dataset:GraphKit:Dataset {name: $dataset})
MATCH (term:GraphKit:Term {ontology: dataset.ontology})
WHERE term.index >= 0 AND toLower($term) IN [toLower(term.id), toLower(term.name)]
MATCH (descendant:Term)-[:IS_A|PART_OF*0..]->(term)
WITH DISTINCT dataset, descendant
MATCH path = (protein:Protein {dataset: $dataset})-[annotation:ANNOTATED {negated: false}]->(descendant)
WHERE annotation.evidence IN dataset.evidence
  AND NOT coalesce(annotation.relation, '') =~ 'colocalizes_with|acts_upstream_of(_[a-z]+_effect)?'
WITH protein, head(collect(path)) AS path, collect(DISTINCT annotation.evidence) AS codes, count(*) AS annotation_count
ORDER BY annotation_count DESC, protein.name
WITH collect({path: path, name: protein.name, codes: codes}) AS matches
WITH size(matches) AS total, matches[..$most] AS rows
UNWIND range(0, size(rows) - 1) AS i
WITH i, total, rows, rows[i] AS row
RETURN
  (i + 1) + ' of ' + total AS rank, row.name AS name,
  reduce(text = head(row.codes), code IN tail(row.codes) | text + ', ' + code) AS evidence,
  CASE i WHEN size(rows) - 1 THEN [item IN rows | item.path] END AS graph

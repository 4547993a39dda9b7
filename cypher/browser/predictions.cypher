:param dataset => "yeast";
:param protein => "YDR387C";
:param most => 30;
// The predictions that `graphkit predict --save` stored for a protein, which may be retired.
// A prediction is `current` if the dataset and its references still have the revisions that made it.
// Only the last row has the `graph` column, which Browser draws, so that the other rows stay short.
CYPHER 5
MATCH (dataset:GraphKit:Dataset {name: $dataset})
MATCH (target:GraphKit {dataset: $dataset})
WHERE target.index IS NOT NULL AND (target:Protein OR target:RetiredProtein)
  AND any(name IN [target.id, target.name] + coalesce(target.aliases, []) WHERE toLower(name) = toLower($protein))
WITH dataset, target ORDER BY target.id <> $protein, toLower(target.name) <> toLower($protein) LIMIT 1
MATCH path = (target)-[prediction:PREDICTED]->(term)
WITH dataset, path, prediction, term ORDER BY prediction.score DESC
WITH dataset, collect({path: path, term: term, prediction: prediction}) AS matches
WITH dataset, size(matches) AS total, matches[..$most] AS rows,
  COLLECT { MATCH (other:GraphKit:Dataset) RETURN other.name + '@' + other.revision } AS revisions
UNWIND range(0, size(rows) - 1) AS i
WITH dataset, revisions, i, total, rows, rows[i] AS row
WITH *, coalesce(row.prediction.revision, dataset.revision) AS revision,
  split(coalesce(row.prediction.reference_revisions, ''), ',') AS references
RETURN
  (i + 1) + ' of ' + total AS rank, row.term.name AS term, row.term.aspect AS aspect,
  row.prediction.method AS method, row.prediction.score AS score,
  row.prediction.certainty AS certainty, row.prediction.basis AS basis,
  revision, coalesce(row.prediction.loaded, dataset.loaded) AS loaded,
  revision = dataset.revision AND all(reference IN references WHERE reference IN revisions + '') AS current,
  CASE i WHEN size(rows) - 1 THEN [item IN rows | item.path] END AS graph

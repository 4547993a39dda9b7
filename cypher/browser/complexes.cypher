:param dataset => "yeast";
:param protein => "MCM2";
:param most => 10;
// The $most smallest curated complexes that a protein is in, with all of their subunits.
// Only the last row has the `graph` column, which Browser draws, so that the other rows stay short.
CYPHER 5
MATCH (target:GraphKit:Protein {dataset: $dataset})
WHERE target.index >= 0
  AND any(name IN [target.id, target.name] + target.aliases WHERE toLower(name) = toLower($protein))
WITH target ORDER BY target.id <> $protein, toLower(target.name) <> toLower($protein) LIMIT 1
MATCH (target)-[:SUBUNIT_OF]->(complex)
MATCH path = (subunit)-[:SUBUNIT_OF]->(complex)
WITH complex, subunit, path ORDER BY subunit.name
WITH complex, collect(subunit.name) AS subunits, collect(path) AS paths
ORDER BY size(subunits), complex.id
WITH collect({complex: complex, subunits: subunits, paths: paths}) AS matches
WITH size(matches) AS total, matches[..$most] AS rows
UNWIND range(0, size(rows) - 1) AS i
WITH i, total, rows, rows[i] AS row
RETURN
  (i + 1) + ' of ' + total AS rank, row.complex.id AS complex, row.complex.name AS name,
  row.subunits AS subunits,
  CASE i WHEN size(rows) - 1 THEN reduce(paths = [], item IN rows | paths + item.paths) END AS graph

:param dataset => "human";
:param protein => "TMEM41B";
:param most => 20;
// The $most genes whose profiles are most similar to a protein's, and whether each interacts with it.
// Only the last row has the `graph` column, which Browser draws, so that the other rows stay short.
CYPHER 5
MATCH (target:GraphKit:Protein {dataset: $dataset})
WHERE target.index >= 0
  AND any(name IN [target.id, target.name] + target.aliases WHERE toLower(name) = toLower($protein))
WITH target ORDER BY target.id <> $protein, toLower(target.name) <> toLower($protein) LIMIT 1
MATCH path = (target)-[link:SIMILAR_PROFILE]-(partner)
WITH path, link, partner, EXISTS { (target)-[:INTERACTS]-(partner) } AS interacts
ORDER BY link.reliability DESC, link.similarity DESC, partner.name
WITH collect({path: path, name: partner.name, link: link, interacts: interacts}) AS matches
WITH size(matches) AS total, matches[..$most] AS rows
UNWIND range(0, size(rows) - 1) AS i
WITH i, total, rows, rows[i] AS row
RETURN
  (i + 1) + ' of ' + total AS rank, row.name AS name, row.link.similarity AS similarity,
  row.link.source AS source, row.interacts AS interacts,
  CASE i WHEN size(rows) - 1 THEN [item IN rows | item.path] END AS graph

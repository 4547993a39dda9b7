:param dataset => "yeast";
:param protein => "YDR387C";
:param most => 20;
// A protein's $most direct partners with the highest FS-Weights.
// Only the last row has the `graph` column, which Browser draws, so that the other rows stay short.
CYPHER 5
MATCH (target:GraphKit:Protein {dataset: $dataset})
WHERE target.index >= 0
  AND any(name IN [target.id, target.name] + target.aliases WHERE toLower(name) = toLower($protein))
WITH target ORDER BY target.id <> $protein, toLower(target.name) <> toLower($protein) LIMIT 1
MATCH path = (target)-[edge:INTERACTS]-(partner)
WITH path, edge, partner ORDER BY edge.fs_weight DESC
WITH collect({path: path, name: partner.name, weight: edge.fs_weight, sources: edge.sources}) AS matches
WITH size(matches) AS total, matches[..$most] AS rows
UNWIND range(0, size(rows) - 1) AS i
WITH i, total, rows, rows[i] AS row
RETURN
  (i + 1) + ' of ' + total AS rank, row.name AS name, row.weight AS fs_weight,
  reduce(text = head(row.sources), source IN tail(row.sources) | text + ', ' + source) AS sources,
  CASE i WHEN size(rows) - 1 THEN [item IN rows | item.path] END AS graph

:param dataset => "yeast";
:param protein => "YDR387C";
:param partner => "";
// The experiments and publications that support a protein's edges, or only its edge to $partner.
// `origin` is the pair of proteins in another dataset from which an edge was transferred.
CYPHER 5
MATCH (target:GraphKit:Protein {dataset: $dataset})
WHERE target.index >= 0
  AND any(name IN [target.id, target.name] + target.aliases WHERE toLower(name) = toLower($protein))
WITH target ORDER BY target.id <> $protein, toLower(target.name) <> toLower($protein) LIMIT 1
MATCH (target)-[edge:INTERACTS]-(other)
WHERE any(name IN ['', other.id, other.name] + other.aliases WHERE toLower(name) = toLower($partner))
UNWIND split(edge.evidence, '\n') AS line
WITH other, edge, split(line, '\t') AS fields
RETURN
  other.name AS partner, fields[0] AS source, fields[1] AS publication,
  edge.reliability AS reliability, edge.core AS core, coalesce(fields[6], '') AS origin
ORDER BY reliability DESC, partner

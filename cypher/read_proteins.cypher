// Return a dataset's proteins as columns, in index order.
MATCH (protein:GraphKit {dataset: $dataset}) WHERE protein.index >= 0
WITH protein ORDER BY protein.index
RETURN
  collect(protein.id) AS id, collect(protein.name) AS name,
  collect(protein.description) AS description, collect(protein.aliases) AS aliases,
  collect(protein.identifiers) AS identifiers, collect(protein.mapping) AS mapping,
  collect(protein.strength) AS strength

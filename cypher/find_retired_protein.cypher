// Return the id of the retired protein with id or name $name, ignoring case. An exact id wins.
MATCH (protein:GraphKit:RetiredProtein {dataset: $dataset})
WHERE protein.index < 0 AND toLower($name) IN [toLower(protein.id), toLower(protein.name)]
RETURN protein.id AS id ORDER BY id <> $name, id LIMIT 1

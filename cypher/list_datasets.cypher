// Return the properties of all Dataset nodes, or only of the one called $name unless that is null.
MATCH (dataset:Dataset)
WHERE dataset:GraphKit AND dataset.name = coalesce($name, dataset.name)
WITH dataset ORDER BY dataset.name
RETURN collect(properties(dataset)) AS datasets

// Create or update a Dataset node in place, so that a reader always finds exactly one revision.
MERGE (dataset:GraphKit:Dataset {name: $properties.name})
SET dataset += $properties

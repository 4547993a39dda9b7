// Delete a Dataset node. The dataset's other nodes are renamed, and deleted in batches later.
MATCH (dataset:GraphKit:Dataset {name: $name})
DETACH DELETE dataset

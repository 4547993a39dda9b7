// Delete one batch of the nodes of replaced and dropped datasets, and of interrupted loads.
MATCH (node:GraphKit) WHERE node.dataset STARTS WITH '~' AND node.index IS NOT NULL
WITH node LIMIT 200
DETACH DELETE node
RETURN count(*) AS deleted_count

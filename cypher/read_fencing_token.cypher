// Return the current writer's token. Every write transaction ends with this query.
// The SET locks the node, so that the next writer cannot replace the token before the commit.
MATCH (fence:GraphKit {lock: 'writer'})
SET fence.checked = timestamp();
MATCH (fence:GraphKit {lock: 'writer'})
RETURN fence.writer AS token

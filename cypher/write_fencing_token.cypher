// Store the token of the writer that has just acquired the lock. No earlier writer can commit after
// this, so all nodes under a hidden name are garbage.
MATCH (fence:GraphKit {lock: 'writer'})
SET fence.writer = $token

// Lock the node that serializes writers, until the transaction ends or its client dies.
MATCH (lock:GraphKit {lock: 'writing'})
SET lock.taken = timestamp()

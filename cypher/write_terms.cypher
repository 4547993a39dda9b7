// Create one batch of Term nodes.
UNWIND range(0, size($index) - 1) AS i
CREATE (:GraphKit:Term {
  ontology: $ontology, index: $index[i],
  id: $id[i], name: $name[i], aspect: $aspect[i], level: $level[i]
})

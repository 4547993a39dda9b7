// Create nodes for the terms of saved predictions that this revision's ontology lacks. They belong
// to the dataset, not to the ontology.
UNWIND range(0, size($index) - 1) AS i
CREATE (:GraphKit:RetiredTerm {
  dataset: $dataset, index: $index[i], id: $term[i], name: $term_name[i], aspect: $aspect[i]
})

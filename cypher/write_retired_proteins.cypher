// Create nodes for the proteins that have saved predictions but are not in this revision.
UNWIND range(0, size($index) - 1) AS i
CREATE (:GraphKit:RetiredProtein {
  dataset: $dataset, index: $index[i], id: $protein[i], name: $protein_name[i], taxon: $taxon[i]
})

// Create one batch of Protein nodes. Taxon 0 means unknown.
UNWIND range(0, size($index) - 1) AS i
CREATE (:GraphKit:Protein {
  dataset: $dataset, index: $index[i], id: $id[i], name: $name[i], aliases: $aliases[i],
  identifiers: $identifiers[i], description: $description[i], mapping: $mapping[i],
  taxon: nullIf($taxon[i], 0), strength: $strength[i], high_throughput_degree: $high_throughput_degree[i]
})

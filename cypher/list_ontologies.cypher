// Return the stored ontologies, with the names of the datasets that use each.
MATCH (ontology:GraphKit:Ontology)
RETURN
  collect(ontology.checksum) AS checksum,
  collect(ontology.complete) AS complete,
  collect(COLLECT {
    MATCH (dataset:GraphKit:Dataset {ontology: ontology.checksum}) RETURN dataset.name ORDER BY dataset.name
  }) AS datasets

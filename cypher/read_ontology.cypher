// Return an ontology's release, and its tables of former ids, cross-references and slims as columns.
MATCH (ontology:GraphKit:Ontology {checksum: $ontology})
RETURN
  ontology.release AS release, ontology.former_ids AS id,
  ontology.former_terms AS term, ontology.former_obsolete AS obsolete,
  coalesce(ontology.xref_terms, []) AS xref_terms, coalesce(ontology.xrefs, []) AS xrefs,
  coalesce(ontology.slim_terms, []) AS slim_terms, coalesce(ontology.slims, []) AS slims

// Return the profile partners of the protein $protein_index, one row per partner and matrix.
MATCH (:GraphKit {dataset: $dataset, index: $protein_index})-[link:SIMILAR_PROFILE]-(partner)
WITH link, partner ORDER BY link.reliability DESC, link.similarity DESC, partner.index, link.source
RETURN
  collect(partner.index) AS protein, collect(link.source) AS source,
  collect(link.similarity) AS similarity, collect(link.reliability) AS reliability

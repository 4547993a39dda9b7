// Create one batch of PREDICTED relationships. A negative index is a RetiredProtein or a RetiredTerm,
// and may equal that of a Table node. $properties_code indexes $properties.
UNWIND range(0, size($protein) - 1) AS i
MATCH (protein:GraphKit {dataset: $dataset, index: $protein[i]}) WHERE protein.table IS NULL
CALL {
  WITH i MATCH (term:GraphKit {ontology: $ontology, index: $term[i]}) RETURN term
  UNION ALL
  WITH i WITH i WHERE $term[i] < 0
  MATCH (term:GraphKit {dataset: $dataset, index: $term[i]}) WHERE term.table IS NULL RETURN term
}
CREATE (protein)-[prediction:PREDICTED {score: $score[i], rounded: round($score[i], 2)}]->(term)
SET prediction += $properties[$properties_code[i]],
  prediction.certainty = CASE WHEN NOT isNaN($certainty[i]) THEN $certainty[i] END
RETURN count(*) AS created_count

// Delete the saved predictions of one method and aspect for some proteins, and then the retired
// terms that no prediction refers to any more.
MATCH (protein:GraphKit {dataset: $dataset})-[prediction:PREDICTED {method: $method}]->(term)
WHERE protein.index IN $protein_indices AND term.aspect = $aspect
DELETE prediction;
MATCH (term:GraphKit:RetiredTerm {dataset: $dataset})
WHERE term.index < 0 AND NOT EXISTS { (term)--() }
DELETE term

// Set $provenance on the predictions that 0.1 and 0.2 saved without any. See store/migrations.py.
MATCH (protein:GraphKit {dataset: $dataset})-[prediction:PREDICTED]->()
WHERE protein.index >= 0 AND prediction.revision IS NULL
SET prediction += $provenance

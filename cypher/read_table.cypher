// Return the chunks of the auxiliary table $table, in row order.
MATCH (chunk:GraphKit {dataset: $dataset}) WHERE chunk.index < 0 AND chunk.table = $table
WITH chunk ORDER BY chunk.index DESC
RETURN collect(properties(chunk)) AS chunks

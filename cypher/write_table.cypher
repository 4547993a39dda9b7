// Create one chunk of an auxiliary table, such as the sequences, with one list property per column.
// Its index is negative, to keep it out of the range of the protein indices.
CREATE (chunk:GraphKit:Table {dataset: $dataset, index: $index, table: $table})
SET chunk += $columns

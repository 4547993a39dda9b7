// Move a dataset's nodes to another name. A name that starts with ~ is hidden.
MATCH (node:GraphKit {dataset: $old_name}) WHERE node.index IS NOT NULL
SET node.dataset = $new_name

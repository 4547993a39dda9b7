"""Evaluation of prediction methods, and comparison of datasets, on in-memory data only.

An evaluation runs through these modules in order:

1. `groups` and `splits` partition the proteins into folds and mask each fold's annotations.
2. `experiment` fits a method on each fold and predicts the held-out proteins.
3. `counts` reduces the predictions to a score histogram for each protein, and `term_lists` counts
   the terms that `predict` would list for the test proteins and for `decoys`.
4. `metrics` computes Fmax, Smin, AUROC and the other metrics, with bootstrap weights.
5. `results` assembles the tables of an `Evaluation`, and `summary_text` describes them.

`scoring` applies steps 3 and 4 to another tool's predictions. `dataset_diff` and `table_diff`
list the differences between two datasets.
"""

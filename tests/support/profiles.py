"""Synthetic matrices of genes by samples, in which consecutive genes form modules."""

import numpy as np
import pandas as pd

MODULE_SIZE = 4


def make_profile_matrix(gene_count=40, sample_count=50, seed=0, noise=0.4):
    """Return the profiles of the genes P0, P1, ..., each its module's profile plus noise."""
    rng = np.random.default_rng(seed)
    modules = rng.normal(size=(gene_count // MODULE_SIZE, sample_count))
    values = modules.repeat(MODULE_SIZE, axis=0)
    values += noise * rng.normal(size=values.shape)
    return pd.DataFrame(
        values.round(3),
        index=[f"P{index}" for index in range(gene_count)],
        columns=[f"ACH-{index:06}" for index in range(sample_count)],
    )


def list_module_pairs(gene_count):
    """Return the pairs of gene indices that are in the same module."""
    return {
        (a, b) for b in range(gene_count) for a in range(b) if a // MODULE_SIZE == b // MODULE_SIZE
    }

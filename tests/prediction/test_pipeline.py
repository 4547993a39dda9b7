"""Splitting the queries of a run into tasks."""

import numpy as np

from graphkit.model import Queries
from graphkit.prediction.pipeline import AspectQueries, split_task


def make_aspect_queries(indices):
    """Return queries whose protein index is 100 more than their index in the run."""
    return AspectQueries(np.array(indices), Queries.known(np.array(indices) + 100))


def test_split_task_keeps_each_query_in_one_task_across_aspects():
    task = [make_aspect_queries([0, 1, 5, 9]), make_aspect_queries([1, 7])]

    parts = list(split_task(task, max_queries=2))

    indices = [[aspect_queries.indices.tolist() for aspect_queries in part] for part in parts]
    assert indices == [[[0, 1], [1]], [[5], [7]], [[9], []]]
    for part in parts:
        for aspect_queries in part:
            np.testing.assert_equal(aspect_queries.queries.indices, aspect_queries.indices + 100)

"""The prediction pipeline that `predict`, `annotate` and the app share.

A query is a protein to predict, and a reference is a dataset of annotated sequences. Each GO aspect
(process, function, component) has its own model, which is a fitted `Method`.

1. Search: align the queries to each reference (`Reference.search_homologs`). The caller runs this
   stage, because one pass over a reference serves many queries, and a dataset's hits are cached.
2. Score: compute a score for each term and query (`Method.compute_scores`).
3. Postprocess: apply inferred terms, taxon constraints and NOT terms, and propagate the scores up
   the ontology (`Method.predict`).
4. Select: choose the terms to report (`TermSelector.select_terms`).

`Pipeline.run_task` runs stages 2 to 4. Tasks are independent of each other, so they can run on
threads or on the workers of a cluster.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphkit.methods import Method
from graphkit.methods.base import BATCH_SIZE
from graphkit.methods.term_selection import PredictionRows, TermSelector, resolve_min_score
from graphkit.model import Queries
from graphkit.utils.arrays import Indices
from graphkit.utils.parallel import split_batches


class AspectQueries(NamedTuple):
    """The queries to score in one aspect.

    Attributes:
        indices: Ascending index of each query among all queries of the run.
        queries: The queries at those indices.
    """

    indices: Indices
    queries: Queries

    def select_range(self, start: int, stop: int) -> AspectQueries:
        """Return the queries whose index is at least `start` and less than `stop`."""
        rows = slice(*np.searchsorted(self.indices, [start, stop]))
        return AspectQueries(self.indices[rows], self.queries[rows])


# The queries for each model of a pipeline.
type Task = list[AspectQueries]


@dataclass(frozen=True, eq=False)
class Pipeline:
    """Fitted models, with the options that select among their scores.

    Attributes:
        models: One model per aspect.
        selectors: The term selector of each model.
        top: Maximum term count per query and aspect, or None for every scored term.
        threshold: Minimum score, or None for the defaults of `TermSelector`.
        novel: Whether to omit the terms that a query already has.
    """

    models: list[Method]
    selectors: list[TermSelector]
    top: int | None
    threshold: float | None = None
    novel: bool = False

    def run_task(self, task: Task) -> PredictionRows:
        """Return the selected terms, ordered by query, then by model, then best first.

        The result's `query` is an index among all queries of the run.
        """
        batch_rows: list[PredictionRows] = []
        for model, selector, aspect_queries in zip(self.models, self.selectors, task, strict=True):
            if len(aspect_queries.indices):
                batch_rows.extend(self._run_model(model, selector, aspect_queries))
        rows = PredictionRows.concatenate(batch_rows)
        return rows.sort_by(rows.query)

    def _run_model(
        self, model: Method, selector: TermSelector, aspect_queries: AspectQueries
    ) -> Iterator[PredictionRows]:
        """Yield the selected terms of each batch of one aspect's queries."""
        min_score = resolve_min_score(model, self.top, self.threshold)
        queries = model.prepare_queries(aspect_queries.queries, min_score)
        query_batches = split_batches(queries, BATCH_SIZE)
        index_batches = split_batches(aspect_queries.indices, BATCH_SIZE)
        for batch, batch_indices in zip(query_batches, index_batches, strict=True):
            rows = selector.select_terms(model, batch, self.top, self.novel, self.threshold)
            # Convert `query` from an index within the batch to an index within the run.
            yield rows._replace(query=batch_indices[rows.query])


def collect_indices(task: Task) -> Indices:
    """Return the sorted indices of the queries that `task` scores in any aspect."""
    return np.unique(np.concatenate([aspect_queries.indices for aspect_queries in task]))


def split_task(task: Task, max_queries: int = BATCH_SIZE) -> Iterator[Task]:
    """Yield consecutive parts of `task` with at most `max_queries` distinct queries each.

    Examples:
        >>> process = AspectQueries(np.array([0, 1, 2]), Queries.known([10, 11, 12]))
        >>> function = AspectQueries(np.array([1, 3]), Queries.known([11, 13]))
        >>> for subtask in split_task([process, function], max_queries=2):
        ...     print([aspect_queries.indices.tolist() for aspect_queries in subtask])
        [[0, 1], [1]]
        [[2], [3]]
    """
    for indices in split_batches(collect_indices(task), max_queries):
        yield [aspect_queries.select_range(indices[0], indices[-1] + 1) for aspect_queries in task]

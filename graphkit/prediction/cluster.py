"""Choosing where work runs: on local threads, or on the workers of a Dask cluster.

Code that can be distributed calls `map_on_executor(function, shared, items)` of `utils.parallel`.
This module installs the Dask implementation of that function. Dask is an optional dependency.
"""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import pyarrow as pa
lazy from distributed import Client

from graphkit.errors import GraphkitError
from graphkit.utils.option_names import format_option
from graphkit.utils.parallel import limit_threads, use_executor, use_single_blas_thread

# The address of a Dask scheduler, or a client that is connected to one.
type Scheduler = str | Client

_CONNECT_TIMEOUT_SECONDS = 10
# The limit on submitted tasks whose results are not yet consumed: this many per worker thread, and
# at least `_MIN_PENDING_TASKS`. It bounds the memory for items and results.
_PENDING_TASKS_PER_THREAD = 4
_MIN_PENDING_TASKS = 16


@contextmanager
def configure_execution(
    scheduler: Scheduler | None = None, jobs: int | None = None
) -> Iterator[None]:
    """Set where `map_on_executor` runs within the block, and how many local threads are used.

    BLAS uses one thread, as it does on a worker, so that results are identical everywhere.

    Args:
        scheduler: The Dask cluster for folds and batches of proteins, or None for local threads.
        jobs: Maximum count of local threads, or None for one per core.
    """
    with use_single_blas_thread(), ExitStack() as stack:
        if jobs is not None:
            if jobs < 1:
                raise GraphkitError(f"{format_option('jobs')} must be at least 1, got {jobs}.")
            stack.enter_context(limit_threads(jobs))
            # Arrow has its own thread pool, whose size is restored on exit.
            stack.callback(pa.set_cpu_count, pa.cpu_count())
            pa.set_cpu_count(jobs)
        if isinstance(scheduler, str):
            scheduler = stack.enter_context(_connect_client(scheduler))
        if scheduler is not None:
            stack.enter_context(use_executor(partial(_map_on_cluster, scheduler)))
        yield


def _connect_client(address: str) -> Any:
    """Return a `distributed.Client` for `address`, without making it Dask's default client."""
    try:
        import distributed
    except ImportError as error:
        raise GraphkitError(
            f'{format_option("scheduler")} requires Dask. Run `pip install ".[cluster]"` in '
            "graphkit's source directory."
        ) from error
    try:
        return distributed.Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GraphkitError(
            f"No Dask scheduler responds at {address}. Set {format_option('scheduler')} to the "
            "address that `dask scheduler` prints."
        ) from error


def _map_on_cluster(
    client: Any, function: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any]
) -> Iterator[Any]:
    """Yield `function(shared, item)` for each item in order, with a bounded backlog of tasks.

    Workers receive only `shared` and the items, never files or the database password.
    """
    from distributed import KilledWorker

    with warnings.catch_warnings():
        # `shared` is uploaded once, as the result of a task. Dask warns and suggests `scatter`, but
        # scattered data is lost if its worker dies, whereas a task is run again. `pure=False`
        # keeps Dask from hashing the arguments.
        warnings.filterwarnings("ignore", "Sending large graph")
        shared_future = client.submit(_unwrap_value, _Opaque(shared), pure=False)

    thread_count = sum(client.nthreads().values())
    max_pending = max(_PENDING_TASKS_PER_THREAD * thread_count, _MIN_PENDING_TASKS)
    pending: deque[Any] = deque()
    try:
        for item in items:
            future = client.submit(_run_task, function, shared_future, _Opaque(item), pure=False)
            pending.append(future)
            if len(pending) > max_pending:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except KilledWorker as error:
        raise GraphkitError(
            "Several Dask workers died while running the same task. Increase their memory limit."
        ) from error


class _Opaque:
    """A wrapper that keeps Dask from traversing a value in search of tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unwrap_value(wrapper: _Opaque) -> Any:
    return wrapper.value


def _run_task(function: Callable[[Any, Any], Any], shared: Any, item: _Opaque) -> Any:
    with limit_threads(1):  # The worker already runs one task on each of its cores.
        return function(shared, item.value)

"""Pipelined execution and the BLAS thread limit."""

import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest
import scipy.linalg  # noqa: F401  # Loads both BLAS libraries before their limits are set.
from threadpoolctl import threadpool_info, threadpool_limits

from graphkit.utils import parallel
from graphkit.utils.parallel import run_pipelined, use_single_blas_thread


def get_blas_thread_counts():
    return {
        library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"
    }


def test_run_pipelined_overlaps_items_without_shared_resources():
    barrier, completed_items = threading.Barrier(2, timeout=30), []

    def wait_for_other_item(item):
        barrier.wait()
        completed_items.append(item)

    run_pipelined(wait_for_other_item, "abcd", set)

    assert sorted(completed_items) == ["a", "b", "c", "d"]


@pytest.mark.parametrize("failing_item", ["ab", "bc", "d", "e"])
def test_run_pipelined_raises_the_error_of_any_item(failing_item):
    def raise_for_failing_item(item):
        if item == failing_item:
            raise ValueError(item)

    with pytest.raises(ValueError, match=f"^{failing_item}$"):
        run_pipelined(raise_for_failing_item, ["ab", "bc", "d", "e"], set)


def test_blas_limit_lasts_until_the_last_thread_exits():
    first_block, second_block = use_single_blas_thread(), use_single_blas_thread()
    with threadpool_limits(2, user_api="blas"), ThreadPoolExecutor(1) as other_thread:
        original_counts = get_blas_thread_counts()
        if not original_counts:
            pytest.skip("threadpoolctl cannot control this BLAS")

        other_thread.submit(first_block.__enter__).result()
        with second_block:
            other_thread.submit(first_block.__exit__, None, None, None).result()
            assert get_blas_thread_counts() == {1}

        assert get_blas_thread_counts() == original_counts


@pytest.mark.parametrize("thread_count", [1, 2])
def test_cancellation_stops_parallel_work(thread_count):
    cancelled = threading.Event()
    processed_items = []

    with parallel.cancel_on(cancelled), pytest.raises(CancelledError):
        for _ in parallel.map_in_threads(processed_items.append, range(1000), thread_count):
            cancelled.set()

    assert len(processed_items) <= 2 * thread_count + 1

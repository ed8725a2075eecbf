"""Runs a kernel on every core.

numba's own thread pool cannot be entered from two threads at once on every platform, and the node
fuses while it plans.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from active_perception_ros.jit import NUMBA_CONFIG

# A frame has too little work in it to feed more.
_MAX_THREADS = 8
_threads: int = min(NUMBA_CONFIG.NUMBA_NUM_THREADS, _MAX_THREADS)


def thread_count() -> int:
    """One a core that this process may use, or `NUMBA_NUM_THREADS`."""
    return _threads


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    global _threads
    before, _threads = _threads, min(count, _MAX_THREADS)
    try:
        yield
    finally:
        _threads = before


def share_out(work: Callable[[int], object], workers: int) -> None:
    """Call `work(worker)` on up to `workers` threads, this one included.

    `work` must `claim` items from a shared counter until none is left. A helper that is busy
    elsewhere is then simply not waited for, and none is if `work(0)` returns True to say that all
    have finished.
    """
    helpers = [_pool().submit(work, worker) for worker in range(1, workers)]
    try:
        if work(0) is True:
            helpers.clear()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_MAX_THREADS - 1, thread_name_prefix="kernel")


os.register_at_fork(after_in_child=_pool.cache_clear)

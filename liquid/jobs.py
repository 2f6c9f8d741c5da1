"""Working on several slices at once, in forked processes that share the trees."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Result = TypeVar("Result")

# In a worker, what it was forked for. Only the number of a task has to be sent to it.
_tasks: Sequence[Callable[[], object]] = ()


def cores(jobs: int) -> int:
    """How many processes to use. Only Linux can fork safely."""
    if sys.platform != "linux":
        return 1
    return jobs or len(os.sched_getaffinity(0))


@contextmanager
def started(
    tasks: Sequence[Callable[[], Result]], workers: int
) -> Iterator[list[Callable[[], Result]]]:
    """For each task, a function that waits for its result. They are begun in order."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    sys.stdout.flush()
    gc.freeze()  # or each worker's collector would copy all the pages that it shares
    pool = ProcessPoolExecutor(workers, get_context("fork"), _begin, (tasks,))
    try:
        yield [pool.submit(_run, index).result for index in range(len(tasks))]  # type: ignore[misc]
    finally:
        pool.shutdown(cancel_futures=True)
        gc.unfreeze()


def _begin(tasks: Sequence[Callable[[], object]]) -> None:
    import ctypes

    global _tasks
    _tasks = tasks
    ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG: end when the parent does


def _run(index: int) -> object:
    return _tasks[index]()

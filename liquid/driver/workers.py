"""Working on several slices at once, in forked processes that share the trees."""

from __future__ import annotations

import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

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
    tasks: Sequence[Callable[[], Result]], workers: int, deadline: float
) -> Iterator[list[Callable[[], Result | None]]]:
    """For each task, a function that waits for its result. They are begun in order.

    Once a worker is killed, or if none can be started, the tasks that are left give None. So do
    those that are not begun by the deadline.
    """
    from concurrent.futures import BrokenExecutor, CancelledError, Future, ProcessPoolExecutor
    from multiprocessing import get_context

    futures: dict[int, Future[Any]] = {}
    uncancelled: list[Future[Any]] = []

    def result(index: int) -> Result | None:
        if time.monotonic() >= deadline:
            while uncancelled:  # one that is running or done stays so
                uncancelled.pop().cancel()
        with suppress(BrokenExecutor, CancelledError):
            return futures[index].result() if index in futures else None
        return None

    sys.stdout.flush()
    with ExitStack() as stack:
        gc.freeze()  # or each worker's collector would copy all the pages that it shares
        stack.callback(gc.unfreeze)
        with suppress(BrokenExecutor, OSError, NotImplementedError):
            pool = ProcessPoolExecutor(workers, get_context("fork"), _begin, (tasks, os.getpid()))
            stack.callback(pool.shutdown, cancel_futures=True)
            for index in range(len(tasks)):
                futures[index] = pool.submit(_run, index)
        uncancelled += futures.values()
        yield [partial(result, index) for index in range(len(tasks))]


def _begin(tasks: Sequence[Callable[[], object]], parent: int) -> None:
    import ctypes

    global _tasks
    _tasks = tasks
    ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG: end when the parent does
    if os.getppid() != parent:  # it has ended already
        os._exit(1)


def _run(index: int) -> object:
    return _tasks[index]()

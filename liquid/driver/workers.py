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

from liquid.driver.program import Slice
from liquid.driver.units import deep_recursion

MIN_SHARED = 3_000  # characters of source, which take longer to check than processes to start

Result = TypeVar("Result")

# In a worker, what it was forked for. Only the number of a task has to be sent to it.
_tasks: Sequence[Callable[[], object]] = ()


@contextmanager
def ahead(
    tasks: Sequence[tuple[Slice, Callable[[], Result]]], jobs: int
) -> Iterator[list[Callable[[], Result | None]]]:
    """Starts the tasks in order, and gives for each a function that waits for its result.

    That function returns None to leave the work to the caller: if processes are not worth their
    start or cannot be started, once one is killed, or if the task is not begun by the deadline.
    """
    workers = 1
    if sys.platform == "linux":  # no other can fork safely
        workers = min(jobs or len(os.sched_getaffinity(0)), len(tasks))
    size = sum(each.size for slice, _ in tasks for each in slice.core.definitions)
    if workers <= 1 or size < MIN_SHARED:
        yield [lambda: None] * len(tasks)
        return
    from concurrent.futures import BrokenExecutor, CancelledError, Future, ProcessPoolExecutor
    from multiprocessing import get_context

    deadline, works = tasks[0][0].options.deadline, [work for _, work in tasks]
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
            pool = ProcessPoolExecutor(workers, get_context("fork"), _begin, (works, os.getpid()))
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
    """None after an error or a fault, which the parent then meets again and reports."""
    with suppress(Exception), deep_recursion(""):
        return _tasks[index]()
    return None

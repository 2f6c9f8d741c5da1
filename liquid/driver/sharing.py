"""Sharing the work on slices among processes, when that is worth their start."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from liquid.driver import workers
from liquid.driver.program import Slice
from liquid.driver.units import deep_recursion

LEAST_SHARED = 3_000  # characters of source, which take longer to check than processes to start

Result = TypeVar("Result")


@contextmanager
def ahead(
    tasks: Sequence[tuple[Slice, Callable[[], Result]]], processes: int
) -> Iterator[Sequence[Callable[[], Result | None]]]:
    """For each task, a function that waits for its result. None leaves the work to the caller."""
    count = min(workers.cores(processes), len(tasks))
    size = sum(each.contents.size for slice, _ in tasks for each in slice.core.definitions)
    if count > 1 and size >= LEAST_SHARED:
        deadline = tasks[0][0].options.deadline
        with workers.started(
            [partial(_apart, work) for _, work in tasks], count, deadline
        ) as waits:
            yield waits
    else:
        yield [lambda: None] * len(tasks)


def _apart(work: Callable[[], Result]) -> Result | None:
    """An error or a fault is found again by the first process, which knows whose it is."""
    with suppress(Exception), deep_recursion(""):
        return work()
    return None

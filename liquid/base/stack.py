"""Room on Python's own stack, for the passes' deep recursion."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

Args = ParamSpec("Args")
Result = TypeVar("Result")

_SLOTS = 1 << 18  # a power of two, so that the frame needs a chunk of twice its size


def with_roomy_stack(function: Callable[Args, Result]) -> Callable[Args, Result]:
    """CPython keeps frames in chunks of 16 KiB. A call that crosses the end of one maps a new
    chunk, and its return unmaps that, at the cost of a hundred calls. So the function is called
    from one huge frame, whose chunk has room for thousands more."""

    def call(*args: Args.args, **keywords: Args.kwargs) -> Result:
        return function(*args, **keywords)

    call.__code__ = call.__code__.replace(co_stacksize=_SLOTS)
    return wraps(function)(call)

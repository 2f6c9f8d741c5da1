"""The time limit: ending any work at a deadline, which is a reading of the monotonic clock."""

from __future__ import annotations

import math
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

TICK = 0.02  # seconds of CPU time between looks at the clock
_GENERATOR = 0x20  # `inspect.CO_GENERATOR`, without that slow import

_deadline = math.inf  # of the main thread, which is the one that signals reach


class OutOfTime(BaseException):
    """The deadline has passed. Any call may raise it, so `except Exception` must not catch it."""


def check(deadline: float) -> None:
    if time.monotonic() >= deadline:
        raise OutOfTime


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """Raises `OutOfTime` in the block once the deadline has passed, whatever pass is at work.

    What the block was changing is then half done, and must not be used. Within another such block
    it takes the place of that one's deadline. Without a timer, on Windows or outside the main
    thread, the block ends only where it calls `check`.
    """
    global _deadline
    check(deadline)
    if deadline == math.inf or not _listen():
        yield
        return
    outer, _deadline = _deadline, deadline
    signal.setitimer(signal.ITIMER_VIRTUAL, TICK, TICK)
    try:
        yield
    except Exception:
        check(deadline)  # it may have come from cleaning up after the interruption
        raise
    finally:
        _deadline = outer
        if outer == math.inf:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _listen() -> bool:
    """Installs the timer's handler for good, since a late tick with none would end the process."""
    try:
        signal.signal(signal.SIGVTALRM, _tick)
    except (AttributeError, ValueError):
        return False
    return True


def _tick(*_: object) -> None:
    if time.monotonic() >= _deadline:
        sys.setprofile(_stop_at_a_call)


def _stop_at_a_call(frame: FrameType, event: str, _: object) -> None:
    """Raises `OutOfTime` at a call of liquid's own code. Z3's bindings count references by hand,
    and in a generator that is being freed Python would only print the exception."""
    module = frame.f_globals.get("__name__", "")
    is_call = event == "call" and not frame.f_code.co_flags & _GENERATOR
    if time.monotonic() < _deadline:  # the block has ended meanwhile
        sys.setprofile(None)
    elif is_call and module.startswith("liquid.") and module != __name__:
        raise OutOfTime

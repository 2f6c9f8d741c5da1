"""What the fuzzer reports, and calling the checker so that crashes and hangs are reported too."""

from __future__ import annotations

import signal
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.fuzzing.projects.tree import Project

MAX_SECONDS = 20  # of CPU time, so that load makes no difference


@dataclass(frozen=True)
class Case:
    text: str
    mode: str = "default"  # or "ideal" or "strict"
    origin: str = "generated"
    # Start with the richest model. Otherwise the search for a witness comes first, and most
    # programs that can fail never meet the rules for data structures.
    deep: bool = False


@dataclass(frozen=True)
class Fault:
    kind: str
    detail: str
    case: Case | Project


class _TooSlow(BaseException):
    """Not an `Exception`, so that no handler in the checker takes it."""


def _interrupt(*_: object) -> None:
    raise _TooSlow


@contextmanager
def watched(case: Case | Project, faults: list[Fault]) -> Iterator[None]:
    """Ends the block with a fault if it raises or takes too long."""
    previous = signal.signal(signal.SIGPROF, _interrupt)
    signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS, 1)
    try:
        yield
    except _TooSlow:
        faults.append(Fault("slow", f"over {MAX_SECONDS} s", case))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        kind = f"crash-{type(error).__name__}-{Path(frame.filename).stem}-{frame.name}"
        faults.append(Fault(kind, traceback.format_exc(-6), case))
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)

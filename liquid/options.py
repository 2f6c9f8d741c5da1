"""What the user can choose about a check."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence

from liquid.base.record import Record, Tag, replaced

LAST_RESORT = 300.0  # seconds for each program, if there is no timeout


class FrontEnd(Tag):
    """Where types come from."""

    AUTO = "auto"
    BUILTIN = "builtin"
    OCAML = "ocaml"


class Options(Record):
    """Each field but the last is a flag of `liquid check`."""

    qualifiers: Sequence[str] = ()  # paths, or the names of the sets that come with liquid
    default_qualifiers: bool = True
    side_qualifiers: bool = True
    discover: bool = True
    entries: Sequence[str] = ()
    include: Sequence[str] = ()  # folders of other libraries' .mli files
    exclude: Sequence[str] = ()  # paths to leave out of a folder, perhaps with wildcards
    front_end: str = FrontEnd.AUTO
    library: bool = False
    program: bool = False  # the files are all there is, so what one uses of another is no entry
    ideal: bool = False
    strict: bool = False
    effort: int = 1  # how many times the usual work may go into checks that are hard to prove
    types: bool = False
    hovers: bool = False  # the type of each variable where it is bound, for a view that shows them
    certificate: bool = False
    timeout: float | None = None  # seconds for the whole run; with none, each program has its own
    jobs: int = 1  # processes; 0, which is the command line's default, for one on each core
    cache: bool = True
    deadline: float = math.inf  # when the timeout ends, once the run has `begun`

    @property
    def time_limit(self) -> float:
        return LAST_RESORT if self.timeout is None else self.timeout

    def begun(self) -> Options:
        """The timeout runs from the first call."""
        if self.timeout is None:
            return self
        return replaced(self, deadline=min(self.deadline, time.monotonic() + self.timeout))

    def deadline_from_now(self) -> float:
        """For a program on which work is about to start."""
        return min(self.deadline, time.monotonic() + self.time_limit)

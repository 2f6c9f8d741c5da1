"""What the search gives back."""

from __future__ import annotations

from liquid.record import Record
from liquid.source import Span


class Witness(Record):
    """Under `ocaml`, `setup`, then the file, then `let _ = (call)` fails."""

    setup: str
    call: str
    message: str  # the values at the failure
    calls: tuple[tuple[str, Span], ...]  # who was called and where, outermost first
    values: tuple[tuple[str, str], ...]  # variables that matter at the failure
    wrapped: bool  # whether an integer operation wrapped around on the way

"""What the search gives back."""

from __future__ import annotations

from collections.abc import Mapping

from liquid.base.record import Record
from liquid.base.source import Span
from liquid.logic.horn import Check
from liquid.witness.choices import Literals


class Witness(Record):
    """Under `ocaml`, `setup`, then the file, then `let _ = (call)` fails.

    With `files`, `setup` is a first file that the others open, and the call is in a last one.
    If `caught`, the check fails on that run but the run does not, so it refutes nothing.
    """

    setup: str
    call: str
    message: str  # the values at the failure
    calls: tuple[tuple[str, Span], ...]  # who was called and where, outermost first
    values: tuple[tuple[str, str], ...]  # variables that matter at the failure
    wrapped: bool  # whether an integer operation wrapped around on the way
    files: tuple[str, ...]  # in the order of linking, if there are several
    caught: tuple[Span, str] | None  # the `try` or `match` that gets the failure, and in words
    rivals: tuple[Check, ...]  # that fail instead if operands are evaluated in another order
    choices: Mapping[str, int] = {}  # that make this run
    literals: Literals | None = None  # which some of those index
    others: tuple[Witness, ...] = ()  # that fail there too, through other entries


class Findings(Record):
    witnesses: dict[Check, Witness]
    obstacle: str = ""  # what the top level does, if that kept every run from getting past it

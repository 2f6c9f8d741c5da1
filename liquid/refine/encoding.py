"""The choices that decide which constraints a program has."""

from __future__ import annotations

from collections.abc import Collection, Container, Mapping
from typing import Any

from liquid.base.record import Record, replaced
from liquid.core.tree import Apply, Expr, Step
from liquid.logic.horn import Check
from liquid.report import Kind
from liquid.typed.tree import Binder

BITS = 63
MAX_INT: int = 2 ** (BITS - 1) - 1
MIN_INT = -MAX_INT - 1
MAX_ARRAY_LENGTH = 2**54 - 1
MAX_STRING_LENGTH = 8 * MAX_ARRAY_LENGTH - 1
MAX_RANDOM_BOUND = 2**30 - 1
# Refinements and messages call these by their names.
LIMITS = {
    "max_int": MAX_INT,
    "min_int": MIN_INT,
    "Sys.max_array_length": MAX_ARRAY_LENGTH,
    "Sys.max_string_length": MAX_STRING_LENGTH,
}

Operation = Apply | Step


class _Everything(Container[Operation]):
    def __contains__(self, _: object, /) -> bool:
        return True


EVERY_OPERATION: Container[Operation] = _Everything()


class Encoding(Record):
    """Unless it is `ideal`, integers and lengths are bounded, and an operation that may overflow
    is either among those `wrapping` or taken to be exact, with a goal that says that it fits."""

    ideal: bool
    wrapping: Container[Operation] = ()
    huge_runs: bool = True  # or else only the runs that growth.py describes count
    ordered_entries: bool = True  # whether a type variable that callers choose is totally ordered
    inline: Collection[Binder] = ()  # the functions that are checked anew at each call
    # Checks that a run may get past without meeting them, and that must not be relied on after.
    doubted: Collection[Check] = ()
    # Whether templates also relate a node to those below it, an element to its index and a
    # record's cells to each other, and every function that can be a measure is one.
    relational: bool = False
    # Whether the types nested in a large record or variant have no κs, and closed types have
    # invariants instead.
    shallow: bool = False
    # Whether loops and functions have κs over the elements of the sequences that they go through.
    segments: bool = False
    # It is relational only for the printed types, which a measure that nobody asked for, or the
    # order of a literal's constants, would fill with accidents.
    for_show: bool = False
    # The expressions and bindings whose values are recorded, each with those of some variables.
    watched: Mapping[Expr | Binder, Collection[Binder]] = {}
    # Whether a run may go on after it has run out of memory or stack.
    exhaustible: bool = False

    @property
    def richness(self) -> tuple[bool, bool, int]:
        return self.relational, self.segments, len(self.inline)

    @property
    def doubts_specs(self) -> bool:
        return any(check.kind is Kind.SPEC for check in self.doubted)

    def but(self, **changes: Any) -> Encoding:
        return replaced(self, **changes)

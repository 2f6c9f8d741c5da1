"""What a library function does beyond its type. library/stdlib.mlq says what each one means."""

from __future__ import annotations

from enum import StrEnum, auto

from liquid.typed.tree import External


class Attribute(StrEnum):
    SUFFICIENT = auto()
    DEFERRED = auto()
    SUSPENDS = auto()
    UNCHECKED = auto()
    WRAPS = auto()
    BOUNDED = auto()
    COUNTS = auto()
    WRITES = auto()
    REENTRANT = auto()
    TOTAL = auto()
    ALLOCATES = auto()
    PURE = auto()
    READS = auto()
    PRINTS = auto()
    BORROWS = auto()
    FRESH = auto()
    RESIZES = auto()
    TRAVERSES = auto()
    SPAWNS = auto()
    INTERRUPTS = auto()
    REGISTERS = auto()
    FORGES = auto()
    CASTS = auto()
    UNMARSHALS = auto()
    GETS = auto()
    SETS = auto()
    VISITS = auto()
    FOR_ALL = auto()
    EXISTS = auto()
    SELECTS = auto()
    FINDS = auto()
    TABULATES = auto()
    FOLDS = auto()
    PERMUTES = auto()
    KEEPS_ORDER = auto()
    REVERSES = auto()
    SORTS = auto()


def has(value: External | None, *any_of: Attribute) -> bool:
    declared = value and value.declared
    return bool(declared and not set(any_of).isdisjoint(declared.attributes))

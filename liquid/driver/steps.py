"""The table of what to try on the checks of a slice, cheapest first."""

from __future__ import annotations

from enum import Enum, auto

from liquid.base.record import Record, Tag
from liquid.solve.solver import Strategy


class Reach(Enum):
    """Which constraints are generated and solved."""

    CALLEES = auto()  # the cone of the open checks, with each function's arguments unknown
    CALLERS = auto()  # their cone through callers and shared data too, as far as its budget goes
    WHOLE = auto()  # all of the slice's


class Enrichment(Tag):
    """What an encoding adds to the one before it."""

    STRUCTURE = "relations within data"
    SEGMENTS = "array segments"
    PER_CALL = "templates per call"


class Best(Enum):
    SO_FAR = auto()  # the encoding that has proved most


class Step(Record):
    """A new encoding also gets the strategies that have helped so far."""

    reach: Reach
    encoding: Enrichment | Best | None
    strategy: Strategy


_LATER = (Strategy.SPACER, Strategy.SUMS, Strategy.SPLITS, Strategy.PRODUCTS)

OF_A_SMALL_SLICE = (
    Step(Reach.WHOLE, None, Strategy.QUALIFIERS),
    Step(Reach.WHOLE, None, Strategy.AFFINE),
    *[Step(Reach.WHOLE, each, Strategy.QUALIFIERS) for each in Enrichment],
    *[Step(Reach.WHOLE, Best.SO_FAR, each) for each in (Strategy.AFFINE, *_LATER)],
    *[Step(Reach.WHOLE, None, each) for each in _LATER],
    *[Step(Reach.WHOLE, e, s) for e in Enrichment for s in (Strategy.AFFINE, Strategy.SPACER)],
)
OF_A_LARGE_SLICE = (
    Step(Reach.CALLEES, None, Strategy.QUALIFIERS),
    Step(Reach.CALLERS, None, Strategy.QUALIFIERS),
    Step(Reach.CALLEES, None, Strategy.AFFINE),
    Step(Reach.CALLERS, None, Strategy.AFFINE),
    *[Step(Reach.CALLERS, each, Strategy.QUALIFIERS) for each in Enrichment],
    *[Step(Reach.CALLERS, Best.SO_FAR, each) for each in (Strategy.AFFINE, *_LATER)],
)

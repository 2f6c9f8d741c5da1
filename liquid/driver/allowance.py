"""How much work may go into the checks that the first strategy leaves.

It is counted in Z3's units, of which a second has about five million.
"""

from __future__ import annotations

from liquid.driver.program import LARGE, Slice

SMALL_PROGRAM_WORK = 24_000_000
SLICE_WORK, CHARACTER_WORK = 500_000, 10
SHARED_WORK = 6_000_000  # by the slices of a program that is just large
SELF_CONTAINED_WORK = 3_000_000


def allowance(slice: Slice, has_failed: bool) -> int:
    """Most checks that a large program has left are beyond any strategy, since they depend on code
    that is not there, or on intended preconditions. So it gets little, though a short slice that
    uses no such code and that no run `has_failed` gets some more."""
    if not slice.is_large:
        return slice.options.effort * SMALL_PROGRAM_WORK
    rounded = 1 << slice.program.size.bit_length()  # so that an edit seldom affects other slices
    work = SLICE_WORK + CHARACTER_WORK * slice.size + SHARED_WORK * LARGE * slice.size // rounded**2
    if slice.size < LARGE and not has_failed and all(e.declared for e in slice.core.externals):
        work += SELF_CONTAINED_WORK
    return slice.options.effort * work

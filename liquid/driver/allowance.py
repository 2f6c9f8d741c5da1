"""How much work may go into the checks that the first strategy leaves.

It is counted in Z3's units, of which a second has about five million.
"""

from __future__ import annotations

from liquid.driver.program import LARGE, Slice

SMALL_PROGRAM_WORK = 24_000_000
SLICE_WORK, CHARACTER_WORK = 500_000, 10
SHARED_WORK = 6_000_000  # by the slices of a program that is just large
PROMISING_WORK = 3_000_000  # for a short slice


def allowance(slice: Slice, has_failed: bool) -> int:
    """Most checks that a large program has left are beyond any strategy, since they depend on code
    that is not there, or on intended preconditions. So it gets little. A slice is more promising
    if it uses no such code, and no run `has_failed`."""
    is_self_contained = all(each.declared for each in slice.core.externals)
    if not slice.is_large:  # one bug should not cost the proofs around it
        return slice.options.effort * SMALL_PROGRAM_WORK // (1 if is_self_contained else 2)
    is_promising = is_self_contained and not has_failed and slice.size < LARGE
    rounded = 1 << slice.program.size.bit_length()  # so that an edit seldom affects other slices
    work = SLICE_WORK + CHARACTER_WORK * slice.size + SHARED_WORK * LARGE * slice.size // rounded**2
    return slice.options.effort * (work + PROMISING_WORK * is_promising)

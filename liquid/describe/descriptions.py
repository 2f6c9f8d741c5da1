"""The types and hovers of a program, from those of its slices."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from liquid.base.clock import OutOfTime, until
from liquid.describe.hovers import Hovers
from liquid.describe.value_types import refinements, value_types
from liquid.driver.outcomes import Decided, Described
from liquid.driver.program import Program, Slice
from liquid.driver.slices import Slices, overlapping
from liquid.driver.strategy import Verification
from liquid.report import Description, Outcome
from liquid.solve.solver import STRATEGIES


def describe(
    slice: Slice, outcomes: Sequence[Outcome], verification: Verification | None = None
) -> Description:
    """`slice` must have every call that its functions get. `outcomes` are of the slices in it."""
    types = hovers = None
    with suppress(OutOfTime), until(slice.program.deadline()):
        used = {name for each in outcomes if each.statistics for name in each.statistics.strategies}
        strategies = [each for each in STRATEGIES if each in used]
        relational = any(each.relational for each in outcomes)
        checks = [check for each in outcomes for check in each.checks]
        wanted = slice.options.types
        types = refinements(slice, strategies, relational, checks) if wanted else ()
        if slice.options.hovers:
            known = types if wanted and not slice.core.vals else None  # a hover quotes no `val`
            hovers = Hovers(slice, verification or Verification(slice), known).of_bindings()
        else:
            hovers = ()
    return Description(types, hovers)


def gather(program: Program, slices: Decided) -> Described:
    """If the time ran out only on hovers, there are none: the verdict does not need them."""
    found = [outcome.description for _, outcome in slices]
    found += _of_overlapping(program, dict(slices))
    if any(each.types is None for each in found):
        raise OutOfTime
    refined = [one for each in found for one in each.types or ()]
    hovers = defaultdict(list)
    if all(each.hovers is not None for each in found):
        every = [one for each in found for one in each.hovers or ()]
        for hover in sorted(every, key=lambda h: (h.location.line, h.location.column)):
            hovers[hover.location.path].append(hover)
    types = value_types(program.whole(), refined) if program.options.types else {}
    return types, {unit: tuple(hovers[unit.given.program.path]) for unit in program.units}


def _of_overlapping(program: Program, outcomes: dict[Slice, Outcome]) -> Iterator[Description]:
    if groups := overlapping(list(outcomes)):
        slices = Slices(program)
        for group in groups:
            joined = slices.joined(group)
            with joined.solving():
                yield describe(joined, [outcomes[slice] for slice in group])
            for name, seconds in joined.seconds.items():
                program.seconds[name] = program.seconds.get(name, 0.0) + seconds

"""Verifying a weakened program slice by slice, and adding up what the slices find."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from functools import partial

from liquid.base.clock import until
from liquid.base.record import Record
from liquid.base.source import Span
from liquid.driver.cache_keys import slice_key
from liquid.driver.program import Problem, Program, Slice
from liquid.driver.slices import Slices
from liquid.driver.steps import Reach
from liquid.driver.strategy import Verification
from liquid.driver.workers import ahead
from liquid.logic.horn import Check
from liquid.refine.encoding import Encoding
from liquid.report import Kind

Extent = tuple[str, int, int]  # a span, in a form that can pass between processes


def extent_of(span: Span) -> Extent:
    return span.source.path, span.start, span.end


def _needs_proof(check: Check, hopeless: Collection[Check]) -> bool:
    """False for a check that stays in the result anyway, and so stops any run that fails it."""
    stays = check.kind in (Kind.ASSERT, Kind.MATCH, Kind.SIZE) or check in hopeless
    return check.unchecked or not stays


class _Verification(Verification):
    def __init__(self, slice: Slice, hopeless: Collection[Check]) -> None:
        self._hopeless = hopeless
        super().__init__(slice)

    def _problem(
        self, encoding: Encoding, reach: Reach, focus: Collection[Check] | None
    ) -> Problem:
        problem = super()._problem(encoding.but(exhaustible=True), reach, focus)
        goals = problem.constraints.system.goals
        goals[:] = [goal for goal in goals if _needs_proof(goal.check, self._hopeless)]
        return problem

    def _refute(
        self, unproved: Collection[Check], assumed: Collection[Check], thorough: bool
    ) -> None:
        """The quick search saves work. No witness is shown, so the other is of no use."""
        if not thorough:
            super()._refute(unproved, assumed, thorough)


class _Found(Record):
    """In one slice. A check is its index among those of the slice."""

    failed: list[int]
    assumed: dict[int, list[str]]
    reached: list[int]
    unsound: list[Extent]


# For one text, whose next weakening leaves most slices as they were.
Memory = dict[Hashable, _Found]


class Findings:
    """A check is proved only if it is in every slice that has it, and reached if it is in any.

    The `hopeless` accesses are those on which an earlier proof has failed.
    """

    def __init__(
        self, program: Program, accesses: set[Check], hopeless: set[Check], memory: Memory
    ) -> None:
        accesses = {each for each in accesses if _needs_proof(each, hopeless)}
        keys = {slice: _key(slice) for slice in Slices(program).parts if _matters(slice, accesses)}
        new = [slice for slice, key in keys.items() if key not in memory]
        tasks = [(slice, partial(_verify, slice, accesses, hopeless)) for slice in new]
        with ahead(tasks, program.options.jobs) as waits:
            for wait, (slice, work) in zip(waits, tasks, strict=True):
                memory[keys[slice]] = wait() or work()
        found = [(slice.core.checks, memory[key]) for slice, key in keys.items()]
        self.failed = {checks[index] for checks, each in found for index in each.failed}
        self.assumed = {checks[i]: why for checks, each in found for i, why in each.assumed.items()}
        self.reached = {checks[index] for checks, each in found for index in each.reached}
        self.unsound = [claim for _, each in found for claim in each.unsound]
        tried = {check for checks, _ in found for check in checks if _needs_proof(check, hopeless)}
        self.proved = {check for check in tried if not check.handled} - self.failed


def _key(slice: Slice) -> Hashable:
    """The same trees, at the same places."""
    spans = [check.span for check in slice.core.checks]
    key = slice_key(slice, spans)
    return (key, *map(extent_of, spans)) if key else slice


def _matters(slice: Slice, accesses: set[Check]) -> bool:
    """Whether it has an access, or a claim that a proof could rest on."""
    core = slice.core
    return bool(core.vals or core.invariants) or not accesses.isdisjoint(core.checks)


def _verify(slice: Slice, accesses: set[Check], hopeless: set[Check]) -> _Found:
    with slice.solving(), until(slice.program.deadline()):  # a worker has no timer of its parent's
        return _findings(_Verification(slice, hopeless), accesses)


def _findings(verification: Verification, accesses: set[Check]) -> _Found:
    if not accesses.isdisjoint(verification.assumed):
        verification.model_overflow(thorough=True)  # dear, so only if of use
    assumed = verification.assumed
    failed = {*verification.unproved, *assumed, *verification.ideal_only}
    reached: list[Check] = []
    for attempt, checks in verification.proofs.shares().items():
        real, wanted = verification.overflow(attempt).real, accesses.intersection(checks)
        failed.update(real.failures.keys() & checks)
        goals = [goal for goal in real.solver.system.goals if goal.check in wanted]
        alive = real.solver.reachable([goal.context for goal in goals])
        reached += [goal.check for goal in goals if goal.context in alive]
    numbers = {check: index for index, check in enumerate(verification.slice.core.checks)}
    return _Found(
        [numbers[check] for check in failed if check in numbers],
        {numbers[check]: why for check, why in assumed.items() if check in accesses},
        [numbers[check] for check in reached],
        [extent_of(check.required_by) for check in failed if check.required_by],
    )

"""Checking a small program as a large one is checked."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from unittest.mock import patch

from liquid.core.analysis import slicing
from liquid.driver import allowance, program
from liquid.driver.refutation import Refutation
from liquid.refine import templates
from liquid.refine.generate import Constraints, generate


@contextmanager
def as_large() -> Iterator[None]:
    """On cones, with closed types, and with shallow templates for all but the smallest types.

    There is no quick search: a check that it refutes gets no later step, which hides wrong proofs.
    """
    search = Refutation.search

    def only_thorough(self, unproved, assumed, thorough):
        if thorough:
            search(self, unproved, assumed, thorough)

    with (
        patch.multiple(program, LARGE=0, LARGE_WITH_MEASURES=0),
        patch.object(allowance, "SLICE_WORK", 3_000_000),
        patch.object(templates, "LARGEST_SHALLOW", 4),
        patch.object(Refutation, "search", only_thorough),
    ):
        yield


@contextmanager
def as_large_and_audited() -> Iterator[None]:
    """It is also cut into slices, and all that is generated on demand is audited."""

    def audited(*args) -> Constraints:
        if (twin := generate(*args)).demand:
            _audit(twin)
        return generate(*args)

    with (
        as_large(),
        patch.multiple(slicing, SMALL_PROGRAM=0, LARGE_SLICE=0, SMALL_FUNCTION=120),
        patch.object(program, "generate", audited),
    ):
        yield


def _audit(whole: Constraints) -> None:
    """Runs every task. One that a real run leaves out may add neither a goal to a check that has
    been asked for, nor a clause to such a κ, of which the agenda itself complains."""
    demand, system, random = whole.demand, whole.system, Random(len(whole.system.kvars))
    assert demand
    counts = {}
    for check in random.sample(whole.checks, len(whole.checks)):
        demand.goals_of([check])
        counts[check] = sum(goal.check is check for goal in system.goals)
        for kvar in random.sample(system.kvars, min(len(system.kvars), 3)):
            list(demand.agenda.clauses(kvar))
    for kvar in random.sample(system.kvars, len(system.kvars)):
        list(demand.agenda.clauses(kvar))
    demand.everything()
    for kvar in system.kvars:
        list(demand.agenda.clauses(kvar))
    for check, count in counts.items():
        assert sum(goal.check is check for goal in system.goals) == count, "a goal came too late"

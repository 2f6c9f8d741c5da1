"""Which of the functions in doubt no run calls. Each such one makes an entry."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from contextlib import closing

from liquid.core.tree import Lambda
from liquid.core.walk import nodes_of
from liquid.driver.escalation import first_encoding
from liquid.driver.program import Problem, Slice
from liquid.driver.steps import Reach
from liquid.driver.strategy import Verification
from liquid.logic.calls import CallChains
from liquid.logic.cone import Cone
from liquid.logic.horn import Check, Context, Goal, Role
from liquid.logic.influence import Influence
from liquid.logic.terms import FALSE
from liquid.refine.encoding import Encoding
from liquid.report import Kind
from liquid.solve.solver import Solver


def maybe_uncalled(functions: Collection[Lambda], verification: Verification) -> set[Lambda]:
    """A cone leaves out conditions and calls, so it cannot show that a function is called. That
    matters to a proof that follows callers and shared data, which a new entry may spoil."""
    found: set[Lambda] = set()
    follows_callers = False
    for attempt, checks in verification.proofs.shares().items():
        found |= _uncalled(functions, attempt.problem, attempt.solver)
        proves = any(check not in attempt.failures for check in checks)
        follows_callers |= proves and attempt.problem.reach is Reach.CALLERS
    if functions and follows_callers and not _all_have_calls(verification.slice, functions):
        return set(functions)
    return found


def plainly_uncalled(slice: Slice) -> set[Lambda]:
    """The functions in doubt that no run calls, whatever the data holds and whichever checks fail.

    No invariant is sought. A sort that swaps nothing, since its one test array happens to be in
    order, still uses its `swap`.
    """
    if not (in_doubt := slice.in_doubt()):
        return set()
    with slice.solving():
        if slice.is_large and _all_have_calls(slice, in_doubt):
            return set()
    encoding = Encoding(slice.options.ideal, doubted=set(slice.core.checks), shallow=slice.is_large)
    problem = slice.problem(encoding)
    solver = problem.solver(keep=lambda kvar: kvar.role in (Role.CELL, Role.INSTANCE))
    solver.use_no_candidates()
    with closing(solver.smt), slice.phase("solve"):
        return _uncalled(in_doubt, problem, solver)


def _uncalled(functions: Iterable[Lambda], problem: Problem, solver: Solver) -> set[Lambda]:
    """Of a cone, only those that are in it."""
    bodies = {each: problem.constraints.bodies.get(each, []) for each in functions}
    if cone := problem.cone:
        images = {each: cone.images(starts) for each, starts in bodies.items()}
        bodies = {f: own for f, own in images.items() if own and len(own) == len(bodies[f])}
    alive = solver.reachable([start for starts in bodies.values() for start in starts])
    return {function for function, starts in bodies.items() if alive.isdisjoint(starts)}


def _all_have_calls(slice: Slice, functions: Collection[Lambda]) -> bool:
    """Whether each has a chain of calls, none of which stands under conditions that conflict."""
    whole = slice.on_demand(first_encoding(slice))
    assert whole.demand
    definitions = slice.core.definitions
    homes = [d for d in definitions if any(n in functions for n in nodes_of(*d.statements))]
    calls: dict[Context, None] = {}
    with slice.phase("generate"):
        whole.demand.code_of(homes)
        chains = CallChains(whole.demand.agenda)
        for function in functions:
            chains.forget_misses()
            if not (chain := next(filter(None, map(chains.to, whole.bodies[function])), None)):
                return False
            calls |= chain
        check = Check(Kind.ASSERT, next(iter(functions)).params[0].span)
        goals = [Goal(each, FALSE, check) for each in calls]
        influence = Influence(whole.demand.agenda, (), 0)
        influence.add(goals)
        cone = Cone(whole.system, influence, goals, {each.span for each in slice.core.checks})
    solver = Solver(cone.system, (), (), exact=True)
    solver.use_no_candidates()
    contexts = [goal.context for goal in cone.system.goals]
    with closing(solver.smt), slice.phase("solve"):
        return solver.reachable(contexts).issuperset(contexts)

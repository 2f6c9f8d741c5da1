"""The typing rules for branches and loops."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from liquid.base.source import Span
from liquid.core import tree as core
from liquid.core.signatures import library_function
from liquid.core.walk import size
from liquid.logic.horn import Role
from liquid.logic.origins import Rule
from liquid.logic.terms import (
    FALSE,
    TRUE,
    Term,
    add,
    at_most,
    choose,
    conjoin,
    implies,
    negate,
    number,
)
from liquid.refine.generator import Generator
from liquid.refine.heap.loops import Loop
from liquid.refine.joins import join
from liquid.refine.rules.comparison import term_of
from liquid.refine.rules.operands import operands
from liquid.refine.state import Outcome, State, Unreachable
from liquid.refine.types import OPAQUE, Scalar, Tuple
from liquid.typed import types as ml

MAX_PATHS, SMALL_ARM = 4, 12
_SIDES = Rule.HOLDS, Rule.FAILS


def conditional(g: Generator, node: core.Cond, state: State) -> list[Outcome]:
    """T-If: each branch knows that its condition held and that the earlier ones did not."""
    found: list[Outcome] = []
    rest: State | None = state
    for condition, body in node.branches:
        if rest is None:
            break
        if isinstance(condition, core.Test) and isinstance(condition.heads[0], core.Interval):
            # They exclude each other anyway, and there may be a thousand of them.
            holds = term_of(g.synth(condition, state)[1])
            with g.at(Rule.CASE, place_of(condition)):
                taken, rest = _assuming(state, holds), _assuming(rest, negate(holds))
        else:
            taken, rest = _split(g, condition, rest)
        found += g.paths(body, taken) if taken else []
    return found + g.paths(node.otherwise, rest) if rest else found


def dispatch(g: Generator, node: core.Dispatch, state: State) -> list[Outcome]:
    """T-Match: an arm knows what holds on all the paths of the decision tree that reach it."""
    g.arrivals.update({target: [] for target, _ in node.arms})
    found = g.paths(node.body, state)
    for target, body in node.arms:
        for together in _grouped(g, g.arrivals.pop(target), body, state):
            types = ml.Product(tuple([binder.type for binder in target.binders]))
            names = tuple([binder.name for binder in target.binders])
            with g.at(Rule.BRANCHES, place_of(node)):
                start, bound = join(g, state, together, types, Role.JOIN, names)
            start = start.but(setting=state.setting)
            assert isinstance(bound, Tuple)
            for binder, value in zip(target.binders, bound.items, strict=True):
                if g.values[binder] is not value:
                    start = g.bind(binder, value, start)
            found += g.paths(body, start)
    return found


def for_loop(g: Generator, node: core.For, state: State) -> State:
    """T-For: the invariant holds of the first index, and each iteration hands it to the next."""
    state, limits = operands(g, [node.first, node.last], state)
    first, last = map(term_of, limits)
    low, high = (first, last) if node.upward else (last, first)
    step = number(1 if node.upward else -1)
    counter = {node.index.name: limits[0]}
    loop = Loop(g, node, g.effects.of(node.body), state, True, counter, limits)
    inside, index = g.arbitrary(ml.Con(ml.INT), loop.head)
    i = term_of(index)
    within = [at_most(low, i), at_most(i, high)]
    state.setting.region.formulas += within
    with suppress(Unreachable):
        with g.at(Rule.BOUNDS):
            inside = inside.assume(conjoin([*within, _counted(g, first, i)]))
        for end, _ in g.paths(node.body, g.bind(node.index, index, loop.assume(inside, [i]))):
            with g.at(Rule.ITERATION):
                loop.establish(end, [Scalar(add(i, step))])
    after = loop.assume(loop.head, [choose(at_most(low, high), add(last, step), first)])
    return after.assume(implies(at_most(low, high), _counted(g, first, last)))


def while_loop(g: Generator, node: core.While, state: State) -> list[Outcome]:
    """T-While: the invariant holds on entry and after each iteration; then the condition fails."""
    loop = Loop(g, node, g.effects.of(node), state)
    inside, after = _split(g, node.condition, loop.assume(loop.head))
    for end, _ in g.paths(node.body, inside) if inside else ():
        with g.at(Rule.ITERATION):
            loop.establish(end)
    return [(after, OPAQUE)] if after else []


def place_of(node: core.Expr) -> Span | None:
    """Only some nodes keep one. A test has that of the match which it is a part of."""
    if isinstance(node, core.Block | core.Dispatch):
        return place_of(node.result if isinstance(node, core.Block) else node.body)
    if isinstance(node, core.Cond) and not node.span:
        return place_of(node.branches[0][0])
    return node.value.span if isinstance(node, core.Test) else getattr(node, "span", None)


def _split(g: Generator, node: core.Expr, state: State) -> tuple[State | None, State | None]:
    """The states in which a condition has turned out true, and false."""
    match node:
        case core.Cond(((first, then),), otherwise, _, True):
            sides = zip((then, otherwise), _split(g, first, state), strict=True)
            ends = [_split(g, rest, start) for rest, start in sides if start]
            yes, no = [[end[side] for end in ends] for side in (0, 1)]
            with g.at(Rule.CONDITION, node.span):
                return _merge(g, state, yes), _merge(g, state, no)
        case core.Apply(_, (operand,)) if (f := library_function(node)) and f.name == "not":
            return _split(g, operand, state)[::-1]
    try:
        state, value = g.synth(node, state)
    except Unreachable:
        return None, None
    holds, fails = (Rule.CASE,) * 2 if isinstance(node, core.Test) else _SIDES
    with g.at(holds, place := place_of(node)):
        taken = _assuming(state, term_of(value))
    with g.at(fails, place):
        return taken, _assuming(state, negate(term_of(value)))


def _merge(g: Generator, fork: State, states: Sequence[State | None]) -> State | None:
    ends: list[Outcome] = [(state, OPAQUE) for state in states if state]
    return join(g, fork, ends, ml.Con(ml.UNIT), Role.CONNECTIVE)[0] if ends else None


def _grouped(
    g: Generator, arrivals: list[Outcome], arm: core.Expr, fork: State
) -> list[list[Outcome]]:
    """A join forgets which nodes were seen, so a small arm is checked once for each path."""
    saw_nodes = g.encoding.relational and any(end.opened != fork.opened for end, _ in arrivals)
    if saw_nodes and len(arrivals) <= MAX_PATHS and size(arm) <= SMALL_ARM:
        return [[each] for each in arrivals]
    return [arrivals] if arrivals else []


def _counted(g: Generator, first: Term, index: Term) -> Term:
    return g.templates.growth.counted(first, index) if g.templates.growth else TRUE


def _assuming(state: State, fact: Term) -> State | None:
    return None if fact is FALSE else state.assume(fact)

"""What the library's list functions do to the order of elements, and to the program's measures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce

from liquid.core import tree as core
from liquid.logic import sets
from liquid.logic.horn import Context, Role
from liquid.logic.terms import ONE, Term, at_most, equal, less, substitute
from liquid.refine.data.containers import widened
from liquid.refine.generator import Generator
from liquid.refine.relations import match_terms, outline, unfolded
from liquid.refine.state import Outcome, State
from liquid.refine.subtyping import occupied
from liquid.refine.types import (
    Data,
    Recursive,
    Refined,
    Relation,
    Tuple,
    Value,
    int_embedding,
    subjects,
)
from liquid.specs.attributes import Attribute, has
from liquid.typed import types as ml
from liquid.typed.tree import External

_Pair = tuple[Context, Value, Value]  # two nodes, the second of which comes later


def after_call(
    g: Generator,
    call: core.Apply,
    function: External,
    args: Sequence[Value],
    result: Value,
    state: State,
) -> Outcome:
    if not has(function, Attribute.PERMUTES, Attribute.KEEPS_ORDER, Attribute.SORTS):
        return state, result
    typed = [(arg, node.type) for arg, node in zip(args, call.args, strict=True)]
    given = [(arg, type) for arg, type in typed if isinstance(arg, Data)]
    made = [
        each
        for each in (result.items if isinstance(result, Tuple) else [result])
        if isinstance(each, Data)
    ]
    state = state.at(
        state.context.assume_all([*_measures(g, function, [arg for arg, _ in given], made)])
    )
    if not g.encoding.relational or not has(function, Attribute.KEEPS_ORDER, Attribute.SORTS):
        return state, result
    if has(function, Attribute.SORTS):
        if not _is_natural_order(call.args[0], state):
            return state, result
        return state, _sorted(g, made[0], strictly=not has(function, Attribute.PERMUTES))
    lists = [widened(g, arg, type, state) if arg.outermost else arg for arg, type in given]
    pairs = list(_pairs(g, function, lists, state.context))
    ordered = [_ordered_as(g, each, pairs, state) for each in made]
    return state, Tuple(tuple(ordered)) if isinstance(result, Tuple) else ordered[0]


def _measures(
    g: Generator, function: External, given: list[Data], made: list[Data]
) -> Iterator[Term]:
    """A measure that only gathers what it makes of each element is blind to their order."""
    for measure, combine in g.axioms.gathering.items():
        before, after = [
            reduce(combine, [each.measures[measure] for each in side]) for side in (given, made)
        ]
        if has(function, Attribute.PERMUTES):
            yield equal(after, before)
        elif after.is_set:
            yield sets.subset(after, before)


def _pairs(
    g: Generator, function: External, lists: Sequence[Data], context: Context
) -> Iterator[_Pair]:
    """Those that can be found in the result."""
    held = [each for each in lists if ml.CONS in each.slots]
    for each in held:
        node = unfolded(each, ml.CONS, g.variables)  # it stands for any node, not the first
        inside, first, _ = g.subtyping.unpack(context.assume(less(ONE, int_embedding(each))), node)
        assert isinstance(first, Tuple) and isinstance(rest := first.items[1], Data)
        inside, later = _some_node(g, inside, rest)
        flipped = has(function, Attribute.REVERSES) and each is lists[0]
        yield (inside, later, first) if flipped else (inside, first, later)
        if has(function, Attribute.REVERSES) and len(lists) == 2 and lists[0] is lists[1]:
            yield inside, first, later
    if len(held) == 2:
        inside, first = _some_node(g, context, held[0])
        inside, later = _some_node(g, inside, held[1])
        yield inside, first, later


def _some_node(g: Generator, context: Context, list: Data) -> tuple[Context, Value]:
    context = context.assume(occupied(list, ml.CONS))
    return g.subtyping.unpack(context, list.slots[ml.CONS])[:2]


def _ordered_as(g: Generator, made: Data, pairs: Sequence[_Pair], state: State) -> Data:
    upper = made.slots[ml.CONS].shape
    lower = outline(upper, g.variables)
    keys = [subjects(_element(node), name) for node, name in ((lower, ""), (upper, "e0"))]
    if not keys[0]:
        return made
    fact = g.templates.relation(keys[0], keys[1], state.site(Role.JOIN))
    for context, first, later in pairs:
        mapping = match_terms(Tuple((first, later)), Tuple((upper, lower)))
        g.subtyping.derive(context, substitute(fact, mapping))
    return _with_below(made, Relation(lower, (fact,)))


def _sorted(g: Generator, made: Data, strictly: bool) -> Data:
    upper = made.slots[ml.CONS].shape
    lower = outline(upper, g.variables)
    fact = (less if strictly else at_most)(
        *[int_embedding(_element(node)) for node in (upper, lower)]
    )
    return _with_below(made, Relation(lower, (fact,)))


def _element(node: Value) -> Value:
    assert isinstance(node, Tuple)
    return node.items[0]


def _with_below(made: Data, relation: Relation) -> Data:
    slot = made.slots[ml.CONS]
    assert isinstance(slot.shape, Tuple) and isinstance(rest := slot.shape.items[1], Recursive)
    rest = Recursive(rest.decl, rest.measures, rest.family, {ml.CONS: relation})
    shape = Tuple((_element(slot.shape), rest))
    return made.but(slots={ml.CONS: Refined(slot.binders, slot.facts, shape)})


def _is_natural_order(comparison: core.Expr, state: State) -> bool:
    match comparison:
        case core.Use(External(name, _, _, declared)) if declared:
            return name == "Int.compare"
        case core.Lambda(params, _, core.Compare("compare", core.Use(x), core.Use(y), type)):
            return params == (x, y) and state.is_ordered(type)
    return False

"""What the library's list functions do to the order of elements, and to the program's measures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce

from liquid.core import tree as core
from liquid.logic import sets
from liquid.logic.horn import Context, Role
from liquid.logic.terms import ONE, Term, at_most, equal, less, substitute
from liquid.refine import types
from liquid.refine.data.containers import widened
from liquid.refine.generator import Generator
from liquid.refine.relations import match_terms, outline, unfolded
from liquid.refine.state import Outcome, State
from liquid.refine.subtyping import occupied
from liquid.refine.types import Data, Recursive, Refined, Relation, Tuple, Value, int_embedding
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
    made = [each for each in types.leaves(result) if isinstance(each, Data)]
    facts = list(_measures(g, function, [arg for arg, _ in given], made))
    state = state.at(state.context.assume_all(facts))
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
    """A measure that only combines the elements, as a sum does, is the same in any order."""
    for measure, combine in g.axioms.gathering.items():
        before = reduce(combine, [each.measures[measure] for each in given])
        after = reduce(combine, [each.measures[measure] for each in made])
        if has(function, Attribute.PERMUTES):
            yield equal(after, before)
        elif after.is_set:
            yield sets.subset(after, before)


def _pairs(
    g: Generator, function: External, lists: Sequence[Data], context: Context
) -> Iterator[_Pair]:
    """The pairs of the lists' nodes that the result may have, in that order."""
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
    keys = [types.subjects(_element(node), name) for node, name in ((lower, ""), (upper, "e0"))]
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
    first, later = [int_embedding(_element(node)) for node in (upper, lower)]
    fact = less(first, later) if strictly else at_most(first, later)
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

"""A key that a function only copies to its result has what holds of all its sources."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from liquid.core import tree as core
from liquid.core.analysis.value_flow import Copy, Flow, Nodes, Parts, Path, recurring_fields
from liquid.logic.horn import Context, KApp, Role, Subject
from liquid.logic.terms import Term
from liquid.refine.generator import Generator
from liquid.refine.state import Outcome, State
from liquid.refine.subtyping import occupied
from liquid.refine.types import Data, Refined, Scalar, Tuple, Value
from liquid.typed import types as ml
from liquid.typed.tree import Binder
from liquid.typed.walk import representations

_Values = Callable[[Binder], Value | None]


def after_call(
    g: Generator, call: core.Apply, args: Sequence[Value], result: Value, state: State
) -> Outcome:
    name = g.program.callee(call) if g.encoding.relational else None
    if not name or not _has_keys((function := g.program.functions[name]).type):
        return state, result
    given, facts = dict(zip(function.params, args, strict=True)), list[Term]()
    if flow := g.value_flow.of_results.get(name):
        result = _traced(g, result, flow, lambda b: given.get(b) or g.plain(b), state, facts)
    return state.at(state.context.assume_all(facts)), result


def _traced(
    g: Generator, value: Value, flow: Flow, values: _Values, state: State, facts: list[Term]
) -> Value:
    """The value with stronger slots. What is learnt of its own terms is added to `facts`."""
    match value, flow:
        case Scalar(term), Copy() if term.is_integer:
            facts += _one_of(g, term, flow, values, state)
        case Tuple(items, fields), Parts(parts) if not fields:
            pairs = zip(items, parts, strict=True)
            return Tuple(tuple([_traced(g, *pair, values, state, facts) for pair in pairs]))
        case Data(_, _, slots), Nodes(payloads) if _is_plain(value):
            traced = dict(slots)
            for head in [each for each in payloads if each in slots]:
                slot, own = slots[head], list[Term]()
                shape = _traced(g, slot.shape, payloads[head], values, state, own)
                traced[head] = Refined(slot.binders, (*slot.facts, *own), shape)
            return value.but(slots=traced)
    return value


def _one_of(g: Generator, term: Term, flow: Copy, values: _Values, state: State) -> list[Term]:
    found: list[tuple[Context, Value | None]] = []
    for name, path in sorted(flow.sources, key=_order):
        found += _members(g, state.context, values(name), path)
    keys = [(at, v.term) for at, v in found if isinstance(v, Scalar) and v.term.is_integer]
    if len(keys) < len(found):
        return []
    key = Subject("v", {"int": g.variables.fresh()})
    kvar = g.templates.relation([key], [], state.site(Role.JOIN)).kvar
    for context, source in keys:
        g.subtyping.derive(context, KApp(kvar, [source]))
    return [KApp(kvar, [term])]


def _members(
    g: Generator, context: Context, value: Value | None, path: Path
) -> Iterator[tuple[Context, Value | None]]:
    """Values that stand for all those at the end of the path. None stands for any."""
    match value, path:
        case _, ():
            yield context, value
        case Tuple(items), (int() as index, *rest):
            yield from _members(g, context, items[index], tuple(rest))
        case Data(_, _, slots), (ml.Constructor() as head, *rest) if _is_covariant(value):
            for key, slot in slots.items():
                if key is head or value.outermost:
                    inside, node, _ = g.subtyping.unpack(context.assume(occupied(value, key)), slot)
                    yield from _members(g, inside, node, tuple(rest)) if key is head else ()
                    assert isinstance(key, ml.Constructor) and isinstance(node, Tuple)
                    for index in recurring_fields(key) if value.outermost else ():
                        yield from _members(g, inside, node.items[index], path)
        case _:
            yield context, None


def _is_covariant(data: Data) -> bool:
    return data.family is not None and not data.family.invariant


def _is_plain(data: Data) -> bool:
    """Whether it recurs only directly, so that the nodes of its origin are all its nodes."""
    if not _is_covariant(data) or data.outermost:
        return False
    for head, slot in data.slots.items():
        if not isinstance(head, ml.Constructor) or not isinstance(slot.shape, Tuple):
            return False
        direct = recurring_fields(head)
        others = [item for index, item in enumerate(slot.shape.items) if index not in direct]
        if data.family in Refined((), (), Tuple(tuple(others))).mentions:
            return False
    return True


def _has_keys(type: ml.Type) -> bool:
    """Whether a function takes or gives a recursive type whose keys are not left to its callers."""
    named = [head for head in representations(type) if isinstance(head, ml.Con)]
    trees = [each for each in named if any(map(recurring_fields, each.decl.constructors or ()))]
    cases = [(tree, case) for tree in trees for case in tree.decl.constructors or ()]
    return any(_holds_integer(ml.at_instance(a, tree)) for tree, case in cases for a in case.args)


def _holds_integer(type: ml.Type) -> bool:
    head = ml.representation(type)
    if isinstance(head, ml.Product):
        return any(map(_holds_integer, head.items))
    return isinstance(head, ml.Con) and head.decl in (ml.INT, ml.CHAR)


def _order(source: tuple[Binder, Path]) -> tuple[int, str, list[int]]:
    name, path = source
    return name.span.start, name.name, [s if isinstance(s, int) else s.index for s in path]

"""The rules for building data and for taking it apart."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from liquid.core import tree as core
from liquid.logic import terms
from liquid.logic.horn import Role
from liquid.logic.terms import ONE, TRUE, ZERO, Term, add, at_most, conjoin, equal, number
from liquid.refine import types
from liquid.refine.data.measures import has_constructor
from liquid.refine.data.summary import Summary
from liquid.refine.generator import LONGEST_TERM, Generator
from liquid.refine.relations import facts_of, unfolded
from liquid.refine.state import Outcome, State, Unreachable
from liquid.refine.types import OPAQUE, Data, Refined, Scalar, Tuple, Value, exactly, leaves
from liquid.typed import types as ml
from liquid.typed.formats import format_measures
from liquid.typed.types import Constructor, Type, representation

# A longer literal of constants is summarised by their ranges.
MAX_ITEMS = 16
MAX_MEASURED = 200  # of a longer list literal, only the length is known
MAX_NODES = 16  # that a value's type spells out, which sharing could make exponentially many


def exception_tag(g: Generator, constructor: Constructor) -> Term:
    """Tags below zero are those of exceptions that the library may raise by itself."""
    index = g.exceptions.setdefault(constructor, len(g.exceptions) + 1)
    return number(index if constructor.own or constructor.name == "Exit" else -index)


def constant(g: Generator, node: core.Constant, state: State) -> Outcome:
    if isinstance(node.value, int):
        state.setting.region.constants[node.value] = None
        return state, Scalar(number(node.value))
    decl = constructed(node.type).decl
    if decl is ml.STRING and node.slack:
        length = g.variables.fresh(False, len(node.value) - node.slack, len(node.value))
        return state.at(state.context.bind([length])), Data(decl, {"len": length}, {})
    if decl is ml.STRING:
        return state, Data(decl, {"len": number(len(node.value))}, {})
    if decl is ml.FLOAT:
        return state, OPAQUE
    state, format = g.arbitrary(node.type, state)
    assert isinstance(format, Data)
    counts = format_measures(node.value)
    return state, format.but({name: number(count) for name, count in counts.items()})


def construct(g: Generator, node: core.Construct, args: Sequence[Value], state: State) -> Outcome:
    head = node.head
    if isinstance(head, Constructor) and head.owner in (ml.BOOL, ml.UNIT):
        return state, OPAQUE if head.owner is ml.UNIT else Scalar(terms.truth(head is ml.TRUE))
    if isinstance(head, Constructor):
        facts = facts_of(Tuple(tuple(args)), g.type_invariant(head))
        g.subtyping.establish(state.context, facts, None)
    if isinstance(head, core.Tag) or not is_tracked(g, head.owner):
        for arg, value in zip(node.args, args, strict=True):
            g.escape(value, arg.type, state)
        if isinstance(head, Constructor) and head.foreign:
            return g.arbitrary(node.type, state)
        if isinstance(head, Constructor) and head.owner is ml.EXN:
            slots: dict[Hashable, Refined] = {head: exactly(Tuple(tuple(args)))}
            return state, Data(ml.EXN, {"tag": exception_tag(g, head)}, slots)
        return state, OPAQUE
    if head.owner is ml.LIST:
        return list_of(g, node.type, args[:1], args[1] if args else None, state)
    state, data = built(g, node.type, head, Tuple(tuple(args)), state)
    if check := g.program.upheld.get(node):
        claims = g.axioms.invariant(head.owner, data)
        state = state.at(g.subtyping.require(state.context, claims, check))
    return state, data


def built(
    g: Generator, type: Type, head: Constructor | ml.TypeDecl, payload: Tuple, state: State
) -> tuple[State, Data]:
    """T-Con: its type says exactly what it holds, unless that has grown too large."""
    decl = constructed(type).decl
    family = g.templates.families.of(decl)
    measures: dict[str, Term] = {}
    if isinstance(head, Constructor):
        state, measures = _measures(g, head, payload, state)
    if not payload.items:
        return state, Data(decl, measures, {}, family)
    data = Data(decl, measures, {head: exactly(payload)}, family, outermost=family.recursive)
    if family.invariant or (family.recursive and _weight(data) > MAX_NODES):
        data = widened(g, data, type, state, [payload])
    return state, data


def list_of(
    g: Generator, type: Type, items: Sequence[Value], tail: Value | None, state: State
) -> Outcome:
    if tail is None:
        state, tail = built(g, type, ml.NIL, Tuple(()), state)
    assert isinstance(tail, Data)
    accidental = g.encoding.for_show and len(items) > 1 and all(map(_is_constant, items))
    if g.encoding.relational and len(items) <= MAX_ITEMS and not accidental or not items:
        for item in reversed(items):
            state, tail = built(g, type, ml.CONS, Tuple((item, tail)), state)
        return state, tail
    # Nothing relates its elements, so they all flow to one slot.
    state, measures = _list_measures(g, items, tail, state)
    site = state.site(Role.INSTANCE, items[:MAX_ITEMS])
    whole = g.templates.container(type, site, measures, related=False)
    assert whole.family
    rest = types.Recursive(ml.LIST, tail.measures, whole.family, {})
    for inner, item in _representatives(g, items, state):
        g.subtyping.check(inner.context, Tuple((item, rest)), whole.slots[ml.CONS])
    g.subtyping.check(state.context, tail, Refined((), (), whole.but({})))
    return state, whole


def array_of(g: Generator, type: Type, items: Sequence[Value], state: State) -> Value:
    site = state.site(Role.INSTANCE, items[:MAX_ITEMS])
    short = len(items) <= MAX_ITEMS
    array = g.templates.container(type, site, {"len": number(len(items))}, related=short)
    for index, (inner, item) in enumerate(_representatives(g, items, state)):
        g.subtyping.check(inner.context, item, array.slots[0])
        facts = facts_of(Tuple((Scalar(number(index)), item)), array.positions)
        g.subtyping.establish(inner.context, facts, None)
    return array


def widened(g: Generator, data: Data, type: Type, state: State, near: Sequence[Value] = ()) -> Data:
    """A container that was just made may take any type that its contents fit."""
    site = state.site(Role.INSTANCE, near[:MAX_ITEMS])
    wider = g.templates.container(type, site, data.measures)
    lent = data.but()
    lent.read_only = data.decl is ml.ARRAY
    g.subtyping.check(state.context, lent, Refined((), (), wider.but({})))
    return wider


def generalised(g: Generator, value: Value, type: Type, state: State) -> Value:
    """The value, with a type that holds of all its nodes in place of one that lists them."""
    if not _is_spelt_out(value):
        return value
    template = g.templates.fresh(type, state.site(Role.INSTANCE))
    _, mapping = g.subtyping.check(state.context, value, template)
    return types.Rewrite(mapping).value(template.shape)


def _measures(
    g: Generator, head: Constructor, payload: Tuple, state: State
) -> tuple[State, dict[str, Term]]:
    decl = head.owner
    own = g.templates.measures.fresh(decl, g.variables)
    measures: dict[str, Term] = {}
    if decl is ml.LIST:
        measures["len"] = add(ONE, types.int_embedding(payload.items[1])) if head.args else ZERO
    elif own or len(decl.constructors or ()) > 1:
        measures["tag"] = number(head.index)
    defined = g.axioms.equations(head, payload)
    for measure, variable in own.items():
        term = defined.get(measure)
        if term is None or len(term.text) > LONGEST_TERM:
            state = state.at(state.context.bind([variable]))
            state, term = state.assume(equal(variable, term or variable)), variable
        measures[measure] = term
    return state, measures


def _list_measures(
    g: Generator, items: Sequence[Value], tail: Data, state: State
) -> tuple[State, dict[str, Term]]:
    length = add(number(len(items)), tail.measures["len"])
    if len(tail.measures) == 1 or len(items) > MAX_MEASURED:
        own = g.templates.measures.fresh(ml.LIST, g.variables)
        return state.at(state.context.bind(list(own.values()))), {"len": length, **own}
    for item in reversed(items):
        state, measures = _measures(g, ml.CONS, Tuple((item, tail)), state)
        tail = tail.but(measures)
    return state, tail.measures


def _representatives(g: Generator, items: Sequence[Value], state: State) -> Sequence[Outcome]:
    """Values that stand for all the items of a literal, which may be a table of thousands."""
    summary = Summary(g.variables)
    if len(items) > MAX_ITEMS and (merged := summary.of(items)):
        return [(state.at(summary.define(state.context)), merged)]
    return [(state, item) for item in items]


def test(
    g: Generator, value: Value, heads: Sequence[core.Head], state: State
) -> tuple[State, Term]:
    """Whether the value has one of the heads."""
    cases = []
    for head in heads:
        holds, exact = _has_head(g, value, head)
        if not exact:
            coin = g.variables.fresh(True)
            state, holds = state.at(state.context.bind([coin])), conjoin([coin, holds])
        cases.append(holds)
    return state, terms.disjoin(cases)


def _has_head(g: Generator, value: Value, head: core.Head) -> tuple[Term, bool]:
    """What holds if the value has the head, and whether that is also enough."""
    match head, value:
        case core.Interval(low, high), Scalar(term):
            within = [at_most(number(low), term), at_most(term, number(high))]
            return equal(term, number(low)) if low == high else conjoin(within), True
        case Constructor(), Scalar(term):
            return term if head is ml.TRUE else terms.negate(term), True
        case Constructor(foreign=False), Data(ml.EXN, measures):
            return equal(measures["tag"], exception_tag(g, head)), True
        case Constructor(foreign=False), Data(_, measures):
            return has_constructor(measures, head), True
        case core.Length(count), Data(_, measures):
            return equal(measures["len"], number(count)), True
        case core.Literal(text), Data(_, measures):
            return equal(measures["len"], number(len(text))), text == ""
    return TRUE, False


def payload(g: Generator, value: Value, head: core.Head, type: Type, state: State) -> Outcome:
    is_new = (value, head) not in state.opened
    state, parts = _payload(g, value, head, type, state)
    if is_new and isinstance(head, Constructor):
        state = state.at(state.context.assume_all(facts_of(parts, g.type_invariant(head))))
    return state, parts


def _payload(g: Generator, value: Value, head: core.Head, type: Type, state: State) -> Outcome:
    if not isinstance(value, Data) or (value.decl is ml.EXN and head not in value.slots):
        return g.arbitrary(type, state)
    if isinstance(head, core.Length):
        items = []
        for _ in range(head.value):
            state, item = g.unpack(value.slots[0], state)
            items.append(item)
        return state, Tuple(tuple(items))
    return open(g, value, head, state)


def open(g: Generator, data: Data, slot: Hashable, state: State) -> Outcome:
    """T-Case: what lies under the outermost constructor, of which the measures are made."""
    if (data, slot) in state.opened:
        return state, state.opened[data, slot]
    if slot not in data.slots:
        raise Unreachable
    state, payload = g.unpack(unfolded(data, slot, g.variables), state)
    if isinstance(slot, Constructor) and isinstance(payload, Tuple) and not data.outermost:
        state = state.assume(g.axioms.opened(data, slot, payload))
        if slot is ml.CONS:
            tail = types.int_embedding(payload.items[1])
            state = state.assume(equal(data.measures["len"], add(tail, ONE)))
    return state.but(opened={**state.opened, (data, slot): payload}), payload


def is_tracked(g: Generator, decl: ml.TypeDecl) -> bool:
    return decl is not ml.EXN and g.templates.families.of(decl).tracked


def _weight(value: Value) -> int:
    built = [leaf for leaf in leaves(value) if isinstance(leaf, Data) and leaf.family]
    payloads = [slot.shape for data in built for slot in data.slots.values() if slot.exact]
    return sum(1 + _weight(payload) for payload in payloads)


def _is_spelt_out(value: Value) -> bool:
    return any(
        leaf.outermost or any(_is_spelt_out(slot.shape) for slot in leaf.slots.values())
        for leaf in leaves(value)
        if isinstance(leaf, Data)
    )


def _is_constant(value: Value) -> bool:
    found = types.subjects(value, "")
    return not any(term.variables for each in found for term in each.measures.values())


def constructed(type: Type) -> ml.Con:
    con = representation(type)
    assert isinstance(con, ml.Con)
    return con

"""The rules for building data and for taking it apart."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

from liquid.core import tree as core
from liquid.logic.horn import Check, Role
from liquid.logic.terms import (
    ONE,
    TRUE,
    ZERO,
    Term,
    add,
    at_most,
    conjoin,
    disjoin,
    equal,
    negate,
    number,
    truth,
)
from liquid.refine.data.measures import has_constructor
from liquid.refine.data.summary import Summary
from liquid.refine.heap import glimpses
from liquid.refine.joins import LONGEST_TERM
from liquid.refine.relations import facts_of, unfolded
from liquid.refine.state import Known, Outcome, State, Unreachable
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Templates
from liquid.refine.types import (
    OPAQUE,
    Cell,
    Data,
    Recursive,
    Refined,
    Rewrite,
    Scalar,
    Tuple,
    Value,
    exactly,
    int_embedding,
    label,
    leaves,
    subjects,
)
from liquid.typed import types as ml
from liquid.typed.formats import format_measures
from liquid.typed.types import Constructor, Type, representation

# A longer literal of constants is summarised by their ranges.
MAX_ITEMS = 16
MAX_MEASURED = 200  # of a longer list literal, only the length is known
MAX_NODES = 16  # that a value's type spells out, which sharing could make exponentially many


class Containers:
    def __init__(
        self, templates: Templates, subtyping: Subtyping, upheld: Mapping[core.Expr, Check]
    ) -> None:
        self._axioms = templates.axioms
        self._upheld = upheld
        self._templates = templates
        self._subtyping = subtyping
        self._variables = templates.system.variables
        self._exceptions: dict[Constructor, int] = {}

    def arbitrary(self, state: State, type: Type) -> Outcome:
        """A value that comes from code that is not checked."""
        return self.unpack(state, self._templates.unrefined(type))

    def escape(self, state: State, value: Value, type: Type) -> None:
        """The value goes to code that is not checked, which may call it or write to it at will."""
        self._subtyping.check(state.context, value, self._templates.unrefined(type))

    def unpack(self, state: State, type: Refined) -> Outcome:
        context, value, _ = self._subtyping.unpack(state.context, type)
        return state.at(context), value

    def exception_tag(self, constructor: Constructor) -> Term:
        """Tags below zero are those of exceptions that the library may raise by itself."""
        index = self._exceptions.setdefault(constructor, len(self._exceptions) + 1)
        return number(index if constructor.own or constructor.name == "Exit" else -index)

    # Introduction

    def constant(self, node: core.Constant, state: State) -> Outcome:
        if isinstance(node.value, int):
            return state, Scalar(number(node.value))
        decl = _con(node.type).decl
        if decl is ml.STRING and node.slack:
            longest = len(node.value)
            length = self._variables.fresh(False, longest - node.slack, longest)
            return state.at(state.context.bind([length])), Data(decl, {"len": length}, {})
        if decl is ml.STRING:
            return state, Data(decl, {"len": number(len(node.value))}, {})
        if decl is ml.FLOAT:
            return state, OPAQUE
        state, format = self.arbitrary(state, node.type)
        assert isinstance(format, Data)
        counts = format_measures(node.value)
        return state, format.but({name: number(count) for name, count in counts.items()})

    def construct(self, node: core.Construct, args: Sequence[Value], state: State) -> Outcome:
        head = node.head
        if isinstance(head, Constructor) and head.owner in (ml.BOOL, ml.UNIT):
            return state, OPAQUE if head.owner is ml.UNIT else Scalar(truth(head is ml.TRUE))
        if isinstance(head, core.Tag) or not self.is_tracked(head.owner):
            for arg, value in zip(node.args, args, strict=True):
                self.escape(state, value, arg.type)
            if isinstance(head, Constructor) and head.foreign:
                return self.arbitrary(state, node.type)
            if isinstance(head, Constructor) and head.owner is ml.EXN:
                return state, Data(
                    ml.EXN, {"tag": self.exception_tag(head)}, {head: exactly(Tuple(tuple(args)))}
                )
            return state, OPAQUE
        if head.owner is ml.LIST:
            return self.list(node.type, args[:1], args[1] if args else None, state)
        state, data = self.node(node.type, head, Tuple(tuple(args)), state)
        if check := self._upheld.get(node):
            claims = self._axioms.invariant(head.owner, data)
            state = state.at(self._subtyping.require(state.context, claims, check))
        return state, data

    def node(
        self, type: Type, head: Constructor | ml.TypeDecl, payload: Tuple, state: State
    ) -> tuple[State, Data]:
        """T-Con: its type says exactly what it holds, unless that has grown too large."""
        decl = _con(type).decl
        family = self._templates.families.of(decl)
        measures: dict[str, Term] = {}
        if isinstance(head, Constructor):
            state, measures = self._measures(head, payload, state)
        if not payload.items:
            return state, Data(decl, measures, {}, family)
        data = Data(decl, measures, {head: exactly(payload)}, family, outermost=family.recursive)
        if family.invariant or (family.recursive and _weight(data) > MAX_NODES):
            data = self.widened(data, type, state, [payload])
        return state, data

    def list(self, type: Type, items: Sequence[Value], tail: Value | None, state: State) -> Outcome:
        if tail is None:
            state, tail = self.node(type, ml.NIL, Tuple(()), state)
        assert isinstance(tail, Data)
        accidental = self._templates.for_show and len(items) > 1 and all(map(_is_constant, items))
        if self._templates.relational and len(items) <= MAX_ITEMS and not accidental or not items:
            for item in reversed(items):
                state, tail = self.node(type, ml.CONS, Tuple((item, tail)), state)
            return state, tail
        # Nothing relates its elements, so they all flow to one slot.
        state, measures = self._list_measures(items, tail, state)
        site = state.site(Role.INSTANCE, items[:MAX_ITEMS])
        whole = self._templates.container(type, site, measures, related=False)
        assert whole.family
        rest = Recursive(ml.LIST, tail.measures, whole.family, {})
        for inner, item in self._representatives(items, state):
            self._subtyping.check(inner.context, Tuple((item, rest)), whole.slots[ml.CONS])
        self._subtyping.check(state.context, tail, Refined((), (), whole.but({})))
        return state, whole

    def array(self, type: Type, items: Sequence[Value], state: State) -> Value:
        site = state.site(Role.INSTANCE, items[:MAX_ITEMS])
        short = len(items) <= MAX_ITEMS
        array = self._templates.container(type, site, {"len": number(len(items))}, related=short)
        for index, (inner, item) in enumerate(self._representatives(items, state)):
            self._subtyping.check(inner.context, item, array.slots[0])
            facts = facts_of(Tuple((Scalar(number(index)), item)), array.positions)
            self._subtyping.establish(inner.context, facts, None)
        return array

    def widened(self, data: Data, type: Type, state: State, nearby: Sequence[Value]) -> Data:
        """A container that was just made may take any type that its contents fit."""
        site = state.site(Role.INSTANCE, nearby[:MAX_ITEMS])
        wider = self._templates.container(type, site, data.measures)
        lent = data.but()
        lent.read_only = data.decl is ml.ARRAY
        self._subtyping.check(state.context, lent, Refined((), (), wider.but({})))
        return wider

    def generalised(self, value: Value, type: Type, state: State) -> Value:
        """The value, with a type that holds of all its nodes in place of one that lists them."""
        if not _is_spelt_out(value):
            return value
        template = self._templates.fresh(type, state.site(Role.INSTANCE))
        _, mapping = self._subtyping.check(state.context, value, template)
        return Rewrite(mapping).value(template.shape)

    def _measures(
        self, head: Constructor, payload: Tuple, state: State
    ) -> tuple[State, dict[str, Term]]:
        decl = head.owner
        own = self._templates.measures.fresh(decl, self._variables)
        measures: dict[str, Term] = {}
        if decl is ml.LIST:
            measures["len"] = add(ONE, int_embedding(payload.items[1])) if head.args else ZERO
        elif own or len(decl.constructors or ()) > 1:
            measures["tag"] = number(head.index)
        defined = self._axioms.equations(head, payload)
        for measure, variable in own.items():
            term = defined.get(measure)
            if term is None or len(term.text) > LONGEST_TERM:
                state = state.at(state.context.bind([variable]))
                state, term = state.assume(equal(variable, term or variable)), variable
            measures[measure] = term
        return state, measures

    def _list_measures(
        self, items: Sequence[Value], tail: Data, state: State
    ) -> tuple[State, dict[str, Term]]:
        length = add(number(len(items)), tail.measures["len"])
        if len(tail.measures) == 1 or len(items) > MAX_MEASURED:
            own = self._templates.measures.fresh(ml.LIST, self._variables)
            return state.at(state.context.bind(list(own.values()))), {"len": length, **own}
        for item in reversed(items):
            state, measures = self._measures(ml.CONS, Tuple((item, tail)), state)
            tail = tail.but(measures)
        return state, tail.measures

    def _representatives(self, items: Sequence[Value], state: State) -> Sequence[Outcome]:
        """Values that stand for all the items of a literal, which may be a table of thousands."""
        summary = Summary(self._variables)
        if len(items) > MAX_ITEMS and (merged := summary.of(items)):
            return [(state.at(summary.define(state.context)), merged)]
        return [(state, item) for item in items]

    # Elimination

    def test(self, value: Value, heads: Sequence[core.Head], state: State) -> tuple[State, Term]:
        cases = []
        for head in heads:
            match head, value:
                case core.Interval(low, high), Scalar(term):
                    within = [at_most(number(low), term), at_most(term, number(high))]
                    cases.append(equal(term, number(low)) if low == high else conjoin(within))
                case Constructor(), Scalar(term):
                    cases.append(term if head is ml.TRUE else negate(term))
                case Constructor(foreign=False), Data(ml.EXN, measures):
                    cases.append(equal(measures["tag"], self.exception_tag(head)))
                case Constructor(foreign=False), Data(_, measures):
                    cases.append(has_constructor(measures, head))
                case core.Length(count), Data(_, measures):
                    cases.append(equal(measures["len"], number(count)))
                case core.Literal(""), Data(_, measures):
                    cases.append(equal(measures["len"], ZERO))
                case _:
                    coin = self._variables.fresh(True)
                    state = state.at(state.context.bind([coin]))
                    cases.append(conjoin([coin, _same_length(value, head)]))
        return state, disjoin(cases)

    def payload(self, value: Value, head: core.Head, type: Type, state: State) -> Outcome:
        if not isinstance(value, Data) or (value.decl is ml.EXN and head not in value.slots):
            return self.arbitrary(state, type)
        if isinstance(head, core.Length):
            items = []
            for _ in range(head.value):
                state, item = self.unpack(state, value.slots[0])
                items.append(item)
            return state, Tuple(tuple(items))
        return self.open(value, head, state)

    def open(self, data: Data, slot: Hashable, state: State) -> Outcome:
        """T-Case: what lies under the outermost constructor, of which the measures are made."""
        if (data, slot) in state.opened:
            return state, state.opened[data, slot]
        if slot not in data.slots:
            raise Unreachable
        state, payload = self.unpack(state, unfolded(data, slot, self._variables))
        if isinstance(slot, Constructor) and isinstance(payload, Tuple) and not data.outermost:
            state = state.assume(self._axioms.opened(data, slot, payload))
            if slot is ml.CONS:
                state = state.assume(
                    equal(int_embedding(data), add(int_embedding(payload.items[1]), ONE))
                )
        return state.but(opened={**state.opened, (data, slot): payload}), payload

    def content(self, cell: Cell, state: State) -> Outcome:
        if cell in state.heap:
            return state, state.heap[cell].value
        state, value = self.unpack(state, cell.content)
        return glimpses.confirmed(cell, value, state), value

    def load(self, cell: Cell, type: Type, field: ml.Field, name: str, state: State) -> State:
        """With the cell's content known, so that an invariant can speak of it."""
        if cell in state.heap:
            return state
        state, value = self.content(cell, state)
        label(value, name, named=True)
        return state.but(heap={**state.heap, cell: Known(value, type, field, name)})

    def is_tracked(self, decl: ml.TypeDecl) -> bool:
        return decl is not ml.EXN and self._templates.families.of(decl).tracked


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
    measures = [term for each in subjects(value, "") for term in each.measures.values()]
    return not any(term.variables for term in measures)


def _con(type: Type) -> ml.Con:
    con = representation(type)
    assert isinstance(con, ml.Con)
    return con


def _same_length(value: Value, head: core.Head) -> Term:
    if isinstance(value, Data) and isinstance(head, core.Literal):
        return equal(value.measures["len"], number(len(head.value)))
    return TRUE

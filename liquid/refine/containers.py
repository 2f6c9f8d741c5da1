"""The rules for building data and for taking it apart."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from liquid.core import tree as core
from liquid.logic.horn import CELL, INSTANCE
from liquid.logic.terms import (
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
from liquid.ml import types as ml
from liquid.ml.types import Constructor, Field, Type, at_instance, representation
from liquid.refine.measures import has_constructor
from liquid.refine.state import Known, Outcome, State, Unreachable
from liquid.refine.subtyping import Subtyping
from liquid.refine.summary import Summary
from liquid.refine.templates import Templates
from liquid.refine.types import (
    OPAQUE,
    Cell,
    Data,
    Opaque,
    Recursive,
    Refined,
    Scalar,
    Tuple,
    Value,
    exactly,
    unfolded,
)

# A longer literal of constants is summarised by their ranges.
MOST_ITEMS = 16


class Containers:
    def __init__(self, templates: Templates, subtyping: Subtyping) -> None:
        self._templates = templates
        self._subtyping = subtyping
        self._variables = templates.system.variables
        self._exceptions: dict[Constructor, int] = {}

    def arbitrary(self, state: State, type: Type) -> Outcome:
        """A value that comes from code that is not checked."""
        return self.unpack(state, self._templates.unrefined(type))

    def escape(self, state: State, value: Value, type: Type) -> None:
        """The value goes to code that is not checked, which may call it or write to it at will."""
        self._subtyping.conform(state.context, value, self._templates.unrefined(type))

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
        if decl is ml.STRING:
            return state, Data(decl, {"len": number(len(node.value))}, {})
        return (state, OPAQUE) if decl is ml.FLOAT else self.arbitrary(state, node.type)

    def construct(self, node: core.Construct, args: Sequence[Value], state: State) -> Value:
        head = node.head
        if isinstance(head, Constructor) and head.owner in (ml.BOOL, ml.UNIT):
            return OPAQUE if head.owner is ml.UNIT else Scalar(truth(head is ml.TRUE))
        if isinstance(head, core.Tag) or not self._is_tracked(head.owner):
            for arg, value in zip(node.args, args, strict=True):
                self.escape(state, value, arg.type)
            if isinstance(head, Constructor) and head.owner is ml.EXN:
                return Data(
                    ml.EXN, {"tag": self.exception_tag(head)}, {head: exactly(Tuple(tuple(args)))}
                )
            return OPAQUE
        if head.owner is ml.LIST:
            return self.list(node.type, args[:1], args[1] if args else None, state)
        family = self._templates.families.of(head.owner)
        tag = {"tag": number(head.index)} if len(head.owner.constructors or ()) > 1 else {}
        if not args:
            return Data(head.owner, tag, {}, family)
        if not family.recursive:  # its type can say exactly what it holds
            return Data(head.owner, tag, {head: exactly(Tuple(tuple(args)))}, family)
        return self._fold(node.type, tag, head, Tuple(tuple(args)), state)

    def list(self, type: Type, items: Sequence[Value], tail: Value | None, state: State) -> Value:
        family = self._templates.families.of(ml.LIST)
        assert tail is None or isinstance(tail, Data)
        measures = {"len": add(number(len(items)), tail.measures["len"] if tail else ZERO)}
        if not items:
            return Data(ml.LIST, measures, {}, family)
        slots = self._slots(type, state, items)
        rest = Recursive(ml.LIST, {"len": ZERO}, family)
        for inner, item in self._representatives(items, state):
            self._subtyping.conform(inner.context, Tuple((item, rest)), slots[ml.CONS])
        if tail:
            self._subtyping.conform(state.context, tail, Refined((), (), Data(ml.LIST, {}, slots)))
        return Data(ml.LIST, measures, slots, family)

    def array(self, type: Type, items: Sequence[Value], state: State) -> Value:
        slots = self._slots(type, state, items)
        for inner, item in self._representatives(items, state):
            self._subtyping.conform(inner.context, item, slots[0])
        return Data(ml.ARRAY, {"len": number(len(items))}, slots)

    def record(self, type: Type, items: Sequence[Value], state: State) -> Outcome:
        """T-Ref: a mutable field gets a template, which its first value must already fit."""
        instance = _con(type)
        fields = instance.decl.fields or ()
        if not self._is_tracked(instance.decl):
            for field, item in zip(fields, items, strict=True):
                self.escape(state, item, at_instance(field.type, instance))
            return state, OPAQUE
        parts, known = list(items), dict(state.heap)
        for field, item in zip(fields, items, strict=True):
            if field.mutable:
                held = at_instance(field.type, instance)
                content = self._templates.value(held, state.site(CELL, items))
                self._subtyping.conform(state.context, item, content)
                parts[field.index] = cell = Cell(content, fresh=True)
                known[cell] = Known(item, held, field, "")
        record = Tuple(tuple(parts), tuple([field.name for field in fields]))
        if self._templates.families.of(instance.decl).recursive:
            return state, self._fold(type, {}, instance.decl, record, state)
        return state.but(heap=known), record

    def widened(self, data: Data, type: Type, state: State, nearby: Sequence[Value]) -> Value:
        """A container that was just made may take any type that its contents fit."""
        slots = self._slots(type, state, nearby)
        for key, slot in data.slots.items():
            self._subtyping.subtype(state.context, slot, slots[key])
        return Data(data.decl, data.measures, slots)

    def _fold(
        self, type: Type, measures: dict[str, Term], slot: Hashable, payload: Tuple, state: State
    ) -> Data:
        decl = _con(type).decl
        slots = self._slots(type, state, [payload])
        data = Data(decl, measures, slots, self._templates.families.of(decl))
        self._subtyping.conform(state.context, payload, unfolded(data, slot))
        return data

    def _slots(self, type: Type, state: State, nearby: Sequence[Value]) -> dict[Hashable, Refined]:
        return self._templates.slots(type, state.site(INSTANCE, nearby[:MOST_ITEMS]))

    def _representatives(self, items: Sequence[Value], state: State) -> Sequence[Outcome]:
        """Values that stand for all the items of a literal, which may be a table of thousands."""
        summary = Summary(self._variables)
        if len(items) > MOST_ITEMS and (merged := summary.of(items)):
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
                case Constructor(), Data(ml.EXN, measures):
                    cases.append(equal(measures["tag"], self.exception_tag(head)))
                case Constructor(), Data(_, measures):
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
        return self._open(value, head, state)

    def field(self, record: Value, index: int, state: State) -> tuple[State, Value | None]:
        """A component or a field: for a mutable one, its cell. None in an untracked record."""
        if isinstance(record, Data):
            state, record = self._open(record, record.decl, state)
        assert isinstance(record, Tuple | Opaque)
        return state, record.items[index] if isinstance(record, Tuple) else None

    def read(self, record: Value, field: Field, type: Type, name: str, state: State) -> Outcome:
        state, cell = self.field(record, field.index, state)
        if not isinstance(cell, Cell):
            return self.arbitrary(state, type)
        if cell in state.heap:
            value = state.heap[cell].value
        else:
            state, value = self.unpack(state, cell.content)
        return state.but(heap={**state.heap, cell: Known(value, type, field, name)}), value

    def write(self, record: Value, field: Field, value: Value, type: Type, state: State) -> State:
        """T-Assign: the value fits the cell's type, and any cell that may be this one changes."""
        state, cell = self.field(record, field.index, state)
        fresh = isinstance(cell, Cell) and cell.fresh
        heap = {
            other: known
            for other, known in state.heap.items()
            if known.effect is not field or (fresh and isinstance(other, Cell) and other.fresh)
        }
        if isinstance(cell, Cell):
            self._subtyping.conform(state.context, value, cell.content)
            name = state.heap[cell].name if cell in state.heap else ""
            heap[cell] = Known(value, type, field, name)
        else:
            self.escape(state, value, type)
        return state.but(heap=heap)

    def _open(self, data: Data, slot: Hashable, state: State) -> Outcome:
        if (data, slot) in state.opened:
            return state, state.opened[data, slot]
        if slot not in data.slots:
            raise Unreachable
        state, payload = self.unpack(state, unfolded(data, slot))
        if slot is ml.CONS and isinstance(payload, Tuple) and isinstance(payload.items[1], Data):
            longer = add(payload.items[1].measures["len"], number(1))
            state = state.assume(equal(data.measures["len"], longer))
        return state.but(opened={**state.opened, (data, slot): payload}), payload

    def _is_tracked(self, decl: ml.TypeDecl) -> bool:
        return decl is not ml.EXN and self._templates.families.of(decl).tracked


def _con(type: Type) -> ml.Con:
    con = representation(type)
    assert isinstance(con, ml.Con)
    return con


def _same_length(value: Value, head: core.Head) -> Term:
    if isinstance(value, Data) and isinstance(head, core.Literal):
        return equal(value.measures["len"], number(len(head.value)))
    return TRUE

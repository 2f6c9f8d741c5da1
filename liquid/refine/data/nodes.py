"""Adding what a `val` says of every node of a variant to the type that it has so far."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping

from liquid.base.diagnostics import InputError
from liquid.logic.terms import Term, Variables
from liquid.refine.formulas import Lookup
from liquid.refine.relations import facts_of, outline
from liquid.refine.types import Cell, Data, Recursive, Refined, Relation, Tuple, Value
from liquid.typed import tree as typed
from liquid.typed import types as ml
from liquid.typed.tree import Spec
from liquid.typed.walk import nodes

Fields = Mapping[Hashable, Spec]  # by slot
Translate = Callable[[typed.SpecRefined, Value, Lookup], tuple[Term, ...]]


class Overlay:
    """`enclosing` are the values whose slots are being refined, to which their parts refer."""

    def __init__(
        self, translate: Translate, variables: Variables, enclosing: tuple[Data, ...] = ()
    ) -> None:
        self._translate = translate
        self._variables = variables
        self._enclosing = enclosing

    def refine(self, value: Value, spec: typed.SpecNodes, lookup: Lookup) -> None:
        if isinstance(value, Data):
            value.slots = self._slots(value, _fields(spec), lookup)
        else:
            _refused(spec, value, "the nodes of a type that is so irregular")

    def _slots(self, data: Data, fields: Fields, lookup: Lookup) -> dict[Hashable, Refined]:
        inner = Overlay(self._translate, self._variables, (data, *self._enclosing))
        return {
            key: inner._refined(slot, fields[key], lookup) if key in fields else slot
            for key, slot in data.slots.items()
        }

    def _refined(self, type: Refined, spec: Spec, lookup: Lookup) -> Refined:
        facts, lookup = self._facts(type.shape, spec, lookup)
        return Refined(type.binders, (*type.facts, *facts), self._value(type.shape, spec, lookup))

    def _facts(self, shape: Value, spec: Spec, outer: Lookup) -> tuple[list[Term], Lookup]:
        parts = [(each, self._whole(value)) for each, value in _parts(spec, shape)]
        names = {each.name: value for each, value in parts if isinstance(each, typed.SpecNamed)}

        def lookup(name: str) -> Value | None:
            return names.get(name) or outer(name)

        refinements = [(each, v) for each, v in parts if isinstance(each, typed.SpecRefined)]
        return [f for each, v in refinements for f in self._translate(each, v, lookup)], lookup

    def _value(self, value: Value, spec: Spec, lookup: Lookup) -> Value:
        match spec, value:
            case typed.SpecNamed(_, inner) | typed.SpecRefined(_, inner), _:
                return self._value(value, inner, lookup)
            case _, Cell(content):
                return Cell(
                    self._refined(content, spec, lookup), value.place, invariant=value.invariant
                )
            case typed.SpecPlain(), _:
                return value
            case typed.SpecTuple(specs), Tuple(items, fields):
                pairs = zip(items, specs, strict=True)
                return Tuple(tuple([self._value(*pair, lookup) for pair in pairs]), fields)
            case typed.SpecCon(decl), Tuple():
                return self._value(value, _fields(spec)[decl], lookup)
            case typed.SpecNodes(base), Data() | Recursive():
                return self._nodes(self._value(value, base, lookup), spec, lookup)
            case typed.SpecCon(), Data() | Recursive():
                return self._nodes(value, spec, lookup)
        return _refused(spec, value, "this place")

    def _nodes(self, value: Value, spec: typed.SpecNodes | typed.SpecCon, lookup: Lookup) -> Value:
        fields = _fields(spec)
        if isinstance(value, Data) and value.slots:
            return value.but(slots=self._slots(value, fields, lookup))
        if not isinstance(value, Recursive) or value.family.invariant:
            return _refused(spec, value, "what is mutable or nested in the nodes below")
        whole, below = self._whole(value), dict(value.below)
        assert isinstance(whole, Data)
        for key in [key for key in whole.slots if key in fields]:
            node = outline(whole.slots[key].shape, self._variables)
            facts, inner = self._facts(node, fields[key], lookup)
            self._value(node, fields[key], inner)  # an outline has no room for more
            below[key] = Relation(node, (*facts_of(node, below.get(key)), *facts))
        return Recursive(value.decl, value.measures, value.family, below)

    def _whole(self, value: Value) -> Value:
        if not isinstance(value, Recursive):
            return value
        around = next(each for each in self._enclosing if each.family is value.family)
        return Data(value.decl, value.measures, around.slots, value.family)


def _fields(spec: typed.SpecNodes | typed.SpecCon) -> Fields:
    """What refined arguments say of each slot."""
    if isinstance(spec, typed.SpecNodes):
        return {head: typed.SpecTuple(specs) for head, specs in spec.cases.items()}
    decl = spec.decl
    arguments = dict(zip(decl.params, spec.args, strict=True))

    def at(type: ml.Type) -> Spec:
        head = ml.representation(type)
        if isinstance(head, ml.TypeVar):
            return arguments[head]
        if isinstance(head, ml.Product):
            return typed.SpecTuple(tuple(map(at, head.items)))
        if isinstance(head, ml.Con) and head.decl is not decl and ml.free_variables(head):
            return typed.SpecCon(head.decl, tuple(map(at, head.args)))
        if not isinstance(head, ml.Con) and ml.free_variables(head):
            _refused(spec, Tuple(()), "a function or a polymorphic variant in a node")
        return typed.SpecPlain(type)

    if decl.fields:
        return {decl: at(ml.Product(tuple([field.type for field in decl.fields])))}
    if decl.constructors:
        return {head: at(ml.Product(head.args)) for head in decl.constructors}
    return dict(enumerate(spec.args))


def _parts(spec: Spec, value: Value) -> Iterator[tuple[Spec, Value]]:
    """The parts that lie in one `Refined`."""
    if isinstance(value, Cell):
        return
    yield spec, value
    match spec, value:
        case typed.SpecNamed(_, inner) | typed.SpecRefined(_, inner) | typed.SpecNodes(inner), _:
            yield from _parts(inner, value)
        case typed.SpecTuple(specs), Tuple(items):
            yield from (part for pair in zip(specs, items, strict=True) for part in _parts(*pair))
        case typed.SpecCon(decl), Tuple():
            yield from _parts(_fields(spec)[decl], value)


def _refused(spec: Spec, value: Value, what: str) -> Value:
    """Unless the spec says nothing."""
    for each in nodes(spec):
        if isinstance(each, typed.SpecRefined):
            raise InputError(f"a refinement cannot speak of {what}", each.predicate.span)
    return value

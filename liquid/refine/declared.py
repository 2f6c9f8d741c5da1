"""The refinement types that `val`s declare."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from functools import partial

from liquid.base.diagnostics import InputError
from liquid.base.record import Record
from liquid.core.analysis.structure import INDEX
from liquid.logic.terms import Term, conjuncts, substitute
from liquid.refine.data.tracked import TrackedMeasures
from liquid.refine.formulas import Lookup, Refinement
from liquid.refine.relations import facts_of, match_terms, outline
from liquid.refine.shapes import Builder, Layer, Part
from liquid.refine.templates import Templates
from liquid.refine.types import Cell, Data, Recursive, Refined, Relation, Scalar, Tuple, Value
from liquid.typed import tree as typed
from liquid.typed import types as ml
from liquid.typed.tree import Names, Spec
from liquid.typed.walk import nodes

Fields = Mapping[Hashable, Spec]  # by slot
Parts = list[tuple[Spec, Value]]  # the parts of a `val` in one layer, with their shapes


def declared_type(
    templates: Templates,
    spec: Spec,
    arity: int,
    free: dict[str, Value] | None,
    types: Mapping[ml.TypeVar, ml.Type] = {},
) -> Refined:
    """The type of a `val`. Its first `arity` parameters are taken together, so each may mention
    the others. The library has no `free` names, not even those of the program's measures."""
    builder = _DeclaredBuilder(templates, free or {}, None if free is None else templates.measures)
    part = Part(spec, {variable: Part(type) for variable, type in types.items()})
    if arity:
        type = Refined((), (), builder.function(part, ("",) * arity))
    else:
        type = builder.refined(part)
    lost = [] if free is None else [e.type for part in builder.untracked for e in part.parts()]
    _refuse(tuple(lost), "this refinement is inside a type whose contents are not tracked")
    for refinement in builder.refinements:
        templates.axioms.check(refinement)
    return type


class _DeclaredBuilder(Builder):
    def __init__(
        self, templates: Templates, free: dict[str, Value], measures: TrackedMeasures | None
    ) -> None:
        super().__init__(templates.shapes)
        self._free, self._measures = free, measures
        self.refinements: list[Refinement] = []

    def facts(self, layer: Layer, shape: Value, name: Names, always: bool) -> list[Term]:
        """The layer's predicates. Those that mention an array's index become its `positions`."""
        lookup = partial(self._lookup, layer)
        for spec, value in layer.annotated:
            if isinstance(spec, typed.SpecNodes):
                layer.nested.append(partial(_Overlay(self).refine, value, spec, lookup))
        if not layer.array or not layer.annotated or lookup(INDEX):
            return self.predicates(layer.annotated, lookup)
        index = self.variables.fresh(False, 0)
        facts = self.predicates(layer.annotated, _with({INDEX: Scalar(index)}, lookup))
        if tied := [fact for fact in facts if index in fact.variables]:
            own = outline(shape, self.variables)
            renamed = [substitute(fact, match_terms(own, shape)) for fact in tied]
            layer.array.positions = Relation(Tuple((Scalar(index), own)), tuple(renamed))
        return [fact for fact in facts if index not in fact.variables]

    def predicates(self, parts: Parts, lookup: Lookup) -> list[Term]:
        facts: list[Term] = []
        for spec, value in parts:
            if isinstance(spec, typed.SpecRefined):
                refinement = Refinement(_with({spec.name: value}, lookup), self._measures)
                self.refinements.append(refinement)
                facts += conjuncts(refinement.term(spec.predicate, "bool"))
        return facts

    def _lookup(self, layer: Layer | None, name: str) -> Value | None:
        if layer is None:
            return self._free.get(name)
        return _names(layer.annotated).get(name) or self._lookup(layer.parent, name)


class _Overlay(Record):
    """Adds what a `val` says of every node of a variant to the type that it has so far."""

    builder: _DeclaredBuilder
    enclosing: tuple[Data, ...] = ()  # the values whose slots are being refined

    def refine(self, value: Value, spec: typed.SpecNodes, lookup: Lookup) -> None:
        if isinstance(value, Data):
            value.slots = self._slots(value, _fields(spec), lookup)
        else:
            _refused(spec, value, "the nodes of a type that is so irregular")

    def _slots(self, data: Data, fields: Fields, lookup: Lookup) -> dict[Hashable, Refined]:
        inner = _Overlay(self.builder, (data, *self.enclosing))
        return {
            key: inner._refined(slot, fields[key], lookup) if key in fields else slot
            for key, slot in data.slots.items()
        }

    def _refined(self, type: Refined, spec: Spec, lookup: Lookup) -> Refined:
        facts, lookup = self._facts(type.shape, spec, lookup)
        return Refined(type.binders, (*type.facts, *facts), self._value(type.shape, spec, lookup))

    def _facts(self, shape: Value, spec: Spec, outer: Lookup) -> tuple[list[Term], Lookup]:
        parts = [(each, self._whole(value)) for each, value in _parts(spec, shape)]
        lookup = _with(_names(parts), outer)
        return self.builder.predicates(parts, lookup), lookup

    def _value(self, value: Value, spec: Spec, lookup: Lookup) -> Value:
        match spec, value:
            case typed.SpecNamed(_, inner) | typed.SpecRefined(_, inner), _:
                return self._value(value, inner, lookup)
            case _, Cell(content):
                content = self._refined(content, spec, lookup)
                return Cell(content, value.place, invariant=value.invariant)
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
            node = outline(whole.slots[key].shape, self.builder.variables)
            facts, inner = self._facts(node, fields[key], lookup)
            self._value(node, fields[key], inner)  # an outline has no room for more
            below[key] = Relation(node, (*facts_of(node, below.get(key)), *facts))
        return Recursive(value.decl, value.measures, value.family, below)

    def _whole(self, value: Value) -> Value:
        if not isinstance(value, Recursive):
            return value
        around = next(each for each in self.enclosing if each.family is value.family)
        return Data(value.decl, value.measures, around.slots, value.family)


def _names(parts: Parts) -> dict[str, Value]:
    return {spec.name: value for spec, value in parts if isinstance(spec, typed.SpecNamed)}


def _with(names: dict[str, Value], outer: Lookup) -> Lookup:
    return lambda name: names.get(name) or outer(name)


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


def _refuse(specs: object, message: str) -> None:
    """Raises at the first refinement in the specs, if they have one."""
    for each in nodes(specs):
        if isinstance(each, typed.SpecRefined):
            raise InputError(message, each.predicate.span)


def _refused(spec: Spec, value: Value, what: str) -> Value:
    _refuse(spec, f"a refinement cannot speak of {what}")
    return value

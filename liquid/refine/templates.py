"""Refinement types from ML types: templates, which have an unknown wherever a fact might go, and
the types that `val`s declare. A type with no facts at all is what the outside world may do."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TypeGuard

from liquid.core.datatypes import Families, Family
from liquid.logic.horn import CELL, Application, Context, Region, Subject, System, Unknown
from liquid.logic.terms import Term, Var, conjuncts
from liquid.ml import typed
from liquid.ml import types as ml
from liquid.ml.typed import Names
from liquid.ml.types import Type, TypeDecl, TypeVar, representation
from liquid.record import Record
from liquid.refine.formulas import Refinement
from liquid.refine.measures import fresh_measures
from liquid.refine.model import MAX_INT, MIN_INT
from liquid.refine.types import (
    ANYTHING,
    OPAQUE,
    Cell,
    Data,
    Function,
    Recursive,
    Refined,
    Scalar,
    Tuple,
    Value,
    leaves,
    subjects,
)

# An unknown's candidates grow with the square of this, or faster.
MOST_SUBJECTS = 48
_INTEGERS = (ml.INT, ml.INT32, ml.INT64, ml.NATIVEINT)
_UNTRACKED = (ml.UNIT, ml.FLOAT, ml.EXN)


class Site(Record):
    """Where a template's unknowns live, and what they stand for."""

    role: int
    context: Context
    ambient: Callable[[], Sequence[Subject]]
    region: Region


class _Part(Record):
    """A type still to be built. Inside a declaration, it needs the declaration's arguments."""

    type: Type | typed.Spec
    arguments: dict[TypeVar, _Part] = {}
    inside: Family | None = None

    def like(self, type: Type | typed.Spec) -> _Part:
        return _Part(type, self.arguments, self.inside)


class _Layer:
    """One `Refined` in the making. The types nested in it wait until its own binders are known."""

    def __init__(self, parent: _Layer | None, role: int, given: tuple[Unknown, ...]) -> None:
        self.parent = parent
        self.role = role
        self.given = given
        self.binders: list[Var] = []
        self.subjects: list[Subject] = []
        self.names: dict[str, Value] = {}
        self.refinements: list[tuple[typed.SpecRefined, Value]] = []
        self.nested: list[Callable[[], None]] = []

    def outer_subjects(self) -> list[Subject]:
        return [*self.parent.subjects, *self.parent.outer_subjects()] if self.parent else []

    def lookup(self, name: str) -> Value | None:
        return self.names.get(name) or (self.parent.lookup(name) if self.parent else None)


class Templates:
    def __init__(self, system: System, compared: frozenset[TypeVar], bounded: bool) -> None:
        self.bounded = bounded
        self.system = system
        self.families = Families()
        self.compared = compared

    def value(self, type: Type, site: Site, name: Names = "v", always: bool = False) -> Refined:
        """Unless `always`, a value that has no terms gets no unknown."""
        return _Builder(self, site).top(_Part(type), name, always)

    def function(self, type: Type, names: tuple[Names, ...], site: Site) -> Function:
        return _Builder(self, site).function(_Part(type), names)

    def slots(self, type: Type, site: Site) -> dict[Hashable, Refined]:
        """Templates for what a new container holds. Its own measures are known already."""
        return _Builder(self, site).slots(_Part(type))

    def relation(
        self,
        values: Sequence[Subject],
        others: Sequence[Subject],
        site: Site,
        given: tuple[Unknown, ...] = (),
    ) -> Application:
        """A new unknown, applied to the subjects' variables."""
        terms = [term for subject in (*values, *others) for term in subject.facets.values()]
        params = tuple([term for term in terms if isinstance(term, Var)])
        number = len(self.system.unknowns)
        values, others = values[:MOST_SUBJECTS], others[:MOST_SUBJECTS]
        unknown = Unknown(
            number,
            site.role,
            params,
            site.context,
            values,
            others,
            site.ambient,
            given,
            site.region,
        )
        self.system.unknowns.append(unknown)
        return Application(unknown, params)

    def strengthened(self, type: Refined, site: Site) -> Refined:
        """The type with one more fact, its last, which is unknown."""
        fact = self.relation(subjects(type.shape, "v"), [], site)
        return Refined(type.binders, (*type.facts, fact), type.shape)

    def unrefined(self, type: Type) -> Refined:
        return _Builder(self, None).top(_Part(type), "v", False)

    def declared(self, spec: typed.Spec, arity: int, free: dict[str, Value]) -> Refined:
        """The first `arity` parameters are taken together, so each may mention the others."""
        builder = _Builder(self, None, free)
        if arity:
            return Refined((), (), builder.function(_Part(spec), ("",) * arity))
        return builder.top(_Part(spec), "v", False)


class _Builder:
    def __init__(
        self, templates: Templates, site: Site | None, free: dict[str, Value] | None = None
    ) -> None:
        self._templates = templates
        self._variables = templates.system.variables
        self._site = site
        self._root = _Layer(None, site.role if site else 0, ())
        self._root.names = free or {}

    def top(self, part: _Part, name: Names, always: bool) -> Refined:
        layer = _Layer(self._root, self._root.role, ())
        return self._finish(layer, self._shape(part, layer), name, always)

    def slots(self, part: _Part) -> dict[Hashable, Refined]:
        layer = _Layer(self._root, self._root.role, ())
        data = self._shape(part, layer)
        assert isinstance(data, Data)
        for build in layer.nested:
            build()
        return data.slots

    def function(self, part: _Part, names: tuple[Names, ...]) -> Function:
        function = Function(ANYTHING, ANYTHING, names)
        self._fill_function(function, part, self._root)
        return function

    def _shape(self, part: _Part, layer: _Layer) -> Value:
        type = part.type
        match type:
            case typed.SpecPlain(plain) | typed.SpecNodes(plain):
                return self._shape(part.like(plain), layer)
            case typed.SpecNamed(name, spec):
                layer.names[name] = value = self._shape(part.like(spec), layer)
                return value
            case typed.SpecRefined(_, base):
                value = self._shape(part.like(base), layer)
                layer.refinements.append((type, value))
                return value
            case typed.SpecCon() | typed.SpecArrow() | typed.SpecTuple():
                head: Type | typed.Spec = type
            case _:
                head = representation(type)
        match head:
            case ml.Con(decl, args) | typed.SpecCon(decl, args):
                return self._constructed(decl, [part.like(arg) for arg in args], part, layer)
            case TypeVar() if head in part.arguments:
                return self._shape(part.arguments[head], layer)
            case TypeVar():
                return Scalar(self._binder(layer), head)
            case ml.Arrow() | typed.SpecArrow():
                # When an unknown function does its work is unknown, so it takes one argument.
                function = Function(ANYTHING, ANYTHING, ("",))
                layer.nested.append(partial(self._fill_function, function, part.like(head), layer))
                return function
            case ml.Product(items) | typed.SpecTuple(items):
                return Tuple(tuple([self._shape(part.like(item), layer) for item in items]))
        return OPAQUE

    def _binder(self, layer: _Layer, is_bool: bool = False, *bounds: int) -> Var:
        layer.binders.append(self._variables.fresh(is_bool, *bounds))
        return layer.binders[-1]

    def _constructed(self, decl: TypeDecl, args: list[_Part], part: _Part, layer: _Layer) -> Value:
        if decl is ml.INT and self._templates.bounded:
            layer.binders.append(self._variables.limited(MIN_INT, MAX_INT))
            return Scalar(layer.binders[-1])
        if decl in _INTEGERS or decl is ml.BOOL:
            return Scalar(self._binder(layer, decl is ml.BOOL))
        if decl is ml.CHAR:
            return Scalar(self._binder(layer, False, 0, 255))
        arguments = dict(zip(decl.params, args, strict=True))
        if body := decl.manifest or decl.hidden:
            return self._shape(_Part(body, arguments), layer)
        family = self._templates.families.of(decl)
        if decl in _UNTRACKED or not family.tracked:
            return OPAQUE
        if decl.fields and not family.recursive:
            return self._record(decl, _Part(ml.Con(decl), arguments), layer)
        layout = _head_name(args[-1]) if args else ""
        measures = fresh_measures(decl, layout, self._templates.bounded, self._variables)
        layer.binders += measures.values()
        if family is part.inside:
            return Recursive(decl, dict(measures), family)
        data = Data(decl, dict(measures), {}, family if decl.constructors or decl.fields else None)
        if args or data.family:
            layer.nested.append(partial(self._fill_slots, data, args, layer))
        return data

    def _record(self, decl: TypeDecl, part: _Part, layer: _Layer) -> Value:
        items: list[Value] = []
        for field in decl.fields or ():
            if field.mutable:
                items.append(cell := Cell(ANYTHING))
                layer.nested.append(partial(self._fill_cell, cell, part.like(field.type), layer))
            else:
                items.append(self._shape(part.like(field.type), layer))
        return Tuple(tuple(items), tuple([field.name for field in decl.fields or ()]))

    def _fill_cell(self, cell: Cell, part: _Part, parent: _Layer) -> None:
        layer = _Layer(parent, min(parent.role, CELL), ())
        cell.content = self._finish(layer, self._shape(part, layer))

    def _fill_slots(self, data: Data, args: list[_Part], parent: _Layer) -> None:
        def fill(key: Hashable, shape: Callable[[_Layer], Value]) -> None:
            if data.variance(key) == ml.COVARIANT:
                layer = _Layer(parent, parent.role, parent.given)
            else:
                layer = _Layer(parent, min(parent.role, CELL), ())
            data.slots[key] = self._finish(layer, shape(layer))

        if data.family is None:
            for index, arg in enumerate(args):
                fill(index, partial(self._shape, arg))
            return
        for member in data.family.members:
            inner = _Part(ml.Con(member), dict(zip(member.params, args, strict=True)), data.family)
            if member.fields:
                fill(member, partial(self._record, member, inner))
            for constructor in member.constructors or ():
                if constructor.args:
                    fill(
                        constructor, partial(self._shape, inner.like(ml.Product(constructor.args)))
                    )

    def _fill_function(self, function: Function, part: _Part, parent: _Layer) -> None:
        domain = _Layer(parent, parent.role, ())
        params, names = [], []
        for name in function.names:
            arrow = _arrow(part.type)
            params.append(self._shape(part.like(arrow.param), domain))
            names.append(arrow.param.name if isinstance(arrow.param, typed.SpecNamed) else name)
            part = part.like(arrow.result)
        function.names = tuple(names)
        function.domain = self._finish(domain, Tuple(tuple(params)), function.names, always=True)
        required = [fact.unknown for fact in function.domain.facts if isinstance(fact, Application)]
        result = _Layer(domain, parent.role, (*parent.given, *required))
        shape = self._shape(part, result)
        function.result = self._finish(result, shape, always=not isinstance(shape, Function))

    def _finish(
        self, layer: _Layer, shape: Value, name: Names = "v", always: bool = False
    ) -> Refined:
        facts: list[Term] = []
        if self._site:
            # A list's tail has the length that the list gives it, so no unknown describes that.
            tails = [each.measures for each in leaves(shape) if _is_tail(each)]
            found = [s for s in subjects(shape, name) if all(s.facets is not m for m in tails)]
            layer.subjects = found[::-1]  # of a function's parameters, the last is the value
            if always or any(self._is_informative(each) for each in leaves(shape)):
                site = Site(layer.role, self._site.context, self._site.ambient, self._site.region)
                others = layer.outer_subjects()
                facts.append(self._templates.relation(layer.subjects, others, site, layer.given))
        for refinement, value in layer.refinements:
            scope = _Layer(layer, 0, ())
            scope.names[refinement.name] = value
            facts += conjuncts(Refinement(scope.lookup).term(refinement.predicate, "bool"))
        for build in layer.nested:
            build()
        return Refined(tuple(layer.binders), tuple(facts), shape)

    def _is_informative(self, leaf: Value) -> bool:
        """Parametricity already says all that can be said of values that are never compared."""
        if isinstance(leaf, Scalar):
            return leaf.generic is None or leaf.generic in self._templates.compared
        return isinstance(leaf, Data | Recursive) and bool(leaf.measures) and not _is_tail(leaf)


def _is_tail(leaf: Value) -> TypeGuard[Recursive]:
    return isinstance(leaf, Recursive) and leaf.decl is ml.LIST


def _arrow(type: Type | typed.Spec) -> ml.Arrow | typed.SpecArrow:
    while isinstance(type, typed.SpecNamed):
        type = type.spec
    if isinstance(type, typed.SpecPlain):
        type = type.type
    arrow = representation(type) if isinstance(type, Type) else type
    assert isinstance(arrow, ml.Arrow | typed.SpecArrow)
    return arrow


def _head_name(part: _Part) -> str:
    type = part.type.type if isinstance(part.type, typed.SpecPlain) else part.type
    head = representation(type) if isinstance(type, Type) else None
    return head.decl.name if isinstance(head, ml.Con) else ""

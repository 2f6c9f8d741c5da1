"""Refinement types from ML types: templates, which have an unknown wherever a fact might go, and
the types that `val`s declare. A type with no facts at all is what the outside world may do."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeGuard

from liquid.base.diagnostics import InputError
from liquid.base.record import Record, replaced
from liquid.core.analysis.structure import INDEX
from liquid.core.datatypes import Families, Family
from liquid.core.tree import Program
from liquid.logic.horn import Context, KApp, KVar, Region, Role, Subject, System
from liquid.logic.qualifiers import is_size
from liquid.logic.terms import Term, Var, conjuncts, substitute
from liquid.refine.data.axioms import MeasureAxioms
from liquid.refine.data.measures import fresh_measures
from liquid.refine.data.nodes import Overlay
from liquid.refine.data.tracked import TrackedMeasures
from liquid.refine.encoding import MAX_INT, MIN_INT, Encoding
from liquid.refine.formulas import Lookup, Refinement
from liquid.refine.relations import cells_of, match_terms, outline, recurrences, variables_of
from liquid.refine.rules.growth import Growth
from liquid.refine.types import (
    ANYTHING,
    OPAQUE,
    Cell,
    Data,
    Function,
    Recursive,
    Refined,
    Relation,
    Scalar,
    Tuple,
    Value,
    leaves,
    subjects,
)
from liquid.typed import tree as typed
from liquid.typed import types as ml
from liquid.typed.tree import Names
from liquid.typed.types import Type, TypeDecl, TypeVar, representation
from liquid.typed.walk import nodes

# An unknown's candidates grow with the square of this, or faster.
MAX_SUBJECTS = 48
_INTEGERS = (ml.INT, ml.INT32, ml.INT64, ml.NATIVEINT)
_UNTRACKED = (ml.UNIT, ml.FLOAT, ml.EXN)


class Site(Record):
    """Where a template's unknowns live, and what they stand for."""

    role: Role
    context: Context
    ambient: Callable[[], Sequence[Subject]]
    region: Region
    types: dict[TypeVar, Type] = {}  # what some type variables stand for there


class _Part(Record):
    """A type still to be built. Inside a declaration, it needs the declaration's arguments."""

    type: Type | typed.Spec
    arguments: dict[TypeVar, _Part] = {}
    inside: Family | None = None

    @staticmethod
    def at(type: Type, site: Site) -> _Part:
        return _Part(ml.substitute(type, site.types) if site.types else type)

    def like(self, type: Type | typed.Spec) -> _Part:
        return _Part(type, self.arguments, self.inside)

    def parts(self) -> Iterator[_Part]:
        """Itself, and the arguments that it mentions."""
        yield self
        type = self.type if isinstance(self.type, Type) else typed.erase(self.type)
        for variable in ml.free_variables(type):
            yield from self.arguments[variable].parts() if variable in self.arguments else ()


class _Layer:
    """One `Refined` in the making. The types nested in it wait until its own binders are known."""

    def __init__(self, parent: _Layer | None, role: Role, given: tuple[KVar, ...]) -> None:
        self.parent = parent
        self.role = role
        self.given = given
        self.binders: list[Var] = []
        self.subjects: list[Subject] = []
        self.names: dict[str, Value] = {}
        self.refinements: list[tuple[typed.SpecRefined, Value]] = []
        self.overlays: list[tuple[typed.SpecNodes, Value]] = []
        self.head: ml.Constructor | None = None  # of which it is the type of the payload
        self.array: Data | None = None  # of which it is the type of the elements
        self.nested: list[Callable[[], None]] = []

    def outer_subjects(self) -> list[Subject]:
        return [*self.parent.subjects, *self.parent.outer_subjects()] if self.parent else []

    def lookup(self, name: str) -> Value | None:
        return self.names.get(name) or (self.parent.lookup(name) if self.parent else None)


class Templates:
    def __init__(
        self, system: System, program: Program, encoding: Encoding, measures: TrackedMeasures
    ) -> None:
        self.encoding = encoding
        self.growth = None if encoding.huge_runs else Growth(system.variables)
        self.relational = encoding.relational
        self.system = system
        self.families = Families()
        self.compared = program.compared
        self.measures = measures
        said = nodes(tuple([val.spec for val in program.vals]))
        self.described = {
            h for each in said if isinstance(each, typed.SpecNodes) for h in each.cases
        }
        trusted = () if encoding.doubts_specs else program.invariants.keys() - program.cast_types
        self.axioms = MeasureAxioms(
            measures, program.invariants, trusted, self._prototype, system.variables
        )

    def fresh(self, type: Type, site: Site) -> Refined:
        """The paper's Fresh: a template of that shape. A value that has no terms gets no κ."""
        return _Builder(self, site).top(_Part.at(type, site), "v")

    def row(
        self, types: Sequence[Type], outlines: Tuple, names: Names, site: Site, always: bool = False
    ) -> Refined:
        """One template for some values of those types, followed by some that are only outlined."""
        return _Builder(self, site).row([_Part.at(t, site) for t in types], outlines, names, always)

    def function(self, type: Type, names: tuple[Names, ...], site: Site) -> Function:
        return _Builder(self, site).function(_Part.at(type, site), names)

    def container(
        self, type: Type, site: Site, measures: dict[str, Term], related: bool = True
    ) -> Data:
        """A new container, with templates for what it holds. Unless they are to be `related`, its
        elements have no relation to each other or to their indices."""
        data = _Builder(self, site).container(_Part.at(type, site)).but(measures)
        if not related:
            data.positions = None
            for slot in data.slots.values():
                for part in recurrences(slot.shape, data.family) if data.family else ():
                    part.below.clear()
        return data

    def invariant(self, record: Tuple, others: Sequence[Subject], site: Site) -> Relation | None:
        """An unknown that relates a record's cells, if several of them have terms."""
        if not self.relational:
            return None
        variables = self.system.variables
        cells = [
            (name, c)
            for name, c in zip(record.fields, record.items, strict=True)
            if isinstance(c, Cell)
        ]
        shapes = Tuple(tuple([outline(cell.content.shape, variables) for _, cell in cells]))
        found = subjects(shapes, tuple([f"v.{name}" for name, _ in cells]))
        return Relation(shapes, (self.relation(found, others, site),)) if len(found) > 1 else None

    def relation(
        self,
        values: Sequence[Subject],
        others: Sequence[Subject],
        site: Site,
        given: tuple[KVar, ...] = (),
    ) -> KApp:
        """A new unknown, applied to the subjects' variables."""
        terms = [term for subject in (*values, *others) for term in subject.measures.values()]
        params = tuple([term for term in terms if isinstance(term, Var)])
        number = len(self.system.kvars)
        values, others = values[:MAX_SUBJECTS], others[:MAX_SUBJECTS]
        kvar = KVar(
            number,
            site.role,
            params,
            site.context,
            values,
            others,
            site.ambient,
            given,
            site.region,
            origin=self.system.cursor.origin,
        )
        if self.growth:
            measures = [measure for each in (*values, *others) for measure in each.measures.items()]
            numbers = [term for name, term in measures if name != "len" and is_size(name, term)]
            kvar.hints = self.growth.candidates(numbers)
        self.system.kvars.append(kvar)
        return KApp(kvar, params)

    def strengthened(self, type: Refined, site: Site) -> Refined:
        """The type with one more fact, its last, which is unknown."""
        fact = self.relation(subjects(type.shape, "v"), [], site)
        return Refined(type.binders, (*type.facts, fact), type.shape)

    def unrefined(self, type: Type) -> Refined:
        return _Builder(self, None).top(_Part(type), "v")

    def untracked_parameters(self, decl: TypeDecl) -> set[TypeVar]:
        """Those whose values the type may hold in a place that its templates leave out."""
        builder = _Builder(self, None)
        builder.top(_Part(ml.Con(decl, decl.params)), "v")
        parts = [each for part in builder.untracked for each in part.parts()]
        types = [(each.type, each.arguments) for each in parts if isinstance(each.type, Type)]
        return {v for type, bound in types for v in ml.free_variables(type) if v not in bound}

    def declared(
        self,
        spec: typed.Spec,
        arity: int,
        free: dict[str, Value] | None,
        types: Mapping[TypeVar, Type] = {},
    ) -> Refined:
        """The first `arity` parameters are taken together, so each may mention the others.

        The library has no `free` names, not even those of the program's measures.
        """
        builder = _Builder(self, None, free)
        part = _Part(spec, {variable: _Part(type) for variable, type in types.items()})
        if arity:
            type = Refined((), (), builder.function(part, ("",) * arity))
        else:
            type = builder.top(part, "v")
        lost = [] if free is None else [e.type for part in builder.untracked for e in part.parts()]
        for each in nodes(tuple(lost)):
            if isinstance(each, typed.SpecRefined):
                message = "this refinement is inside a type whose contents are not tracked"
                raise InputError(message, each.predicate.span)
        for refinement in builder.refinements:
            self.axioms.check(refinement)
        return type

    def _prototype(self, decl: TypeDecl) -> Value:
        return self.unrefined(ml.Con(decl, decl.params)).shape


class _Builder:
    def __init__(
        self, templates: Templates, site: Site | None, free: dict[str, Value] | None = None
    ) -> None:
        self._templates = templates
        self._variables = templates.system.variables
        self._site = site
        self._root = _Layer(None, site.role if site else Role.INSTANCE, ())
        self._root.names = free or {}
        self._measures = None if free is None else templates.measures
        self.refinements: list[Refinement] = []
        self.untracked: list[_Part] = []

    def top(self, part: _Part, name: Names) -> Refined:
        layer = _Layer(self._root, self._root.role, ())
        return self._finish(layer, self._shape(part, layer), name)

    def row(self, parts: Sequence[_Part], outlines: Tuple, names: Names, always: bool) -> Refined:
        layer = _Layer(self._root, self._root.role, ())
        shape = Tuple((*[self._shape(part, layer) for part in parts], *outlines.items))
        layer.binders += variables_of(outlines)
        return self._finish(layer, shape, names, always)

    def container(self, part: _Part) -> Data:
        layer = _Layer(self._root, self._root.role, ())
        data = self._shape(part, layer)
        assert isinstance(data, Data)
        for build in layer.nested:
            build()
        return data

    def function(self, part: _Part, names: tuple[Names, ...]) -> Function:
        function = Function(ANYTHING, ANYTHING, names)
        self._fill_function(function, part, self._root)
        return function

    def _shape(self, part: _Part, layer: _Layer) -> Value:
        type = part.type
        match type:
            case typed.SpecPlain(plain):
                return self._shape(part.like(plain), layer)
            case typed.SpecNodes(base):
                value = self._shape(part.like(base), layer)
                layer.overlays.append((type, value))
                return value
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
        self.untracked.append(part)
        return OPAQUE

    def _binder(self, layer: _Layer, is_bool: bool = False, *bounds: int) -> Var:
        layer.binders.append(self._variables.fresh(is_bool, *bounds))
        return layer.binders[-1]

    def _constructed(self, decl: TypeDecl, args: list[_Part], part: _Part, layer: _Layer) -> Value:
        if decl is ml.INT and not self._templates.encoding.ideal:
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
            self.untracked += args
            return OPAQUE
        if decl.fields and not family.recursive:
            return self._record(decl, _Part(ml.Con(decl), arguments), layer)
        layout = _head_name(args[-1]) if args else ""
        own = self._templates.measures.fresh(decl, self._variables)
        measures = fresh_measures(
            decl, layout, self._templates.encoding, self._variables, bool(own)
        )
        measures |= own
        layer.binders += measures.values()
        if family is part.inside:
            return Recursive(decl, dict(measures), family, {})
        data = Data(decl, dict(measures), {}, family if decl.constructors or decl.fields else None)
        if args or data.family:
            layer.nested.append(partial(self._fill_slots, data, args, layer))
        return data

    def _record(self, decl: TypeDecl, part: _Part, layer: _Layer) -> Value:
        items: list[Value] = []
        for field in decl.fields or ():
            if field.mutable:
                items.append(cell := Cell(ANYTHING, field))
                layer.nested.append(partial(self._fill_cell, cell, part.like(field.type), layer))
            else:
                items.append(self._shape(part.like(field.type), layer))
        record = Tuple(tuple(items), tuple([field.name for field in decl.fields or ()]))
        if self._site and self._templates.relational and len(cells_of(record)) > 1:
            layer.nested.append(partial(self._fill_invariant, record, layer))
        return record

    def _fill_invariant(self, record: Tuple, layer: _Layer) -> None:
        others = [*layer.subjects, *layer.outer_subjects()]
        site = self._site_for(min(layer.role, Role.CELL))
        cells_of(record)[0].invariant = self._templates.invariant(record, others, site)

    def _fill_cell(self, cell: Cell, part: _Part, parent: _Layer) -> None:
        layer = _Layer(parent, min(parent.role, Role.CELL), ())
        cell.content = self._finish(layer, self._shape(part, layer))

    def _fill_slots(self, data: Data, args: list[_Part], parent: _Layer) -> None:
        def fill(key: Hashable, shape: Callable[[_Layer], Value]) -> None:
            if data.variance(key) == ml.COVARIANT:
                layer = _Layer(parent, parent.role, parent.given)
            else:
                layer = _Layer(parent, min(parent.role, Role.CELL), ())
            layer.array = data if data.decl is ml.ARRAY else None
            layer.head = key if isinstance(key, ml.Constructor) else None
            name = field_names(layer.head) if layer.head else "v"
            data.slots[key] = self._finish(layer, shape(layer), name)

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
        if self._site and self._templates.relational and not data.family.invariant:
            self._fill_below(data, data.family, parent.role)

    def _fill_below(self, data: Data, family: Family, role: Role) -> None:
        """An unknown relates the keys of each node to those of any node below it. Constructors
        that have like fields, as a red and a black node do, share their unknowns."""
        site = self._site_for(role)
        site = Site(role, site.context, tuple, site.region)
        lower = {key: outline(slot.shape, self._variables) for key, slot in data.slots.items()}
        shared: dict[Hashable, KVar] = {}
        for upper, slot in data.slots.items():
            above = _keys(
                slot.shape, field_names(upper) if isinstance(upper, ml.Constructor) else ""
            )
            for position, part in enumerate(recurrences(slot.shape, family)):
                for key, node in lower.items():
                    below = _keys(node, "")
                    kinds = [
                        tuple([f for s in side for f in s.measures]) for side in (above, below)
                    ]
                    if set(kinds[0]).isdisjoint(kinds[1]):
                        continue
                    if (likeness := (position, *kinds)) not in shared:
                        shared[likeness] = self._templates.relation(below, above, site).kvar
                        shared[likeness].of_elements = True
                    terms = [term for each in (*below, *above) for term in each.measures.values()]
                    part.below[key] = Relation(node, (KApp(shared[likeness], terms),))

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
        required = [fact.kvar for fact in function.domain.facts if isinstance(fact, KApp)]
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
            found = [s for s in subjects(shape, name) if all(s.measures is not m for m in tails)]
            found = self._of_node(layer.head, shape, found) if layer.head else found
            layer.subjects = found[::-1]  # of a function's parameters, the last is the value
            if always or any(self._is_informative(each) for each in leaves(shape)):
                site = self._site_for(layer.role)
                others = layer.outer_subjects()
                facts.append(
                    fact := self._templates.relation(layer.subjects, others, site, layer.given)
                )
                fact.kvar.of_elements = bool(layer.head or layer.array)
                fact.kvar.declared = layer.head in self._templates.described
        lookup, index = layer.lookup, None
        if layer.array and layer.refinements and not lookup(INDEX):
            index = self._variables.fresh(False, 0)
            lookup = lambda name: Scalar(index) if name == INDEX else layer.lookup(name)  # noqa: E731
        for refinement, value in layer.refinements:
            facts += self._predicate(refinement, value, lookup)
        if layer.array:
            layer.array.positions = self._positions(layer, shape, index, facts)
            facts = [fact for fact in facts if index not in fact.variables]
        for build in layer.nested:
            build()
        for spec, value in layer.overlays:
            Overlay(self._predicate, self._variables).refine(value, spec, layer.lookup)
        return Refined(tuple(layer.binders), tuple(facts), shape)

    def _of_node(self, head: ml.Constructor, payload: Value, found: list[Subject]) -> list[Subject]:
        """The measures of a node's parts, and the fields that cache them, are its own business."""
        if head.owner not in self._templates.measures.of or head.owner is ml.LIST:
            return found
        assert isinstance(payload, Tuple)
        cached = self._templates.measures.cached_fields(head)
        inner = {
            name
            for index, (name, item) in enumerate(zip(field_names(head), payload.items, strict=True))
            if isinstance(item, Recursive) or index in cached
        }
        return [Subject(each.name, each.measures, each.name in inner) for each in found]

    def _predicate(self, spec: typed.SpecRefined, value: Value, outer: Lookup) -> tuple[Term, ...]:
        refinement = Refinement(
            lambda name: value if name == spec.name else outer(name), self._measures
        )
        self.refinements.append(refinement)
        return conjuncts(refinement.term(spec.predicate, "bool"))

    def _positions(
        self, layer: _Layer, element: Value, index: Var | None, facts: Sequence[Term]
    ) -> Relation | None:
        """What ties an array's elements to their indices: the declared facts, or an unknown."""
        tied = [fact for fact in facts if index in fact.variables]
        sized = any(
            is_size(*measure) for each in layer.subjects for measure in each.measures.items()
        )
        if not tied and not (self._site and self._templates.relational and sized):
            return None
        index = index or self._variables.fresh(False, 0)
        own = outline(element, self._variables)
        if self._site:
            others = [Subject(INDEX, {"int": index}), *layer.outer_subjects()]
            tied = [
                self._templates.relation(subjects(own, "v"), others, self._site_for(layer.role))
            ]
        renaming = match_terms(own, element)
        return Relation(Tuple((Scalar(index), own)), tuple([substitute(f, renaming) for f in tied]))

    def _site_for(self, role: Role) -> Site:
        assert self._site
        return replaced(self._site, role=role)

    def _is_informative(self, leaf: Value) -> bool:
        """Parametricity already says all that can be said of values that are never compared."""
        if isinstance(leaf, Scalar):
            templates = self._templates
            return (
                leaf.generic is None or templates.relational or leaf.generic in templates.compared
            )
        return isinstance(leaf, Data | Recursive) and bool(leaf.measures) and not _is_tail(leaf)


def field_names(head: ml.Constructor) -> tuple[str, ...]:
    """What a qualifier calls a node's fields, as DSolve's do."""
    return tuple([f"e{index}" for index in range(len(head.args))])


def _keys(node: Value, name: Names) -> list[Subject]:
    return [s for s in subjects(node, name) if all(f == "int" or f[0] == "'" for f in s.measures)]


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

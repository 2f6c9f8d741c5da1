"""The shape of a refinement type: a variable for each term that a value of an ML type has.

A `Builder` states no facts, so its types describe what unchecked code may give. Its subclasses add
κs (templates.py), or what a `val` says (declared.py).
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import partial

from liquid.base.record import Record, replaced
from liquid.core.datatypes import Families, Family
from liquid.logic.horn import KApp, KVar, Role, Subject
from liquid.logic.terms import Term, Var, Variables
from liquid.refine import types
from liquid.refine.data.measures import fresh_measures
from liquid.refine.data.tracked import TrackedMeasures
from liquid.refine.encoding import MAX_INT, MIN_INT, Encoding
from liquid.refine.types import Cell, Data, Function, Recursive, Refined, Scalar, Tuple, Value
from liquid.typed import tree as typed
from liquid.typed import types as ml
from liquid.typed.tree import Names, Spec
from liquid.typed.types import Type, TypeDecl, TypeVar

_INTEGERS = (ml.INT, ml.INT32, ml.INT64, ml.NATIVEINT)
_UNTRACKED = (ml.UNIT, ml.FLOAT, ml.EXN)
_PENDING = Refined((), (), types.OPAQUE)  # stands for a nested type until that is built


class Shapes(Record):
    """What decides the shapes of one program's types."""

    encoding: Encoding
    variables: Variables
    families: Families
    measures: TrackedMeasures
    plain: dict[Hashable, Refined]  # the unrefined parts that a shallow encoding shares, by type


class Part(Record):
    """A type still to be built. Inside a declaration, it needs the declaration's arguments."""

    type: Type | Spec
    arguments: dict[TypeVar, Part] = {}
    inside: Family | None = None
    plain: bool = False  # if so, the types nested in it are unrefined

    def like(self, type: Type | Spec) -> Part:
        return Part(type, self.arguments, self.inside, self.plain)

    def key(self) -> Hashable:
        """Equal only for parts that have the same shape."""
        match head := _head(self.type):
            case ml.Con(decl, args):
                recurs = self.inside and decl in self.inside.members
                return decl, bool(recurs), *[self.like(each).key() for each in args]
            case TypeVar() if head in self.arguments:
                return self.arguments[head].key()
            case ml.Arrow() | ml.Product():
                return isinstance(head, ml.Arrow), *[
                    self.like(each).key() for each in ml.parts(head)
                ]
        return head

    def parts(self) -> Iterator[Part]:
        """Itself, and the arguments that it mentions."""
        yield self
        type = self.type if isinstance(self.type, Type) else typed.erase(self.type)
        for variable in ml.free_variables(type):
            yield from self.arguments[variable].parts() if variable in self.arguments else ()


class Layer:
    """One `Refined` in the making. The types nested in it wait until its own binders are known."""

    def __init__(self, parent: Layer | None, role: Role, given: tuple[KVar, ...] = ()) -> None:
        self.parent, self.role, self.given = parent, role, given
        self.binders: list[Var] = []
        self.subjects: list[Subject] = []  # what its κ describes
        self.annotated: list[tuple[Spec, Value]] = []  # the parts of a `val`, with their shapes
        self.head: ml.Constructor | None = None  # set if it is the type of that one's payload
        self.array: Data | None = None  # set if it is the type of that one's elements
        self.nested: list[Callable[[], None]] = []

    def bind(self, variable: Var) -> Var:
        self.binders.append(variable)
        return variable

    def inner(self, covariant: bool) -> Layer:
        """The layer of a type nested in this one. No precondition guards what can be written."""
        if covariant:
            return Layer(self, self.role, self.given)
        return Layer(self, min(self.role, Role.CELL))

    def outer_subjects(self) -> list[Subject]:
        return [*self.parent.subjects, *self.parent.outer_subjects()] if self.parent else []

    def build_nested(self) -> None:
        for build in self.nested:
            build()


class Builder:
    """Builds one type. `untracked` gets the parts that it leaves out, but for `plain` ones."""

    def __init__(self, shapes: Shapes, role: Role = Role.INSTANCE) -> None:
        self.shapes, self.variables = shapes, shapes.variables
        self.root = Layer(None, role)
        self.untracked: list[Part] = []

    def refined(self, part: Part) -> Refined:
        return self.finish(self.root, self.shape(part, self.root))

    def function(self, part: Part, names: tuple[Names, ...]) -> Function:
        """The type of a function that takes one parameter for each name, all at once."""
        function = Function(_PENDING, _PENDING, names)
        self._fill_function(function, part, self.root)
        return function

    def finish(
        self, layer: Layer, shape: Value, name: Names = "v", always: bool = False
    ) -> Refined:
        facts = self.facts(layer, shape, name, always)
        layer.build_nested()
        return Refined(tuple(layer.binders), tuple(facts), shape)

    def facts(self, layer: Layer, shape: Value, name: Names, always: bool) -> list[Term]:
        """The layer's refinement. With `always`, a template has a κ even if it has no terms."""
        return []

    def shape(self, part: Part, layer: Layer) -> Value:
        match head := _head(part.type):
            case ml.Con(decl, args) | typed.SpecCon(decl, args):
                return self._constructed(decl, [part.like(arg) for arg in args], part, layer)
            case TypeVar() if head in part.arguments:
                return self.shape(part.arguments[head], layer)
            case TypeVar():
                return Scalar(layer.bind(self.variables.fresh()), head)
            case ml.Arrow() | typed.SpecArrow():
                # When an unknown function does its work is unknown, so it takes one argument.
                function = Function(_PENDING, _PENDING, ("",))
                if part.plain:
                    return self._plain(part)
                layer.nested.append(partial(self._fill_function, function, part.like(head), layer))
                return function
            case ml.Product(items) | typed.SpecTuple(items):
                return Tuple(tuple([self.shape(part.like(item), layer) for item in items]))
            case typed.SpecNamed(_, base) | typed.SpecRefined(_, base) | typed.SpecNodes(base):
                value = self.shape(part.like(base), layer)
                layer.annotated.append((head, value))
                if not isinstance(head, typed.SpecNodes):
                    types.label(value, head.name, named=False)
                return value
        self.untracked.append(part)
        return types.OPAQUE

    def _constructed(self, decl: TypeDecl, args: list[Part], part: Part, layer: Layer) -> Value:
        encoding, variables = self.shapes.encoding, self.variables
        if decl is ml.INT and not encoding.ideal:
            return Scalar(layer.bind(variables.limited(MIN_INT, MAX_INT)))
        if decl in _INTEGERS or decl is ml.BOOL:
            return Scalar(layer.bind(variables.fresh(decl is ml.BOOL)))
        if decl is ml.CHAR:
            return Scalar(layer.bind(variables.fresh(False, 0, 255)))
        arguments = dict(zip(decl.params, args, strict=True))
        self.untracked += args if decl.extensible or ml.is_gadt(decl) else ()
        if body := decl.manifest or decl.hidden:
            return self.shape(Part(body, arguments), layer)
        family = self.shapes.families.of(decl)
        if decl in _UNTRACKED or not family.tracked:
            self.untracked += args
            return types.OPAQUE
        plain = part.plain or self.is_plain(family)
        if decl.fields and not family.recursive:
            return self.record(decl, Part(ml.Con(decl), arguments, None, plain), layer)
        last = _head(args[-1].type) if args else None
        layout = last.decl.name if isinstance(last, ml.Con) else ""
        own = self.shapes.measures.fresh(decl, variables)
        measures = fresh_measures(decl, layout, encoding, variables, bool(own)) | own
        layer.binders += measures.values()
        if family is part.inside:
            return Recursive(decl, dict(measures), family, {})
        data = Data(decl, dict(measures), {}, family if decl.constructors or decl.fields else None)
        if plain and (args or data.family):
            shared = self._plain(part)
            assert isinstance(shared, Data)
            data.slots = shared.slots
        elif args or data.family:
            layer.nested.append(partial(self.fill_slots, data, args, layer))
        return data

    def record(self, decl: TypeDecl, part: Part, layer: Layer) -> Tuple:
        items: list[Value] = []
        for field in decl.fields or ():
            if field.mutable and (part.plain or self.is_covered(field)):
                items.append(Cell(self._plain_type(part.like(field.type)), field))
            elif field.mutable:
                items.append(cell := Cell(_PENDING, field))
                layer.nested.append(partial(self._fill_cell, cell, part.like(field.type), layer))
            else:
                items.append(self.shape(part.like(field.type), layer))
        return Tuple(tuple(items), tuple([field.name for field in decl.fields or ()]))

    def is_plain(self, family: Family) -> bool:
        """Whether to share the unrefined types that are nested in a value of that family."""
        return False

    def is_covered(self, field: ml.Field) -> bool:
        """Whether its type's invariant says all that a template of its content could."""
        return False

    def _plain(self, part: Part) -> Value:
        shape = self._plain_type(part).shape
        return replaced(shape) if isinstance(shape, Function) else shape

    def _plain_type(self, part: Part) -> Refined:
        known, key = self.shapes.plain, part.key()
        if key not in known:
            known[key] = Builder(self.shapes).refined(_unshared(part))
        return known[key]

    def _fill_cell(self, cell: Cell, part: Part, parent: Layer) -> None:
        layer = parent.inner(covariant=False)
        cell.content = self.finish(layer, self.shape(part, layer))

    def fill_slots(self, data: Data, args: list[Part], parent: Layer) -> None:
        def fill(key: Hashable, shape: Callable[[Layer], Value]) -> None:
            layer = parent.inner(data.variance(key) == ml.COVARIANT)
            layer.array = data if data.decl is ml.ARRAY else None
            layer.head = key if isinstance(key, ml.Constructor) else None
            name = field_names(layer.head) if layer.head else "v"
            data.slots[key] = self.finish(layer, shape(layer), name)

        if data.family is None:
            for index, arg in enumerate(args):
                fill(index, partial(self.shape, arg))
            return
        for member in data.family.members:
            inner = Part(ml.Con(member), dict(zip(member.params, args, strict=True)), data.family)
            if member.fields:
                fill(member, partial(self.record, member, inner))
            for head in member.constructors or ():
                if head.args:
                    fill(head, partial(self.shape, inner.like(ml.Product(head.args))))

    def _fill_function(self, function: Function, part: Part, parent: Layer) -> None:
        domain = Layer(parent, parent.role)
        params, names = [], []
        for name in function.names:
            arrow = _arrow(part.type)
            params.append(self.shape(part.like(arrow.param), domain))
            names.append(arrow.param.name if isinstance(arrow.param, typed.SpecNamed) else name)
            part = part.like(arrow.result)
        function.names = tuple(names)
        function.domain = self.finish(domain, Tuple(tuple(params)), function.names, always=True)
        required = [fact.kvar for fact in function.domain.facts if isinstance(fact, KApp)]
        for kvar in required:
            kvar.of_arguments = True
        result = Layer(domain, parent.role, (*parent.given, *required))
        shape = self.shape(part, result)
        function.result = self.finish(result, shape, always=not isinstance(shape, Function))


def _unshared(part: Part) -> Part:
    return Part(part.type, {v: _unshared(each) for v, each in part.arguments.items()}, part.inside)


def field_names(head: ml.Constructor) -> tuple[str, ...]:
    """What a qualifier calls a node's fields, as DSolve's do."""
    return tuple([f"e{index}" for index in range(len(head.args))])


def _head(type: Type | Spec) -> Type | Spec:
    plain = type.type if isinstance(type, typed.SpecPlain) else type
    if not isinstance(plain, Type):
        return plain
    head = ml.expand(plain)  # an extensible type stays, since `exn` would lose its arguments
    while isinstance(head, ml.Con) and head.decl.hidden and not head.decl.extensible:
        head = ml.expand(ml.at_instance(head.decl.hidden, head))
    return head


def _arrow(type: Type | Spec) -> ml.Arrow | typed.SpecArrow:
    arrow = _arrow(type.spec) if isinstance(type, typed.SpecNamed) else _head(type)
    assert isinstance(arrow, ml.Arrow | typed.SpecArrow)
    return arrow

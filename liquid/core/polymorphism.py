"""The type variables at which a polymorphic value is not simply parametric."""

from __future__ import annotations

from collections import defaultdict

from liquid.base.graphs import reachable
from liquid.core.datatypes import Families, decl_of
from liquid.specs.attributes import Attribute, has
from liquid.typed import types as ml
from liquid.typed.tree import Binder, External, Variable
from liquid.typed.types import Con, Row, Type, TypeDecl, TypeVar, representation


def is_non_parametric(value: External) -> bool:
    return value.declared is None or has(value, Attribute.FORGES)


def _casts(value: External) -> bool:
    """Whether it can make or change a value of any type, past all the code that is checked."""
    if value.declared is None:
        return value.primitive is not None
    return has(value, Attribute.CASTS, Attribute.UNMARSHALS)


class Polymorphism:
    """Finds the type variables whose values are compared, cast or not parametric. If `'a` is one
    and is instantiated with `'b list`, then `'b` is one too (for comparison, only with `'b`)."""

    def __init__(self) -> None:
        self._instances: dict[TypeVar, list[Type]] = defaultdict(list)
        self._compared: list[Type] = []
        self._non_parametric: list[Type] = []
        self._cast: list[Type] = []
        self._raised: list[Type] = []  # the payloads of exceptions
        self._defined: set[Binder] = set()
        self._recurring: set[TypeVar] = set()  # instantiated within their own definition
        self._families = Families()

    def define(self, binders: list[Binder]) -> None:
        self._defined.update(binders)

    def instantiate(self, variable: Variable) -> None:
        target = variable.target
        if isinstance(target, External):
            self._non_parametric += variable.instance if is_non_parametric(target) else ()
            self._cast += [variable.type] if _casts(target) else ()
            # Code that is not checked can make only the values that its declared type names.
            self._cast += [target.type] if target.declared is None else ()
        elif variable.instance:
            if target not in self._defined:
                self._recurring.update(target.quantified)
            for quantified, type in zip(target.quantified, variable.instance, strict=True):
                self._instances[quantified].append(type)

    def compare(self, type: Type) -> None:
        self._compared.append(type)

    def break_parametricity(self, type: Type) -> None:
        self._non_parametric.append(type)

    def cast(self, type: Type) -> None:
        self._cast.append(type)

    def pack(self, container: Type, contents: Type) -> None:
        """Values go into or come out of a container. Some containers keep no refinements."""
        decl = decl_of(container)
        self._raised += [contents] if decl is ml.EXN else ()
        is_untracked = decl is ml.EXN or (decl and not self._families.of(decl).tracked)
        if is_untracked or isinstance(representation(container), Row):
            self._non_parametric += [container, contents]

    def instances(self) -> tuple[tuple[TypeVar, Type], ...]:
        return tuple([(each, type) for each, types in self._instances.items() for type in types])

    def compared(self) -> frozenset[TypeVar]:
        def bare(types: list[Type]) -> list[TypeVar]:
            return [each for each in map(representation, types) if isinstance(each, TypeVar)]

        found = reachable(bare(self._compared), lambda each: bare(self._instances[each]))
        return frozenset(found) - self._recurring  # of those, no order is ever assumed

    def non_parametric(self) -> frozenset[TypeVar]:
        return frozenset(self._spread(self._non_parametric))

    def cast_types(self) -> list[TypeDecl]:
        """The records and variants that a cast or unchecked code may make or change. Such code
        can also raise and catch them."""
        roots = self._cast and [*self._cast, *self._raised]
        types = [type for each in self._spread(roots) for type in self._instances[each]]
        within = ml.all_within([*roots, *types], reveal=True)
        decls = [each.decl for each in within if isinstance(each, Con)]
        return [decl for decl in decls if decl.fields or decl.constructors]

    def _spread(self, roots: list[Type]) -> list[TypeVar]:
        def inside(types: list[Type]) -> list[TypeVar]:
            return [variable for type in types for variable in ml.free_variables(type)]

        return reachable(inside(roots), lambda v: inside(self._instances[v]))

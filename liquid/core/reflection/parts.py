"""Formulas about the parts of a measure's argument.

A case can name only its constructor's arguments. What lies under a further constructor is reached
through a *selector*: a measure that asks the same question one level down.
"""

from __future__ import annotations

from collections.abc import Container, Hashable

from liquid.core.reflection.values import Builder, Obstacle, Part, Step, sort_of
from liquid.syntax import formulas as syntax
from liquid.syntax.formulas import Formula
from liquid.typed import types as ml
from liquid.typed.tree import Measure, MeasureCase, Names, Sort
from liquid.typed.types import Con, Constructor, Field, Product, Type, at_instance, representation

Key = tuple[ml.TypeDecl, str]  # a measure


def child(parent: Part, step: Step) -> Part:
    match step, representation(parent.type):
        case int(), Product(items):
            return Part(parent, step, items[step])
        case Field(type=declared), Con() as type:
            return Part(parent, step, at_instance(declared, type))
        case (constructor, index), Con() as type:
            return Part(parent, step, at_instance(constructor.args[index], type))
    raise Obstacle("it looks into a value of an unknown type")


def same(one: Part | None, other: Part | None) -> bool:
    while one and other and one is not other and one.step == other.step:
        one, other = one.parent, other.parent
    return one is other


def names(constructor: Constructor, type: Con) -> tuple[Names, ...]:
    """What `_written` calls the constructor's arguments."""

    def named(name: str, type: Type) -> Names:
        if isinstance(head := representation(type), Product):
            return tuple([named(f"{name}_{i}", item) for i, item in enumerate(head.items)])
        return name

    return tuple([named(f"x{i}", at_instance(t, type)) for i, t in enumerate(constructor.args)])


class Selectors:
    def __init__(self, taken: Container[Key]) -> None:
        self._taken = taken  # the names that the user's measures may have
        self._made: dict[Hashable, Measure] = {}
        self.arguments: dict[Measure, Con] = {}
        self.calls: dict[Key, list[Key]] = {}

    def ask(self, function: str, sort: Sort, part: Part, b: Builder, calls: list[Key]) -> Formula:
        """A measure of a part, or with no name its own value. Adds what it calls to `calls`."""
        path = [part]  # from the nearest argument of a constructor
        while not isinstance(path[0].step, tuple) and path[0].parent:
            path.insert(0, path[0].parent)
        holder, inner = path[0].parent, _written(path, b)
        assert holder is not None
        if function:
            inner = b.call(function, inner)
        head = representation(part.type)
        called = [(head.decl, function)] if function and isinstance(head, Con) else []
        if holder.parent is None:
            calls += called
            return inner
        type, step = representation(holder.type), path[0].step
        assert isinstance(type, Con) and isinstance(step, tuple)
        constructor, index = step
        if not function and len(path) == 1 and (declared := sort_of(constructor.args[index])):
            type, sort = Con(type.decl, type.decl.params), declared
        elif sort == "element" and not _has_only_parameters(type):
            raise Obstacle("it looks too deep for a value of a variable type")
        key = (function, *[each.step for each in path], _outline(type))
        stem = f"{function or 'field'}#{constructor.name}.{index}"
        name = self._selector(key, stem, type, sort, constructor, inner)
        self.calls[type.decl, name] = called
        return self.ask(name, sort, holder, b, calls)

    def test(self, constructor: Constructor, part: Part, b: Builder, calls: list[Key]) -> Formula:
        decl, name = constructor.owner, f"is_{constructor.name}"
        if decl is ml.LIST:
            empty = b.binary("=", self.ask("List.length", "int", part, b, calls), b.literal(0))
            return b.negate(empty) if constructor.args else empty
        if (decl, name) in self._taken:
            generic = Con(decl, decl.params)
            name = self._selector(constructor, name, generic, "bool", constructor, b.literal(True))
        return self.ask(name, "bool", part, b, calls)

    def _selector(
        self, key: Hashable, stem: str, type: Con, sort: Sort, case: Constructor, body: Formula
    ) -> str:
        """The name of a measure that is `body` for one constructor, and 0 or false for others."""
        if key not in self._made:
            default = syntax.Literal(False if sort == "bool" else 0, body.span)
            cases = {
                each: MeasureCase(names(each, type), body if each is case else default)
                for each in type.decl.constructors or ()
            }
            name = f"{stem} #{len(self._made)}"
            self._made[key] = Measure(name, type.decl, sort, cases, body.span)
            self.arguments[self._made[key]] = type
        return self._made[key].name


def _written(path: list[Part], b: Builder) -> Formula:
    assert isinstance(path[0].step, tuple)
    formula: Formula = syntax.Name(f"x{path[0].step[1]}", b.span)
    for part in path[1:]:
        assert part.parent is not None
        if isinstance(part.step, Field):
            formula = syntax.Projection(formula, part.step.name, b.span)
        elif isinstance(formula, syntax.Name):
            formula = syntax.Name(f"{formula.name}_{part.step}", b.span)
        elif len(ml.parts(representation(part.parent.type))) == 2:
            formula = b.call("snd" if part.step else "fst", formula)
        else:
            raise Obstacle("it takes apart a long tuple inside a record")
    return formula


def _has_only_parameters(type: Con) -> bool:
    """Whether each variable in it is one of its arguments."""
    return all(isinstance(representation(arg), ml.TypeVar) or sort_of(arg) for arg in type.args)


def _outline(type: Type) -> tuple[object, ...]:
    head = representation(type)
    kind = head.decl if isinstance(head, Con) else head.__class__
    return (kind, *map(_outline, ml.parts(head) if isinstance(head, Con | Product) else ()))

"""Patterns, and the constants, constructors and fields that they share with expressions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from liquid.base.source import Span
from liquid.ocaml.reader.names import FORMAT, Names, variable_name
from liquid.ocaml.reader.places import Places
from liquid.ocaml.reader.types import Types
from liquid.ocaml.trees import Node
from liquid.syntax import tree


class Patterns:
    def __init__(self, places: Places, names: Names, types: Types) -> None:
        self._places, self._names, self._types = places, names, types

    def pattern(self, node: Node) -> tree.Pattern:
        kind, location, *parts = node
        span = self._places.span(location)
        match kind, *parts:
            case "variable", ident:
                return tree.PVariable(variable_name(ident), span)
            case "construct", constructor, args:
                items = self._all(args)
                arg = tree.PTuple(items, span) if len(items) > 1 else next(iter(items), None)
                return tree.PConstruct(self.constructor(constructor, span), arg, span)
            case "tuple", items:
                return tree.PTuple(self._all(items), span)
            case "constant", type, value:
                return constant(type, value, span)
            case "alias", ["any", at], ident if at == location:  # the `x` of `(x : t)`
                return tree.PVariable(variable_name(ident), span)
            case "alias", inner, ident:
                return tree.PAlias(self.pattern(inner), variable_name(ident), span)
            case "typed", inner, type:
                return tree.PTyped(self.pattern(inner), self._types.written(type, span), span)
            case "with type", inner, type:
                annotation = self._types.inferred(type, span)
                return tree.PTyped(self.pattern(inner), annotation, span)
            case "or", _, _:
                choices = tuple(_with_ranges(self._all([*_alternatives(node)])))
                return tree.POr(choices, span) if choices[1:] else choices[0]
            case "record", fields:
                named = [(self.field(label, span), self.pattern(each)) for label, each in fields]
                return tree.PRecord(tuple(named), span)
            case "tag", tag, arg:
                return tree.PTag(tag, self.pattern(arg[0]) if arg else None, span)
            case "array", items:
                return tree.PArray(self._all(items), span)
            case "lazy", inner:
                return tree.PLazy(self.pattern(inner), span)
            case "exception", inner:
                return tree.PException(self.pattern(inner), span)
        assert kind == "any"
        return tree.PAny(span)

    def _all(self, nodes: Sequence[Node]) -> tuple[tree.Pattern, ...]:
        return tuple([self.pattern(each) for each in nodes])

    def constructor(self, node: Node, span: Span) -> tree.Path:
        if node[0] == "extension":
            return self._names.path(node[1], span)
        owner = FORMAT if isinstance(node[2], str) and node[2] in self._names.formats else node[2]
        return tree.member(node[1], self._names.path(owner, span))

    def field(self, node: Node, span: Span) -> tree.Path:
        name, owner = node
        return tree.member(name, self._names.path(owner[0], span)) if owner else (name,)


def constant(type: str, value: int | str, span: Span) -> tree.Constant:
    return tree.Constant(type, value if type in ("string", "float") else int(value), span)


def parts_of(pattern: Node) -> Iterator[Node]:
    """The pattern, and all the patterns in it."""
    pending = [pattern]
    while pending:
        yield (node := pending.pop())
        match node:
            case ["tuple" | "array" | "construct" | "tag", *_, items]:
                pending += items
            case ["record", _, fields]:
                pending += [each for _, each in fields]
            case ["or", _, left, right]:
                pending += [left, right]
            case ["alias" | "typed" | "with type" | "lazy" | "exception", _, inner, *_]:
                pending.append(inner)


def idents_of(pattern: Node) -> list[str]:
    return [*{each[-1]: None for each in parts_of(pattern) if each[0] in ("variable", "alias")}]


def tests_a_gadt(pattern: Node) -> bool:
    return any(each[0] == "construct" and each[2][-1] for each in parts_of(pattern))


def _alternatives(pattern: Node) -> Iterator[Node]:
    pending = [pattern]
    while pending:
        if (node := pending.pop())[0] == "or":
            pending += node[3], node[2]
        else:
            yield node


def _with_ranges(choices: Sequence[tree.Pattern]) -> list[tree.Pattern]:
    """The compiler spells `'a' .. 'z'` out, and gives each character the place of the range."""
    merged: list[tree.Pattern] = []
    for choice in choices:
        match merged[-1:], choice:
            case [
                tree.PRange(low, high, span) | tree.Constant("char", int(low) as high, span)
            ], tree.Constant("char", code) if code == high + 1 and choice.span.start == span.start:
                merged[-1] = tree.PRange(low, high + 1, span)
            case _:
                merged.append(choice)
    return merged

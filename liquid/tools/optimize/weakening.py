"""The program with nothing left in it that a removal must not rely on.

Each such thing becomes a value of which only the ML type is known, so the usual rules apply.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from liquid.base.record import Record, replaced
from liquid.base.source import Span
from liquid.driver.units import Unit
from liquid.specs.attributes import Attribute, has
from liquid.syntax import tree
from liquid.tools.optimize.loading import place_of
from liquid.tools.optimize.twins import Place, twin_of
from liquid.typed import tree as typed
from liquid.typed.types import BOOL, TRUE, Con
from liquid.typed.walk import nodes, rebuilt


class Weakened:
    """`doubted` are the places of the `unsafe_` operations that are not proved.

    Each access gets a library value of its own, by which `spans` finds it again in the core.
    """

    def __init__(self, unit: Unit, doubted: Collection[Place]) -> None:
        self.spans: dict[typed.Binder | typed.External, Span] = {}
        self._doubted = doubted
        self._unknown: dict[typed.External, typed.External] = {}
        self._removable = removable_assertions(unit)
        items = rebuilt(unit.typed.items, self._node)
        self.program = replaced(unit.typed, items=items)

    def _node(self, node: Record) -> Any:
        match node:
            case typed.Assert(condition, type, span) if place_of(span) in self._removable:
                return typed.Assert(_unless_removed(condition), type, span)
            case typed.Variable(typed.External() as target, instance, type, span):
                return typed.Variable(self._external(target, span), instance, type, span)
        return node

    def _external(self, value: typed.External, span: Span) -> typed.External:
        # A process can be started with no arguments at all.
        if value.name == "Sys.argv" or (
            has(value, Attribute.UNCHECKED) and place_of(span) in self._doubted
        ):
            unknown = typed.External(f"unknown {value.name}", value.type, value.quantified, None)
            return self._unknown.setdefault(value, unknown)
        if twin_of(value) or has(value, Attribute.UNCHECKED):
            value = replaced(value)
            self.spans[value] = span
        return value


def removable_assertions(unit: Unit) -> set[Place]:
    """Those that `-noassert` removes, as it does even `assert M.(false)`."""
    assertions = [node for node in nodes(unit.file.items) if isinstance(node, tree.Assert)]
    return {place_of(each.span) for each in assertions if not _is_false(each.condition)}


def _is_false(condition: tree.Expr) -> bool:
    match condition:
        case tree.Typed(inner):
            return _is_false(inner)
        case tree.Construct(("false",)):
            return True
    return False


def _unless_removed(condition: typed.Expr) -> typed.Expr:
    """`removed || condition`, so its effects may or may not happen."""
    type, span = Con(BOOL), condition.span
    removed = typed.Variable(typed.External("-noassert", type, (), None), (), type, span)
    return typed.If(removed, typed.Construct(TRUE, (), type, span), condition, type, span)

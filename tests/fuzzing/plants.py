"""Soundness bugs to plant in the checker, to show that the fuzzer would find them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from unittest.mock import patch

from liquid.core import tree as core
from liquid.logic import terms
from liquid.ml import types as ml
from liquid.refine import arithmetic, comparison, control, expressions, state, types, views
from liquid.solve import fixpoint

Patch = AbstractContextManager[object]
PLANTS: dict[str, Callable[[], Patch]] = {}


def planted(name: str | None) -> Patch:
    return PLANTS[name]() if name else nullcontext()


def _plant(make: Callable[[], Patch]) -> Callable[[], Patch]:
    PLANTS[make.__name__.replace("_", "-")] = make
    return make


@_plant
def calls_forget_nothing() -> Patch:
    return patch.object(state.State, "forgetting", lambda self, effects: self)


@_plant
def covariant_arrays() -> Patch:
    variance = types.Data.variance

    def covariant(self, slot):
        return ml.COVARIANT if self.decl is ml.ARRAY else variance(self, slot)

    return patch.object(types.Data, "variance", covariant)


@_plant
def operands_left_to_right() -> Patch:
    def in_order(self, nodes, now):
        values = []
        for node in nodes:
            now, value = self.value(node, now)
            values.append(value)
        return now, values

    return patch.object(expressions.Expressions, "_unordered", in_order)


@_plant
def mod_never_negative() -> Patch:
    result = arithmetic.Arithmetic.result

    def natural(self, context, call, function, args, value):
        if function.name == "mod":
            context = context.assume(terms.at_most(terms.ZERO, value))
        return result(self, context, call, function, args, value)

    return patch.object(arithmetic.Arithmetic, "result", natural)


@_plant
def no_overflow_goals() -> Patch:
    return patch.object(arithmetic, "_surely_fits", lambda term: True)


@_plant
def floats_are_ordered() -> Patch:
    """Where a polymorphic function is used at `float`."""
    ordered = comparison.is_ordered

    def also_floats(type, variables):
        return getattr(ml.representation(type), "decl", None) is ml.FLOAT or ordered(
            type, variables
        )

    return patch("liquid.refine.calls.is_ordered", also_floats)


@_plant
def for_stops_early() -> Patch:
    operands, loop = control.Control.operands, control.Control._for

    def short(self, node: core.For, start):
        def limits(nodes, now, call=None):
            del self.operands
            now, (first, last) = operands(self, nodes, now, call)
            step = terms.number(-1 if node.upward else 1)
            return now, [first, types.Scalar(terms.add(comparison.term_of(last), step))]

        self.operands = limits
        return loop(self, node, start)

    return patch.object(control.Control, "_for", short)


@_plant
def fixpoint_does_not_requeue() -> Patch:
    return patch.object(fixpoint, "heappush", lambda queue, item: None)


@_plant
def handlers_miss_raising_calls() -> Patch:
    return patch.object(control.Control, "may_raise", lambda self, now, effects: None)


@_plant
def exists_validates_like_for_all() -> Patch:
    learn = views.Views.after_library_call

    def confused(self, name, *rest):
        return learn(self, name.replace("exists", "for_all"), *rest)

    return patch.object(views.Views, "after_library_call", confused)

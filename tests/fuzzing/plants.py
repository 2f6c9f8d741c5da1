"""Soundness bugs to plant in the checker, to show that the fuzzer would find them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from unittest.mock import patch

from liquid.core import lapses
from liquid.core import tree as core
from liquid.logic import terms
from liquid.ml import types as ml
from liquid.refine import (
    arithmetic,
    calls,
    comparison,
    control,
    entries,
    expressions,
    laws,
    lists,
    provenance,
    records,
    state,
    subtyping,
    types,
    views,
)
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


# Data structures


@_plant
def below_is_skipped() -> Patch:
    nested = subtyping.Subtyping._nested

    def shallow(self, context, actual, formal, *rest):
        if not isinstance(formal, types.Recursive):
            nested(self, context, actual, formal, *rest)

    return patch.object(subtyping.Subtyping, "_nested", shallow)


@_plant
def any_order_is_the_same() -> Patch:
    return patch.object(subtyping.Subtyping, "_same_order", lambda *_: True)


@_plant
def covariant_bonds() -> Patch:
    nested = subtyping.Subtyping._nested

    def one_way(self, context, actual, formal, *rest):
        if not isinstance(formal, types.Tuple):
            return nested(self, context, actual, formal, *rest)
        turns = iter([self._entails, lambda *_: None])
        with patch.object(self, "_entails", lambda *args: next(turns)(*args)):
            return nested(self, context, actual, formal, *rest)

    return patch.object(subtyping.Subtyping, "_nested", one_way)


@_plant
def covariant_positions() -> Patch:
    positions = subtyping.Subtyping._positions

    def as_if_lent(self, context, array, *rest):
        lent = array.but()
        lent.read_only = True
        positions(self, context, lent, *rest)

    return patch.object(subtyping.Subtyping, "_positions", as_if_lent)


@_plant
def set_ignores_the_index() -> Patch:
    result = calls.Calls._library_result

    def careless(self, external, *rest):
        writes = external.name in calls._WRITES
        with patch.object(calls, "facts_of", lambda *_: []) if writes else nullcontext():
            return result(self, external, *rest)

    return patch.object(calls.Calls, "_library_result", careless)


@_plant
def invariant_holds_in_a_lapse() -> Patch:
    look_at = records.Records._look_at

    def trusting(self, *args):
        with patch.dict(self._program.lapses.during, clear=True):
            return look_at(self, *args)

    return patch.object(records.Records, "_look_at", trusting)


@_plant
def lapses_span_anything() -> Patch:
    return patch.object(lapses, "_is_quiet", lambda node, opening: True)


@_plant
def lapses_are_never_interrupted() -> Patch:
    return patch.object(records.Records, "interrupted", lambda *_: None)


@_plant
def measures_drop_a_summand() -> Patch:
    equations = laws.Laws.equations

    def shorter(term):
        if not isinstance(term, terms.Linear) or term.is_bool or len(term.args) < 2:
            return term
        return terms.weighted_sum(list(term.parts)[1:], term.constant)

    def wrong(self, head, payload):
        return {facet: shorter(term) for facet, term in equations(self, head, payload).items()}

    return patch.object(laws.Laws, "equations", wrong)


@_plant
def measures_are_never_negative() -> Patch:
    least = laws._least
    return patch.object(laws, "_least", lambda term, natural: least(term, natural) or 0)


@_plant
def callbacks_change_nothing() -> Patch:
    class OnEntry(expressions.Invariant):
        def establish(self, *args):
            super().establish(*args)
            self.establish = lambda *_: None

    return patch.object(expressions, "Invariant", OnEntry)


@_plant
def reversal_keeps_the_order() -> Patch:
    return patch.object(lists, "_REVERSALS", ())


@_plant
def any_comparison_sorts() -> Patch:
    return patch.object(lists, "_is_natural_order", lambda *_: True)


@_plant
def keys_have_one_source() -> Patch:
    one_of = provenance.Provenance._one_of

    def first(self, term, origin, *rest):
        sources = frozenset(sorted(origin.sources, key=provenance._order)[:1])
        return one_of(self, term, provenance.Copy(sources), *rest)

    return patch.object(provenance.Provenance, "_one_of", first)


@_plant
def abstract_values_never_leak() -> Patch:
    """Inside a variant, say."""

    def every(program, exported, others, passed_on):
        return {con.decl for type in exported for con, _ in entries.abstract_uses(type)}

    return patch("liquid.pipeline.sealed_types", every)

"""Soundness bugs to plant in the checker, to show that the fuzzer would find them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from itertools import chain
from unittest.mock import patch

from liquid.base.source import Source
from liquid.core import checks, handlers, patterns, polymorphism
from liquid.core import tree as core
from liquid.core.analysis import abstraction, lapses, usage
from liquid.driver import overflow, resolution, strategy
from liquid.driver import program as driver_program
from liquid.logic import terms
from liquid.ml import clients, externals, library, signatures
from liquid.options import Options
from liquid.refine import client, state, subtyping, templates, types
from liquid.refine.data import axioms, lists, provenance
from liquid.refine.heap import records, views
from liquid.refine.rules import arithmetic, calls, comparison, control, expressions
from liquid.refine.rules import library as refine_library
from liquid.solve import fixpoint
from liquid.typed import formats, paths, type_identity
from liquid.typed import types as ml
from liquid.witness import compiler, machine, natives

Patch = AbstractContextManager[object]
PLANTS: dict[str, Callable[[], Patch]] = {}


def planted(name: str | None) -> Patch:
    return PLANTS[name]() if name else nullcontext()


def _plant(make: Callable[[], Patch]) -> Callable[[], Patch]:
    PLANTS[make.__name__.replace("_", "-")] = make
    return make


@contextmanager
def _together(*patches: Patch) -> Iterator[None]:
    with ExitStack() as stack:
        for each in patches:
            stack.enter_context(each)
        yield


@_plant
def calls_forget_nothing() -> Patch:
    return patch.object(state.State, "havoc", lambda self, effects: self)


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
            now, value = self.synth(node, now)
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

    return patch("liquid.refine.rules.calls.is_ordered", also_floats)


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
    equations = axioms.MeasureAxioms.equations

    def shorter(term):
        if not isinstance(term, terms.Linear) or term.is_bool or len(term.args) < 2:
            return term
        return terms.weighted_sum(list(term.parts)[1:], term.constant)

    def wrong(self, head, payload):
        return {measure: shorter(term) for measure, term in equations(self, head, payload).items()}

    return patch.object(axioms.MeasureAxioms, "equations", wrong)


@_plant
def measures_are_never_negative() -> Patch:
    least = axioms._least
    return patch.object(axioms, "_least", lambda term, natural: least(term, natural) or 0)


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
    return patch.object(client.MostGeneralClient, "_untracked", lambda self, type: ())


# Projects


@_plant
def polymorphic_variants_hold_nothing() -> Patch:
    untracked = client.MostGeneralClient._untracked

    def but_rows(self, type):
        return [each for each in untracked(self, type) if not isinstance(each, ml.Row)]

    return patch.object(client.MostGeneralClient, "_untracked", but_rows)


@_plant
def every_parameter_is_tracked() -> Patch:
    """Even that of an irregular or a large type."""
    return patch.object(templates.Templates, "untracked_parameters", lambda self, decl: set())


@_plant
def only_entries_cross_a_signature() -> Patch:
    """No exception does, no functor, and no value of the library."""

    def every_hidden_type(program, files, types):
        hidden = filter(abstraction._hides_construction, abstraction.mentioned(*types))
        return dict.fromkeys(hidden, set(types))

    return patch.object(driver_program, "sealed_types", every_hidden_type)


@_plant
def private_values_are_opaque() -> Patch:
    return patch.object(client.MostGeneralClient, "_look_inside", lambda *_: None)


@_plant
def applications_never_alias() -> Patch:
    return _together(
        patch.object(paths.Identity, "inner", lambda self, step: paths.Identity()),
        patch.object(type_identity, "origin", lambda decl: decl),
    )


@_plant
def with_module_equates_values() -> Patch:
    like = signatures.like

    def itself(model, owns, *rest):
        return model if owns is signatures.owns_nothing else like(model, owns, *rest)

    return patch.object(signatures, "like", itself)


@_plant
def unchecked_code_applies_no_functor() -> Patch:
    return patch.object(clients.Clients, "expose", lambda self, functors, site: None)


@_plant
def unchecked_files_hide_nothing() -> Patch:
    hidden = resolution.Resolution.hidden

    def if_checked(self, home):
        return [name for name in hidden(self, home) if self._beside(home, name)]

    return patch.object(resolution.Resolution, "hidden", if_checked)


@_plant
def hidden_declarations_are_required() -> Patch:
    """Even one that a later declaration of the signature hides."""

    def at_once(self, error, meanwhile=None):
        raise error

    return patch.object(signatures.Unmatched, "__init__", at_once)


@_plant
def matches_read_once() -> Patch:
    """Even if a guard or a `lazy` pattern writes."""
    return patch.object(patterns, "_mutable_parts", lambda pattern: [])


@_plant
def unsupported_functions_end_the_search() -> Patch:
    return patch.object(compiler, "is_inert", lambda span: False)


@_plant
def parameter_types_are_new() -> Patch:
    return patch.object(type_identity, "_may_name", lambda foreign, other: False)


@_plant
def invariants_have_one_name() -> Patch:
    """No write under another name of the type breaks a declared invariant."""
    return _together(
        patch.object(polymorphism.Polymorphism, "build", lambda self, decl: None),
        patch("liquid.core.normalize.inherited", lambda foreign, declared: None),
    )


@_plant
def any_wrap_is_assumed() -> Patch:
    """Unless the search finds the failing run, and here it never looks."""
    refute = strategy.Verification._refute

    def blind(self, unproved, assumed, thorough):
        refute(self, unproved, (), thorough)

    return _together(
        patch.object(overflow.Overflow, "_unless_huge", lambda *_: None),
        patch.object(strategy.Verification, "_refute", blind),
    )


@_plant
def earlier_arms_are_ignored() -> Patch:
    return patch.object(handlers, "_may_take", lambda pattern, exception: False)


@_plant
def reporting_handlers_excuse() -> Patch:
    return patch.object(handlers, "_has_steps", lambda body: False)


@_plant
def mentions_are_uses() -> Patch:
    def unused(self, exported):
        return self._first(exported, self._values_among([*self._effects, *self.mentioned]))

    bind = usage.Usage._bind

    def noting(self, statements, needs):
        bind(self, statements, needs)
        if needs is self._effects:
            bound = [pair for each in statements for pair in core.bindings(each)]
            parts = [
                self._parts(value, []) for binder, value in bound if binder not in self._values
            ]
            self.mentioned = [*self.mentioned, *chain(*parts)]

    return _together(
        patch.multiple(usage.Usage, unused=unused, _bind=noting, mentioned=(), create=True),
        patch.object(usage.Usage, "uncalled", lambda *_: set()),
    )


@_plant
def tests_hide_entries() -> Patch:
    unused = driver_program.Program._unused_values

    def as_one_program(self):
        with patch.object(self, "options", Options(**vars(self.options) | {"program": True})):
            return unused(self)

    return patch.object(driver_program.Program, "_unused_values", as_one_program)


@_plant
def signatures_are_entered_in_part() -> Patch:
    def alone(file, values):
        return {name: binder for name, binder in file.exported.items() if binder in values}

    return patch.object(driver_program, "with_their_signatures", alone)


@_plant
def primitives_are_trusted() -> Patch:
    modules = (externals, checks, refine_library)
    return _together(*[patch.object(each, "is_built_in", lambda name: False) for each in modules])


@_plant
def formats_never_fail() -> Patch:
    return patch.multiple(formats.Conversion, is_printable=True, is_scannable=True)


@_plant
def any_suffix_is_chopped() -> Patch:
    """A signature that is too weak."""
    source = library.Library._source

    def weakened(self, module):
        given = source(self, module)
        text = given.text.replace("| len suffix = 0}", "| true}")
        return Source(given.path, text.encode()) if module == "Filename" else given

    return patch.object(library.Library, "_source", weakened)


@_plant
def sequences_are_snapshots() -> Patch:
    return patch.object(machine.Machine, "watch", lambda self, container: lambda: None)


@_plant
def the_library_shares_nothing() -> Patch:
    return patch.object(machine.Machine, "written_apart", lambda self, x, y: True)


@_plant
def printers_end_the_search() -> Patch:
    find = natives.find

    def lacking(value, type):
        return None if value.name == "Printexc.register_printer" else find(value, type)

    return patch.object(natives, "find", lacking)

"""Soundness bugs to plant in the checker, to show that the fuzzer would find them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from itertools import chain, islice
from unittest.mock import patch

from liquid.base.record import replaced
from liquid.base.source import Source
from liquid.core import checks, invariants, patterns
from liquid.core import tree as core
from liquid.core.analysis import abstraction, closed_types, effects, usage
from liquid.driver import overflow, resolution, roles, strategy, workspace
from liquid.driver import program as driver_program
from liquid.logic import agenda, terms
from liquid.ml import clients, externals, library, signatures
from liquid.refine import client, demand, state, subtyping, templates, types
from liquid.refine.data import axioms, lists, provenance, traversals
from liquid.refine.heap import contracts, loops, objects, records, segments
from liquid.refine.rules import (
    arithmetic,
    calls,
    comparison,
    control,
    exceptions,
    operands,
    variables,
)
from liquid.refine.rules import library as refine_library
from liquid.solve import fixpoint
from liquid.specs.attributes import Attribute, has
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


def _everywhere(function: Callable[..., object], fake: Callable[..., object]) -> Patch:
    """Replaces a function in each module that has imported it."""
    modules = [each for name, each in sys.modules.items() if name.startswith("liquid.")]
    users = [each for each in modules if vars(each).get(function.__name__) is function]
    return _together(*[patch.object(each, function.__name__, fake) for each in users])


@_plant
def calls_forget_nothing() -> Patch:
    return patch.object(state.State, "forget", lambda self, locations: self)


@_plant
def covariant_arrays() -> Patch:
    variance = types.Data.variance

    def covariant(self, slot):
        return ml.COVARIANT if self.decl is ml.ARRAY else variance(self, slot)

    return patch.object(types.Data, "variance", covariant)


@_plant
def operands_left_to_right() -> Patch:
    def in_order(g, nodes, now):
        values = []
        for node in nodes:
            now, value = g.synth(node, now)
            values.append(value)
        return now, values

    return patch.object(operands, "_unordered", in_order)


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
    return patch.object(variables, "ordered_at", lambda node, compared, now: compared)


@_plant
def for_stops_early() -> Patch:
    loop = control.for_loop

    def short(g, node: core.For, start):
        def limits(g, nodes, now):
            now, (first, last) = operands.operands(g, nodes, now)
            step = terms.number(-1 if node.upward else 1)
            return now, [first, types.Scalar(terms.add(comparison.term_of(last), step))]

        with patch.object(control, "operands", limits):
            return loop(g, node, start)

    return patch.object(control, "for_loop", short)


@_plant
def fixpoint_does_not_requeue() -> Patch:
    return patch.object(fixpoint, "heappush", lambda queue, item: None)


@_plant
def handlers_miss_raising_calls() -> Patch:
    return patch.object(calls, "may_raise", lambda *_: None)


@_plant
def exists_validates_like_for_all() -> Patch:
    def confused(function, *wanted):
        return has(function, *wanted, *[Attribute.EXISTS] * (Attribute.FOR_ALL in wanted))

    return patch.object(traversals, "has", confused)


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
def covariant_object_invariants() -> Patch:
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
    return patch.object(refine_library, "facts_of", lambda *_: [])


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
    class OnEntry(loops.CallbackLoop):
        def establish(self, *args):
            super().establish(*args)
            self.establish = lambda *_: None

    return patch.object(calls, "CallbackLoop", OnEntry)


@_plant
def reversal_keeps_the_order() -> Patch:
    return patch.object(
        lists, "has", lambda f, *own: Attribute.REVERSES not in own and has(f, *own)
    )


@_plant
def any_comparison_sorts() -> Patch:
    return patch.object(lists, "_is_natural_order", lambda *_: True)


@_plant
def keys_have_one_source() -> Patch:
    one_of = provenance._one_of

    def first(self, term, origin, *rest):
        sources = frozenset(sorted(origin.sources, key=provenance._order)[:1])
        return one_of(self, term, provenance.Copy(sources), *rest)

    return patch.object(provenance, "_one_of", first)


@_plant
def abstract_values_never_leak() -> Patch:
    """Inside a variant, say."""
    return patch.object(client.MostGeneralClient, "_untracked", lambda self, type: ())


# The heap


@_plant
def unpacked_objects_have_their_invariant() -> Patch:
    look = objects.look

    def as_if_packed(g, record, name, now):
        return look(g, record, name, now.but(unpacked={})).but(unpacked=now.unpacked)

    return _everywhere(look, as_if_packed)


@_plant
def calls_pack_nothing() -> Patch:
    return patch.object(calls, "expose", lambda g, effects, now: now)


@_plant
def raises_pack_nothing() -> Patch:
    return patch.object(exceptions, "pack_all", lambda g, now, but: now)


@_plant
def objects_never_alias() -> Patch:
    return _everywhere(objects.may_alias, lambda first, second: False)


@_plant
def joins_forget_what_is_unpacked() -> Patch:
    return _everywhere(objects.still_unpacked, lambda paths: {})


@_plant
def lent_objects_come_back_packed() -> Patch:
    after_call = contracts.HeapContract.after_call

    def packed(self, start, result, before, now):
        return after_call(self, start, result, before, now).but(unpacked=now.unpacked)

    return patch.object(contracts.HeapContract, "after_call", packed)


@_plant
def entries_have_preconditions_on_cells() -> Patch:
    contract_of = contracts.contract_of

    def direct(g, name, *rest):
        g.direct = {*g.direct, name}
        return contract_of(g, name, *rest)

    return _everywhere(contract_of, direct)


@_plant
def postconditions_hold_of_the_first_path() -> Patch:
    leave = contracts.HeapContract.leave

    def once(self, *args):
        leave(self, *args)
        self.leave = lambda *_: None

    return patch.object(contracts.HeapContract, "leave", once)


@_plant
def callbacks_have_no_effects() -> Patch:
    """Those that the program's own functions are given."""
    return patch.object(effects.Effects, "_given", lambda self, effect: ())


@_plant
def segments_outlast_writes() -> Patch:
    def put(g, at, value, place, before, now):
        views = {k: v for k, v in before.heap.items() if isinstance(k, state.Contents)}
        return now.but(heap={**now.heap, **views, at: state.Known(value, place)})

    return patch.object(segments, "put", put)


@_plant
def segments_hold_on_entry() -> Patch:
    establish = segments.Segment.establish

    def but_the_first(self, *args):
        self.establish = lambda *rest: establish(self, *rest)

    return patch.object(segments.Segment, "establish", but_the_first)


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
        patch.object(invariants, "_alike", lambda first, second: True),
        patch.object(invariants, "inherited", lambda foreign, declared: None),
    )


@_plant
def any_wrap_is_assumed() -> Patch:
    """Unless the search finds the failing run, and here it never looks."""
    refute = strategy.Verification._refute

    def blind(self, unproved, assumed, thorough):
        refute(self, unproved, (), thorough)

    return _together(
        patch.object(overflow.Overflow, "_unless_huge", lambda *_: {}),
        patch.object(strategy.Verification, "_refute", blind),
    )


@_plant
def earlier_arms_are_ignored() -> Patch:
    return patch.object(checks, "_may_take", lambda pattern, exception: False)


@_plant
def reporting_handlers_excuse() -> Patch:
    return patch.object(checks, "_has_steps", lambda body: False)


@_plant
def mentions_are_uses() -> Patch:
    @property
    def unused(self):
        return self._first(self._exported, self._values_among([*self._effects, *self.mentioned]))

    bind = usage.Usage._bind

    def noting(self, statements, needs):
        bind(self, statements, needs)
        if needs is self._effects:
            bound = core.bindings(*statements)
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
    def as_one_program(homes, options):
        return roles.Roles(homes, replaced(options, program=True))

    return patch.object(workspace, "Roles", as_one_program)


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


# These show only in a program that is checked as a large one.


@_plant
def every_type_is_closed() -> Patch:
    return patch.object(closed_types, "mentioned", lambda *types: set())


@_plant
def writes_keep_closed_invariants() -> Patch:
    return patch.object(records, "_written", lambda g, node, record, now: now)


@_plant
def users_are_not_listed() -> Patch:
    return patch.object(demand.Demand, "holds", lambda self, binder, value, required=(): None)


@_plant
def cones_take_one_clause() -> Patch:
    clauses = agenda.Agenda.clauses
    return patch.object(agenda.Agenda, "clauses", lambda *args: islice(clauses(*args), 1))


@_plant
def writes_through_aliases_are_not_demanded() -> Patch:
    return patch.object(types.Polarities, "varied", lambda self, variance: self)


@_plant
def operations_stay_exact() -> Patch:
    return patch.object(fixpoint.Fixpoint, "_may_wrap", lambda self, clause: False)


@_plant
def later_proofs_never_overflow() -> Patch:
    return patch.object(overflow.Overflow, "is_stale", False)

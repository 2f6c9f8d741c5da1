"""The rules for variables and calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeGuard

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.core.analysis.effects import ANYTHING, REJECTS, Effect, Effects, may_write
from liquid.core.polymorphism import is_non_parametric
from liquid.core.signatures import is_array, library_function
from liquid.logic.horn import Check, KApp, Role
from liquid.refine.data.containers import Containers
from liquid.refine.data.faithful import FAITHFUL, constrained, is_faithful
from liquid.refine.data.lists import Lists
from liquid.refine.data.provenance import Provenance
from liquid.refine.heap import glimpses
from liquid.refine.heap.expectations import Expectations
from liquid.refine.heap.indexing import ENUMERATORS, Indexing
from liquid.refine.heap.views import (
    Views,
    current,
    is_fold,
    is_selector,
    is_validator,
    narrowed,
    spelt_out,
)
from liquid.refine.instances import Instantiation, forced_instances
from liquid.refine.relations import facts_of
from liquid.refine.rules.arithmetic import Arithmetic, scale_of
from liquid.refine.rules.comparison import is_ordered
from liquid.refine.rules.library import Library
from liquid.refine.state import Known, Outcome, State
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Templates
from liquid.refine.types import (
    OPAQUE,
    Data,
    Function,
    Refined,
    Scalar,
    Specified,
    Tuple,
    Value,
    exactly,
    label,
)
from liquid.specs.attributes import Attribute, has
from liquid.typed.tree import Binder, External
from liquid.typed.types import ARRAY, TypeVar

_SEQUENCES = [
    f"{module}.{unsafe}" for module in ("Array", "String", "Bytes") for unsafe in ("", "unsafe_")
]
_READS = frozenset(f"{prefix}get" for prefix in _SEQUENCES)
_WRITES = frozenset(f"{prefix}set" for prefix in _SEQUENCES)


class Overloaded(Record):
    """A function that compares values of a variable type, which says less at `float` than at `int`.

    It is checked once for each set of such variables that some use of it makes ordered. So is one
    that is inlined at its calls: it needs a template only if it is also used in some other way.
    """

    compared: frozenset[TypeVar]
    version: Callable[[frozenset[TypeVar]], Value]


class Calls:
    def __init__(
        self,
        program: core.Program,
        templates: Templates,
        subtyping: Subtyping,
        containers: Containers,
        arithmetic: Arithmetic,
        expectations: Expectations,
    ) -> None:
        self._program = program
        self._templates = templates
        self._subtyping = subtyping
        self._containers = containers
        self._arithmetic = arithmetic
        self.expectations = expectations
        self.effects = Effects(program)
        self.library = Library(templates, subtyping)
        self.views = Views(templates, subtyping)
        self._indexing = Indexing(templates, subtyping)
        self._lists = Lists(templates, subtyping, containers)
        self.provenance = Provenance(program, templates, subtyping)
        self.values: dict[Binder, Value | Overloaded] = {}
        self.unfaithful: frozenset[TypeVar] = frozenset()  # it depends on the entries too

    def use(
        self, node: core.Use, state: State, args: Sequence[Value] = (), unrefined: bool = False
    ) -> Outcome:
        """T-Var and T-Inst: each type variable gets a template, unless the arguments settle it or
        it is to be `unrefined`."""
        target = node.target
        if isinstance(target, External):
            type = self.library.types[target]
        else:
            value = self._general(target, node, state)
            if (
                isinstance(value, Data)
                and value.decl is ARRAY
                and self.effects.escapes.releases(node)
            ):
                return state, self._containers.widened(current(value, state), node.type, state, ())
            if (
                self._templates.relational
                and target in self._program.functions
                and not node.instance
            ):
                # T-Mycroft: each recursive call may refine the type variables in its own way.
                node = core.Use(target, target.quantified, node.type, node.check)
            if not node.instance and not node.check:
                return state, (spelt_out if self._templates.relational else narrowed)(value, state)
            type = exactly(value)
        if isinstance(type.shape, Specified) and node.check:
            self._require_faithful(node, node.check, type.shape.declared, state)
        if node.instance:
            type = self._instantiate(node, type, state, args, unrefined)
        state, value = self._containers.unpack(state, type)
        if isinstance(value, Specified):
            return state, Specified(_blaming(value.declared, node), value.inferred)
        return state, _blaming(value, node) if isinstance(value, Function) and node.check else value

    def call(
        self, node: core.Apply, function: Value | None, args: Sequence[Value], state: State
    ) -> Outcome:
        """With no `function`, it is the variable that the node names."""
        callee, external = node.function, library_function(node)
        expecting = function is None and self.expectations.called_only
        if expecting and isinstance(callee, core.Use) and isinstance(callee.target, Binder):
            # This comes first: it loads cells, which the call may then write.
            general = self._general(callee.target, callee, state)
            state = self.expectations.establish(general, node, args, state)
        arrays = any(isinstance(arg, Data) and arg.decl is ARRAY for arg in args)
        effects = self.effects.of_call(node) if state.heap or arrays else set()
        passed = [self._passed(node, i, arg, effects, state) for i, arg in enumerate(args)]
        if function is None:
            assert isinstance(callee, core.Use)
            state, function = self.use(callee, state, passed)
        result: Value
        if external and external.name in ENUMERATORS and _is_indexed(array := passed[1]):
            self._indexing.enumerated(passed[0], array, state)
            context, result = state.context, OPAQUE
        else:
            context, result = self._subtyping.apply(state.context, function, passed)
        before, state = state, state.at(context).havoc(effects)
        if isinstance(result, Data) and result.decl is ARRAY:
            bare = external and _is_bare(result, passed) and not self._templates.relational
            if not bare and self.effects.escapes.is_fresh(node):
                if external and self._templates.relational:
                    result = self._indexing.tabulated(external.name, args, result, state)
                result = self._containers.widened(result, node.type, state, args)
        if external:
            state, result = self._library_result(external, node, args, result, before, state)
            if is_selector(external.name):
                state, result = self.views.selected(external.name, args[0], result, state)
            elif is_validator(external.name) and self._validates(external, node, effects):
                write = self.effects.write_to(node.args[1])
                state = self.views.after_library_call(external.name, write, args, result, state)
            elif is_fold(external.name):
                write = self.effects.write_to(node.args[2])
                if not may_write(effects, write):
                    state = self.views.bounded(node, write, args, result, state)
            state, result = self._lists.after_call(external.name, node, args, result, state)
        elif isinstance(callee, core.Use) and isinstance(callee.target, Binder):
            general = self._general(callee.target, callee, state)
            state = self.views.after_call(general, args, result, state)
            if self._templates.relational:
                state, result = self.provenance.after_call(
                    callee.target, args, result, self._plain, state
                )
        label(result, node.span.snippet, named=False)
        return state, result

    def _require_faithful(self, node: core.Use, check: Check, val: Function, state: State) -> None:
        """A string's principal is its length, so what a `val` asks of it cannot be shown."""
        asked = constrained(val, self._templates.axioms)
        for generic, type in zip(node.target.quantified, node.instance, strict=False):
            if generic in asked and not is_faithful(type, self.unfaithful):
                faithful = self._templates.system.variables.fresh(True)
                faithful.label = FAITHFUL
                self._subtyping.require(state.context.bind([faithful]), [faithful], check)

    def _plain(self, binder: Binder) -> Value | None:
        value = self.values.get(binder)
        return value if isinstance(value, Value) else None

    def _general(self, binder: Binder, node: core.Use, state: State) -> Value:
        value = self.values[binder]
        if isinstance(value, Overloaded):
            return value.version(ordered_at(node, value.compared, state))
        return value

    def _passed(
        self, call: core.Apply, index: int, arg: Value, effects: set[Effect], state: State
    ) -> Value:
        """An array that is only read, and not kept, is passed as what it holds now."""
        if not isinstance(arg, Data) or arg.decl is not ARRAY:
            return arg
        if index == 0 and (function := library_function(call)) and function.name in _WRITES:
            return Data(ARRAY, arg.measures, arg.slots)  # its one position is seen to afterwards
        if may_write(
            effects, self.effects.write_to(call.args[index])
        ) or not self.effects.escapes.lends(call, index):
            return arg
        lent = current(arg, state).but()
        lent.read_only = True
        return lent

    def _validates(self, function: External, call: core.Apply, effects: set[Effect]) -> bool:
        """An `iter` teaches something only if it may stop, and nothing lasts that it may write."""
        effects = effects or self.effects.of_call(call)
        if is_array(call.args[1].type) and may_write(effects, self.effects.write_to(call.args[1])):
            return False
        return ".iter" not in function.name or REJECTS in effects or ANYTHING in effects

    def _instantiate(
        self, node: core.Use, type: Refined, state: State, args: Sequence[Value], unrefined: bool
    ) -> Refined:
        target = node.target
        instances = dict(zip(target.quantified, node.instance, strict=True))
        non_parametric = unrefined or isinstance(target, External) and is_non_parametric(target)
        forced = forced_instances(type.shape, args)

        @cache
        def instance(generic: TypeVar) -> Refined:
            if non_parametric or generic in self._program.non_parametric:
                return self._templates.unrefined(instances[generic])
            if generic in forced:
                return forced[generic]
            return self._templates.fresh(instances[generic], state.site(Role.INSTANCE, args))

        variables = self._templates.system.variables
        return Instantiation(target.quantified, instance, variables).refined(type)

    def _library_result(
        self,
        external: External,
        node: core.Apply,
        args: Sequence[Value],
        result: Value,
        before: State,
        state: State,
    ) -> Outcome:
        name = external.name
        if name in _READS or name in _WRITES:
            assert isinstance(args[1], Scalar)
            place = (args[0], args[1].term)
            if name in _READS and place in before.heap:
                return state, before.heap[place].value
            held, type = (result, node.type) if name in _READS else (args[2], node.args[2].type)
            assert isinstance(args[0], Data)
            array = current(args[0], before) if name in _READS else args[0]
            facts = facts_of(Tuple((args[1], held)), array.positions)
            if name in _READS:
                state = glimpses.confirmed(place, held, state.at(state.context.assume_all(facts)))
            else:
                blame = node.function.check if isinstance(node.function, core.Use) else None
                self._subtyping.establish(state.context, facts, blame)
            known = Known(held, type, self.effects.write_to(node.args[0]), "")
            return state.but(heap={**state.heap, place: known}), result
        if isinstance(result, Scalar) and external.declared and not result.term.is_bool:
            terms = [arg.term for arg in args if isinstance(arg, Scalar)]
            if scale := scale_of(name, terms):
                state.setting.region.scales.append(abs(scale))
            if (
                has(external, Attribute.BOUNDED)
                and isinstance(node.function, core.Use)
                and node.function.check
            ):
                self._arithmetic.limit(before.context, terms[0], node.function.check)
            context, term = self._arithmetic.result(
                state.context, node, external, terms, result.term
            )
            return state.at(context), Scalar(term, result.generic)
        return state, result


def _is_indexed(value: Value) -> TypeGuard[Data]:
    return isinstance(value, Data) and value.positions is not None


def _is_bare(array: Data, args: Sequence[Value]) -> bool:
    """Whether a library function's new array has a template of its own, and nothing else."""
    slot = array.slots[0]
    shared = any(isinstance(arg, Data) and slot in arg.slots.values() for arg in args)
    return not shared and all(isinstance(fact, KApp) for fact in slot.facts)


def ordered_at(node: core.Use, compared: frozenset[TypeVar], state: State) -> frozenset[TypeVar]:
    instances = dict(zip(node.target.quantified, node.instance, strict=False))
    ordered = state.setting.ordered
    return frozenset([v for v in compared if v in instances and is_ordered(instances[v], ordered)])


def _blaming(function: Function, node: core.Use) -> Function:
    return Function(function.domain, function.result, function.names, node.check or function.blame)

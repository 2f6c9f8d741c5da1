"""The rules for variables and calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from liquid.core import tree as core
from liquid.core.effects import ELEMENTS, Effects
from liquid.core.normalize import library_arity
from liquid.core.polymorphism import forges
from liquid.logic.horn import INSTANCE
from liquid.ml.typed import Binder, External
from liquid.ml.types import TypeVar
from liquid.record import Record
from liquid.refine.arithmetic import Arithmetic
from liquid.refine.comparison import is_ordered
from liquid.refine.containers import Containers
from liquid.refine.instances import Instantiation, forced_instances
from liquid.refine.library import Library
from liquid.refine.state import Known, Outcome, State
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Templates
from liquid.refine.types import Data, Function, Refined, Scalar, Specified, Value, label

_READS = ("Array.get", "Array.unsafe_get")
_WRITES = ("Array.set", "Array.unsafe_set")


class Overloaded(Record):
    """A function that compares values of a variable type, which means less at `float` than at `int`.

    It is checked once for each set of such variables that some use of it makes ordered.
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
    ) -> None:
        self._forged = program.forged
        self._templates = templates
        self._subtyping = subtyping
        self._containers = containers
        self._arithmetic = arithmetic
        self.effects = Effects(program)
        self.library = Library(templates, subtyping)
        self.values: dict[Binder, Value | Overloaded] = {}

    def use(self, node: core.Use, state: State, args: Sequence[Value] = ()) -> Outcome:
        """T-Var and T-Inst: each type variable gets a template, unless the arguments settle it."""
        target = node.target
        if isinstance(target, External):
            type = self.library.types[target]
        else:
            value = self.values[target]
            if isinstance(value, Overloaded):
                value = value.version(_ordered(node, value.compared, state))
            if not node.instance and not node.check:
                return state, value
            type = Refined((), (), value)
        if node.instance:
            type = self._instantiate(node, type, state, args)
        state, value = self._containers.unpack(state, type)
        if isinstance(value, Specified):
            return state, Specified(_blaming(value.declared, node), value.inferred)
        return state, _blaming(value, node) if isinstance(value, Function) and node.check else value

    def call(
        self, node: core.Apply, function: Value, args: Sequence[Value], state: State
    ) -> Outcome:
        context, result = self._subtyping.apply(state.context, function, args)
        before, state = state, state.at(context)
        if state.heap:
            state = state.forgetting(self.effects.of_call(node))
        external = saturated_library_function(node)
        if external:
            state, result = self._library_result(external, node, args, result, before, state)
        label(result, node.span.snippet, named=False)
        return state, result

    def _instantiate(
        self, node: core.Use, type: Refined, state: State, args: Sequence[Value]
    ) -> Refined:
        target = node.target
        instances = dict(zip(target.quantified, node.instance, strict=True))
        forged = isinstance(target, External) and forges(target)
        forced = forced_instances(type.shape, args)

        @cache
        def instance(generic: TypeVar) -> Refined:
            if forged or generic in self._forged:
                return self._templates.unrefined(instances[generic])
            if generic in forced:
                return forced[generic]
            return self._templates.value(instances[generic], state.site(INSTANCE, args))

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
            if name in _WRITES:
                known = Known(args[2], node.args[2].type, ELEMENTS, "")
            elif place in before.heap:
                return state, before.heap[place].value
            else:
                known = Known(result, node.type, ELEMENTS, "")
            return state.but(heap={**state.heap, place: known}), result
        if isinstance(result, Scalar) and external.declared and not result.term.is_bool:
            terms = [arg.term for arg in args if isinstance(arg, Scalar)]
            wraps = "wraps" in external.declared.attributes
            context, term = self._arithmetic.result(state.context, name, terms, result.term, wraps)
            return state.at(context), Scalar(term, result.generic)
        if isinstance(result, Data) and self.library.makes_refined_container(external):
            return state, self._containers.widened(result, node.type, state, args)
        return state, result


def saturated_library_function(node: core.Apply) -> External | None:
    target = node.function.target if isinstance(node.function, core.Use) else None
    if isinstance(target, External) and len(node.args) == library_arity(target):
        return target
    return None


def _ordered(node: core.Use, compared: frozenset[TypeVar], state: State) -> frozenset[TypeVar]:
    instances = dict(zip(node.target.quantified, node.instance, strict=False))
    ordered = state.setting.ordered
    return frozenset([v for v in compared if v in instances and is_ordered(instances[v], ordered)])


def _blaming(function: Function, node: core.Use) -> Function:
    return Function(function.domain, function.result, function.names, node.check or function.blame)

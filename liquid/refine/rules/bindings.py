"""The typing rules for functions and for `let`, with and without a `val`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import dropwhile

from liquid.core import tree as core
from liquid.core.analysis.effects import ANYTHING
from liquid.core.analysis.inlining import is_trivial
from liquid.logic.horn import Check, Context, Role, System
from liquid.logic.origins import Rule
from liquid.logic.terms import FALSE
from liquid.refine.data.tracked import TrackedMeasures
from liquid.refine.encoding import Encoding
from liquid.refine.joins import Invariant
from liquid.refine.rules.calls import Overloaded, ordered_at
from liquid.refine.rules.control import Control
from liquid.refine.state import Catcher, Known, Outcome, Setting, State
from liquid.refine.types import Data, Function, Refined, Scalar, Tuple, Value, label
from liquid.report import Kind
from liquid.typed.tree import Binder, Declared, SpecArrow
from liquid.typed.types import Type, TypeVar, substitute

# Copies of functions can multiply with each layer of calls. After so many, templates are shared.
MIN_COPIES, COPIES_PER_FUNCTION = 300, 10

Group = Sequence[tuple[Binder, core.Lambda]]


class Bindings(Control):
    def __init__(
        self,
        program: core.Program,
        system: System,
        encoding: Encoding,
        measures: TrackedMeasures,
        specs: dict[Binder, Check],
    ) -> None:
        super().__init__(program, system, encoding, measures)
        self._per_call: dict[Binder, tuple[Group, Role, tuple[Catcher, ...]]] = {}
        self._copies_left = MIN_COPIES + COPIES_PER_FUNCTION * len(program.functions)
        self.inferred: dict[Binder, list[tuple[State, Value]]] = defaultdict(list)
        self.bodies: dict[core.Lambda, list[Context]] = defaultdict(list)  # where each one starts
        self.specs = specs
        self.declared_types: list[Refined] = []

    def statement(
        self, statement: core.Statement, state: State, block: core.Block | None = None
    ) -> State:
        match statement:
            case core.LetRec(functions):
                self._define(functions, Role.RECURSION, self._start(functions, block, state), state)
            case core.Let(Binder() as binder, core.Lambda() as function):
                group = [(binder, function)]
                self._define(group, Role.FUNCTION, self._start(group, block, state), state)
            case core.Let(Binder() as ref, core.Tuple((first,))) if ref in self.program.local_refs:
                with self.at(Rule.LET, ref.span, ref.name):
                    state, value = self.synth(first, state)
                    return self.assign(ref, value, first.type, state)
            case core.Let(Binder() as binder, node):
                with self.at(Rule.LET, binder.span, binder.name):
                    state, value = self.synth(node, state, binder.name)
                    if binder.declared:
                        state, value = self._specify(binder, binder.declared, value, state)
                    state = self.bind(binder, value, state)
                    return self.records.companions.made(binder, self.values, state)
            case core.Let(_, node):
                return self.synth(node, state)[0]
        return state

    def bind(self, binder: Binder, value: Value, state: State) -> State:
        if binder.name:
            context, value = self.joins.abbreviate(state.context, value)
            label(value, binder.name, named=True)
            state = state.at(context).seeing(binder.name, value)
        self.values[binder] = value
        return state

    def function(
        self, node: core.Lambda, start: State, state: State, loop: Invariant | None = None
    ) -> Value:
        with self.at(Rule.FUN, node.params[0].span):
            template = self.templates.function(node.type, node.names, state.site(Role.FUNCTION))
            self._check_body(node, template, start, loop)
        return template

    def inlined(self, call: core.Apply, args: Sequence[Value], state: State) -> Outcome | None:
        """A function may be checked anew at each call, with all that the caller knows."""
        use = call.function
        if not isinstance(use, core.Use) or not isinstance(use.target, Binder):
            return None
        name, general = use.target, self.values[use.target]
        measure = None if name.declared else self.templates.measures.selected_by(name)
        if measure and isinstance(args[0], Data) and is_trivial(self.program, name):
            self.bodies[self.program.functions[name]].append(state.context)
            return state, Scalar(args[0].measures[measure])
        if name not in self._per_call or not isinstance(general, Overloaded):
            return None
        group, role, catchers = self._per_call[name]
        function = self.program.functions[name]
        if len(args) < len(function.params) or self._copies_left == 0:
            return None
        self._copies_left -= 1
        if role == Role.RECURSION:
            ordered = state.setting.ordered | ordered_at(use, general.compared, state)
            start = state.later([ANYTHING]).but(
                setting=Setting(state.setting.region, ordered, None, catchers)
            )
            return self._call_own_version(call, group, args, start, state)
        outer, inside = state.setting, state
        self.bodies[function].append(state.context)
        _ = self.effects.latent, self.effects.escapes  # these are to see the general types
        self.calls.provenance.prepare()
        with _instantiated(name.quantified, use.instance), self.at(Rule.INLINED, call.span):
            for param, arg in zip(function.params, args, strict=False):
                inside = self.bind(param, arg, inside)
            setting = Setting(outer.region, outer.ordered, outer.raises, catchers)
            end, result = self.synth(function.body, inside.but(setting=setting))
            heap = {
                at: old if state.heap.get(at) is old else _settled(old)
                for at, old in end.heap.items()
            }
        label(result, call.span.snippet, named=False)
        end = State(end.context, state.scope, state.refs, heap, end.opened, outer)
        if rest := args[len(function.params) :]:
            self.may_raise(end, [ANYTHING])
            context, result = self.subtyping.apply(end.context, result, rest)
            end = end.at(context).havoc([ANYTHING])
        return end, result

    def _call_own_version(
        self, call: core.Apply, group: Group, args: Sequence[Value], start: State, state: State
    ) -> Outcome:
        """A recursive function cannot be inlined, but each call can have templates of its own."""
        general = {binder: self.values[binder] for binder, _ in group}
        for arg in args:
            start = start.seeing("", arg)
        self.values.update(self._version(group, Role.RECURSION, start, start))
        self.may_raise(state, self.effects.of_call(call))
        try:
            with self.at(Rule.CALL, call.span):
                return self.calls.call(call, None, args, state)
        finally:
            self.values.update(general)

    def _start(self, group: Group, block: core.Block | None, state: State) -> State:
        """Functions that do not outlive their block still know what the rest of it leaves alone."""
        if (
            block
            and state.heap
            and all(self.effects.escapes.is_borrowed(each) for _, each in group)
        ):
            later = dropwhile(lambda each: core.bindings(each)[0] != group[0], block.statements)
            rest = core.Block(tuple(later), block.result, block.type)
            return state.later(self.effects.of(rest))
        return state.later([ANYTHING])

    def _check_body(
        self, node: core.Lambda, template: Function, start: State, loop: Invariant | None = None
    ) -> None:
        """T-Fun: given any arguments of the domain, each path through the body fits the result."""
        context, params, mapping = self.subtyping.unpack(start.context, template.domain)
        assert isinstance(params, Tuple)
        self.bodies[node].append(context)
        state = loop.resume(start.at(context)) if loop else start.at(context)
        for param, value in zip(node.params, params.items, strict=True):
            state = self.bind(param, value, state)
        state = self.expectations.assume(template, node, params, state)
        ends = self.outcomes(node.body, state)
        for end, result in ends:
            with self.at(Rule.RETURN, None, self.system.cursor.origin.name):
                self.subtyping.check(end.context, result, template.result, None, mapping)
            if loop:
                with self.at(Rule.ITERATION):
                    loop.establish(end)
        if not ends:  # it never returns, so no path through a call of it has to be joined
            template.result = Refined(template.result.binders, (FALSE,), template.result.shape)
        self.calls.views.record(template, params, ends, start)

    def _define(self, group: Group, role: Role, start: State, state: State) -> None:
        generics = [generic for binder, _ in group for generic in binder.quantified]
        compared = self.program.compared.intersection(generics)
        if all(binder in self.encoding.inline for binder, _ in group):
            self._per_call.update({b: (group, role, state.setting.catchers) for b, _ in group})
        elif not compared:
            self.values.update(self._version(group, role, start, state))
            return

        @cache
        def versions(ordered: frozenset[TypeVar]) -> dict[Binder, Value]:
            outer = start.setting
            setting = Setting(outer.region, outer.ordered | ordered, None, outer.catchers)
            made = self._version(group, role, start.but(setting=setting), state)
            self.values.update(overloads)
            return made

        def overload(binder: Binder) -> Overloaded:
            return Overloaded(compared, lambda ordered: versions(ordered)[binder])

        overloads = {binder: overload(binder) for binder, _ in group}
        self.values.update(overloads)
        if any(binder.declared for binder, _ in group):
            versions(compared if self.encoding.ordered_entries else frozenset())

    def _version(self, group: Group, role: Role, start: State, state: State) -> dict[Binder, Value]:
        """T-Rec: the functions of a group are checked assuming the templates of them all."""
        site = state.site(role)
        templates: dict[Binder, Function] = {}
        for binder, function in group:
            with self.at(Rule.FUN, binder.span, binder.name):
                templates[binder] = self.templates.function(function.type, function.names, site)
                self.expectations.expect(binder, templates[binder], site)
        public: dict[Binder, Value] = dict(templates)
        for binder, template in templates.items():
            self.inferred[binder].append((start, template))
            if binder.declared:
                _, public[binder] = self._specify(binder, binder.declared, template, state)
        for binder, function in group:  # its own recursive calls get the inferred type
            self.values.update(public | {binder: templates[binder]})
            with self.at(Rule.FUN, binder.span, binder.name):
                self._check_body(function, templates[binder], start)
        return public

    def _specify(
        self, binder: Binder, declared: Declared, value: Value, state: State
    ) -> tuple[State, Value]:
        """T-Val: the inferred type is a subtype of the declared one, and users get both."""
        type = self.declared_type(binder, declared)
        self.declared_types.append(type)
        check = Check(Kind.SPEC, binder.span, binder.name, required_by=declared.span)
        check = self.specs.setdefault(binder, check)
        with self.at(Rule.VAL, declared.span, binder.name):
            self.subtyping.check(state.context, value, type, check)
            context, both = self.subtyping.meet(state.context, value, type, None)
        return state.at(context), both

    def declared_type(self, binder: Binder, declared: Declared) -> Refined:
        function = self.program.functions.get(binder)
        arity, spec = 0, declared.spec
        while function and arity < len(function.params) and isinstance(spec, SpecArrow):
            arity, spec = arity + 1, spec.result
        free = {name: self.values.get(variable) for name, variable in declared.free.items()}
        visible = {name: value for name, value in free.items() if isinstance(value, Value)}
        return self.templates.declared(declared.spec, arity, visible)


def _settled(known: Known) -> Known:
    """With the type that it has at this instance, which is about to be forgotten."""
    return Known(known.value, substitute(known.type, {}), known.effect, known.name)


@contextmanager
def _instantiated(generics: Sequence[TypeVar], instance: Sequence[Type]) -> Iterator[None]:
    """While it lasts, the types in a function's body are those of one use of it."""
    for generic, type in zip(generics, instance, strict=False):
        generic.link = type
    try:
        yield
    finally:
        for generic in generics:
            generic.link = None

"""The typing rules for expressions.

An expression is evaluated symbolically. It has one outcome for each path through it that is worth
keeping apart, and the paths are joined only where something is to be done with a single value.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress

from liquid.base.source import Span
from liquid.core import tree as core
from liquid.core.analysis.effects import ANYTHING, ELEMENTS, Effect, may_write
from liquid.core.analysis.lapses import ALLOCATIONS, takes_space
from liquid.core.analysis.refs import active
from liquid.core.signatures import iterates, library_function
from liquid.logic.horn import Context, Goal, Role, System
from liquid.logic.origins import Rule
from liquid.logic.terms import (
    FALSE,
    TRUE,
    add,
    choose,
    conjuncts,
    less,
    negate,
    number,
    relate,
)
from liquid.refine.data.containers import Containers
from liquid.refine.data.tracked import TrackedMeasures
from liquid.refine.encoding import MAX_ARRAY_LENGTH, Encoding
from liquid.refine.heap.expectations import Expectations
from liquid.refine.heap.records import Records
from liquid.refine.heap.views import narrowed
from liquid.refine.joins import Invariant, Joins
from liquid.refine.relations import agree
from liquid.refine.rules.arithmetic import Arithmetic
from liquid.refine.rules.calls import Calls
from liquid.refine.rules.comparison import compare, is_ordered, term_of
from liquid.refine.state import Known, Outcome, State, Unreachable
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Templates
from liquid.refine.types import OPAQUE, Scalar, Tuple, Value, label
from liquid.specs.attributes import Attribute, has
from liquid.typed import types as ml
from liquid.typed.tree import Binder

_INT = ml.Con(ml.INT)


class Expressions:
    """Subclasses have the rules for control and for bindings."""

    def __init__(
        self, program: core.Program, system: System, encoding: Encoding, measures: TrackedMeasures
    ) -> None:
        self.program = program
        self.variables = system.variables
        self.system = system
        self.at = system.cursor.at
        self.templates = Templates(system, program, encoding, measures)
        self.subtyping = Subtyping(system, self.templates.axioms, encoding)
        self.joins = Joins(self.templates, self.subtyping)
        self.containers = Containers(self.templates, self.subtyping, program.upheld)
        self.records = Records(program, self.templates, self.subtyping, self.containers)
        self.encoding = encoding
        self.arithmetic = Arithmetic(program, system, encoding, self.templates.growth)
        self.expectations = Expectations(self.templates, self.subtyping, self.records)
        self.calls = Calls(
            program,
            self.templates,
            self.subtyping,
            self.containers,
            self.arithmetic,
            self.expectations,
        )
        self.values = self.calls.values
        self.effects = self.calls.effects
        self._loops: dict[core.Apply, Invariant] = {}  # from their operands until they are made

    def outcomes(self, node: core.Expr, state: State) -> list[Outcome]:
        raise NotImplementedError

    def may_raise(self, state: State, effects: Collection[Effect]) -> None:
        raise NotImplementedError

    def function(
        self, node: core.Lambda, start: State, state: State, loop: Invariant | None = None
    ) -> Value:
        raise NotImplementedError

    def inlined(self, call: core.Apply, args: Sequence[Value], state: State) -> Outcome | None:
        raise NotImplementedError

    def bind(self, binder: Binder, value: Value, state: State) -> State:
        raise NotImplementedError

    def synth(self, node: core.Expr, state: State, name: str = "v") -> Outcome:
        containers = self.containers
        match node:
            case core.Use():
                return self.calls.use(node, state)
            case core.Apply():
                return self._apply(node, state)
            case core.Constant(constant):
                if isinstance(constant, int):
                    state.setting.region.constants[constant] = None
                return containers.constant(node, state)
            case core.Compare():
                with self.at(Rule.LIBRARY, node.span):
                    return self._compare(node, state)
            case core.Lambda():
                return state, self.function(node, state.later([ANYTHING]), state)
            case core.Construct(_, args):
                state, values = self.operands(args, state)
                return containers.construct(node, values, state)
            case core.Tuple(items, type):
                state, values = self.operands(items, state)
                if isinstance(ml.representation(type), ml.Product):
                    return state, Tuple(tuple(values))
                return self.records.make(node, values, state)
            case core.Project(whole, _, type):
                state, record = self.synth(whole, state)
                state, part = self.records.project(node, record, state)
                return (state, narrowed(part, state)) if part else containers.arbitrary(state, type)
            case core.Test(tested, heads):
                state, holds = containers.test(self.bound(tested), heads, state)
                state.setting.region.formulas.append(holds)
                return state, Scalar(holds)
            case core.Payload(tested, head, type):
                return containers.payload(self.bound(tested), head, type, state)
            case core.Read(record):
                state, (target,) = self._targets([record], state)
                with self.at(Rule.READ, node.span):
                    return self._read(node, target, state)
            case core.Write(record, _, new):
                state, (target, value) = self._targets([record, new], state)
                assert not isinstance(value, Binder)
                with self.at(Rule.WRITE, node.span):
                    return self._write(node, target, value, state), OPAQUE
            case core.Step(ref, amount):
                state, (target,) = self._targets([ref], state)
                with self.at(Rule.WRITE, node.span):
                    state, old = self._read(node, target, state)
                    exact = add(term_of(old), number(amount))
                    context, new_value = self.arithmetic.added(
                        state.context, node, [term_of(old)], exact
                    )
                    return self._write(node, target, Scalar(new_value), state.at(context)), OPAQUE
            case core.ListLiteral(items, tail, type):
                state, values = self.operands([*items, tail] if tail else items, state)
                rest = values.pop() if tail else None
                return containers.list(type, values, rest, state)
            case core.ArrayLiteral(items, type):
                state, values = self.operands(items, state)
                self._may_run_out(node, state)
                return state, containers.array(type, values, state)
            case core.Assert(condition, check):  # T-Assert
                state, value = self.synth(condition, state)
                label(value, check.span.snippet.removeprefix("assert").strip(), named=False)
                self.may_raise(state, ())
                claims = conjuncts(term_of(value)) or (TRUE,)  # which still shows reachability
                return state.at(self.subtyping.require(state.context, claims, check)), OPAQUE
            case core.Fail(check, _, case):
                self.may_raise(state, ())
                self.subtyping.require(state.context, [FALSE], check, case)
                raise Unreachable
            case core.Interferes(guard, places):
                effects = self.effects.of(guard)
                if any(may_write(effects, place or ELEMENTS) for place in places):
                    return containers.arbitrary(state, node.type)
                return state, Scalar(FALSE)
            case core.Unspecified(type):
                return containers.arbitrary(state.havoc([ANYTHING]), type)
            case core.Delay(thunk, type):  # a thunk's result flows to the slot as if it ran now
                lazy = self.templates.container(type, state.site(Role.INSTANCE), {})
                _, function = self.synth(thunk, state)
                context, result = self.subtyping.apply(state.context, function, [OPAQUE])
                self.subtyping.check(context, result, lazy.slots[0])
                return state, lazy
            case core.Unchecked(uses, type):
                state, values = self.operands(uses, state)
                for use, value in zip(uses, values, strict=True):
                    containers.escape(state, value, use.type)
                self.may_raise(state, [ANYTHING])
                return containers.arbitrary(state.havoc([ANYTHING]), type)
        role = Role.CONNECTIVE if isinstance(node, core.Cond) and node.connective else Role.JOIN
        ends = self.outcomes(node, state)
        with self.at(Rule.CONDITION if role == Role.CONNECTIVE else Rule.BRANCHES, place_of(node)):
            return self.joins.join(state, ends, node.type, role, name)

    def operands(
        self, nodes: Sequence[core.Expr], state: State, call: core.Apply | None = None
    ) -> tuple[State, list[Value]]:
        """OCaml evaluates them in any order, so none may rely on what another checks or leaves."""
        busy = active(nodes)
        values: dict[int, Value] = {}
        if len(busy) == 1:
            state, values[busy[0]] = self.synth(nodes[busy[0]], state)
        elif busy:
            state, results = self._unordered([nodes[index] for index in busy], state)
            values = dict(zip(busy, results, strict=True))
        for index, node in enumerate(nodes):
            if (
                call
                and state.heap
                and isinstance(node, core.Lambda)
                and self.effects.escapes.is_borrowed(node)
            ):
                values[index] = self._callback(call, node, state)
            elif index not in values:
                state, values[index] = self.synth(node, state)
        return state, [values[index] for index in range(len(nodes))]

    def _callback(self, call: core.Apply, node: core.Lambda, state: State) -> Value:
        """T-Iter: a function that the library calls, one turn after another, is a loop's body."""
        effects = self.effects.of_call(call)
        if not iterates(call, node):
            return self.function(node, state.later(effects), state)
        with self.at(Rule.LOOP, call.span):
            self._loops[call] = loop = Invariant(self.joins, state.later(()), effects)
            loop.establish(state)
        return self.function(node, state.later(effects), state, loop)

    def _unordered(self, nodes: list[core.Expr], fork: State) -> tuple[State, list[Value]]:
        own = [self.effects.of(node) for node in nodes]
        counts = Counter([effect for effects in own for effect in effects])
        rivals = [{e for e, count in counts.items() if count > (e in effects)} for effects in own]
        ends: list[Outcome] = []
        for node, others in zip(nodes, rivals, strict=True):
            with suppress(Unreachable):
                state, value = self.synth(node, fork.havoc(others))
                ends.append((state.havoc(others), value))
        if len(ends) < len(nodes):
            raise Unreachable
        merged = max([state for state, _ in ends], key=lambda state: state.context.depth)
        context, heap, opened = merged.context, dict(merged.heap), dict(merged.opened)
        for state, _ in ends:
            if state is not merged:
                context = context.graft(state.context, fork.context)
                for place in [each for each in state.heap if each in heap]:  # both have read it
                    context = context.assume(agree(heap[place].value, state.heap[place].value))
                heap.update(state.heap)
                opened.update(state.opened)
        return fork.at(context).but(heap=heap, opened=opened), [value for _, value in ends]

    def bound(self, binder: Binder) -> Value:
        value = self.values[binder]
        assert isinstance(value, Value)
        return value

    # Calls and comparisons

    def _apply(self, node: core.Apply, state: State) -> Outcome:
        function = None
        if isinstance(node.function, core.Use):  # it is instantiated once the arguments are known
            state, args = self.operands(node.args, state, node)
        else:
            state, (function, *args) = self.operands([node.function, *node.args], state)
        self._may_run_out(node, state)
        if inlined := self.inlined(node, args, state):
            return inlined
        if state.setting.raises is not None and not _is_total(node):
            self.may_raise(state, self.effects.of_call(node))
        known = len(self.system.goals)
        loop = self._loops.pop(node, None)
        try:
            with self.at(Rule.LIBRARY if library_function(node) else Rule.CALL, node.span):
                after, result = self.calls.call(node, function, args, state)
        finally:  # a call that always raises is `Unreachable` from here on
            if closing := self.program.lapses.during.get(node):
                self._interrupt(node, args, closing, self.system.goals[known:], state)
        return loop.resume(after) if loop else after, result

    def _interrupt(
        self,
        call: core.Apply,
        args: Sequence[Value],
        closing: core.Write,
        goals: Sequence[Goal],
        state: State,
    ) -> None:
        """The call may raise while an invariant has lapsed."""
        exits = [goal.context.assume(negate(goal.claim)) for goal in goals]
        function = library_function(call)
        if function and function.name in ALLOCATIONS and not self.encoding.ideal:
            exits.append(state.context.assume(less(number(MAX_ARRAY_LENGTH), term_of(args[0]))))
        self._leave_lapse(closing, exits, state)

    def _may_run_out(self, node: core.Apply | core.ArrayLiteral, state: State) -> None:
        """Out_of_memory or Stack_overflow may be raised here."""
        if self.encoding.exhaustible and takes_space(node):
            self.may_raise(state, ())
            if closing := self.program.lapses.during.get(node):
                self._leave_lapse(closing, [state.context], state)

    def _leave_lapse(self, closing: core.Write, exits: Sequence[Context], state: State) -> None:
        for context in exits:
            with suppress(Unreachable):
                inside, record = self.synth(closing.record, state.at(context))
                self.records.interrupted(closing, record, inside)

    def _compare(self, node: core.Compare, state: State) -> Outcome:
        state, (left, right) = self.operands([node.left, node.right], state)
        operator, ordered = node.operator, state.setting.ordered
        if not is_ordered(node.operands, ordered):  # comparing functions raises
            self.may_raise(state, ())
        if operator in ("min", "max"):
            if isinstance(left, Scalar) and is_ordered(node.operands, ordered):
                first = relate("<=" if operator == "min" else ">=", left.term, term_of(right))
                result = Scalar(choose(first, left.term, term_of(right)), left.generic)
                context, short = self.joins.abbreviate(state.context, result)
                label(short, node.span.snippet, named=False)
                return state.at(context), short
            state, coin = self.containers.arbitrary(state, ml.Con(ml.BOOL))
            sides = [
                (state.assume(term_of(coin)), left),
                (state.assume(negate(term_of(coin))), right),
            ]
            return self.joins.join(state, sides, node.type, Role.JOIN)
        context, term = compare(
            state.context, operator, left, right, node.operands, ordered, self.variables
        )
        state.setting.region.formulas.append(term)
        for step in context.beyond(state.context):
            for variable in step.binds:
                variable.label = f"({node.span.snippet})"
        return state.at(context), Scalar(term)

    # Mutable places

    def _targets(
        self, nodes: Sequence[core.Expr], state: State
    ) -> tuple[State, list[Binder | Value]]:
        """The operands of a read or a write. A local ref has no value: it stands for itself."""
        first = nodes[0]
        if isinstance(first, core.Use) and first.target in self.program.local_refs:
            assert isinstance(first.target, Binder)
            state, values = self.operands(nodes[1:], state)
            return state, [first.target, *values]
        state, values = self.operands(nodes, state)
        return state, [*values]

    def _read(self, node: core.Read | core.Step, target: Binder | Value, state: State) -> Outcome:
        if isinstance(target, Binder):
            return state, state.refs[target].value
        return self.records.read(node, target, state)

    def _write(
        self, node: core.Write | core.Step, target: Binder | Value, value: Value, state: State
    ) -> State:
        if isinstance(target, Binder):
            type = node.value.type if isinstance(node, core.Write) else _INT
            return self.assign(target, value, type, state)
        context, value = self.joins.abbreviate(state.context, value)
        state = state.havoc([ANYTHING] if self.effects.casts else [])
        return self.records.write(node, target, value, state.at(context))

    def assign(self, ref: Binder, value: Value, type: ml.Type, state: State) -> State:
        context, value = self.joins.abbreviate(state.context, value)
        label(value, f"!{ref.name}", named=True)
        known = Known(value, type, ref, f"!{ref.name}")
        return state.at(context).but(refs={**state.refs, ref: known})


def place_of(node: core.Expr) -> Span | None:
    """Only some nodes keep one. A test has that of the match which it is a part of."""
    if isinstance(node, core.Block | core.Dispatch):
        return place_of(node.result if isinstance(node, core.Block) else node.body)
    if isinstance(node, core.Cond) and not node.span:
        return place_of(node.branches[0][0])
    return node.value.span if isinstance(node, core.Test) else getattr(node, "span", None)


def _is_total(call: core.Apply) -> bool:
    """Whether it is arithmetic that has no check, and so raises nothing."""
    function = library_function(call)
    checked = isinstance(call.function, core.Use) and call.function.check
    return function is not None and has(function, Attribute.WRAPS) and not checked

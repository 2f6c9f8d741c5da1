"""The typing rules for expressions.

An expression is evaluated symbolically. It has one outcome for each path through it that is worth
keeping apart, and the paths are joined only where something is to be done with a single value.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from liquid.core import tree as core
from liquid.core.effects import ANYTHING, RAISES, Effect
from liquid.core.refs import active
from liquid.logic.horn import CONNECTIVE, INSTANCE, JOIN, System
from liquid.logic.terms import (
    FALSE,
    TRUE,
    ZERO,
    Term,
    add,
    at_most,
    choose,
    conjoin,
    conjuncts,
    disjoin,
    equal,
    less,
    negate,
    number,
    relate,
)
from liquid.ml import types as ml
from liquid.ml.typed import Binder
from liquid.refine.arithmetic import Arithmetic
from liquid.refine.calls import Calls, saturated_library_function
from liquid.refine.comparison import compare, is_ordered, term_of
from liquid.refine.containers import Containers
from liquid.refine.joins import Invariant, Joins
from liquid.refine.state import Known, Outcome, Setting, State, Unreachable
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Templates
from liquid.refine.types import OPAQUE, Data, Scalar, Tuple, Value, label
from liquid.source import Span

_UNIT = ml.Con(ml.UNIT)
_INT = ml.Con(ml.INT)


class Expressions:
    """A subclass says what bindings and functions mean."""

    def __init__(self, program: core.Program, system: System, ideal: bool) -> None:
        self.program = program
        self.variables = system.variables
        self.templates = Templates(system, program.compared)
        self.subtyping = Subtyping(system)
        self.joins = Joins(self.templates, self.subtyping)
        self.containers = Containers(self.templates, self.subtyping)
        arithmetic = Arithmetic(system.variables, ideal)
        self.calls = Calls(program, self.templates, self.subtyping, self.containers, arithmetic)
        self.values = self.calls.values
        self.effects = self.calls.effects
        self._arrivals: dict[core.Label, list[Outcome]] = {}

    def statement(self, statement: core.Statement, state: State) -> State:
        raise NotImplementedError

    def function(self, node: core.Lambda, state: State) -> Value:
        raise NotImplementedError

    def bind(self, binder: Binder, value: Value, state: State) -> State:
        raise NotImplementedError

    def outcomes(self, node: core.Expr, state: State) -> list[Outcome]:
        try:
            match node:
                case core.Block(statements, result):  # T-Let
                    for statement in statements:
                        state = self.statement(statement, state)
                    return self.outcomes(result, state)
                case core.Cond():
                    return self._conditional(node, state)
                case core.Dispatch():
                    return self._dispatch(node, state)
                case core.Try():
                    return self._try(node, state)
            return [self.value(node, state)]
        except Unreachable:
            return []

    def value(self, node: core.Expr, state: State, name: str = "v") -> Outcome:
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
                return self._compare(node, state)
            case core.Block() | core.Cond() | core.Dispatch() | core.Try():
                role = CONNECTIVE if isinstance(node, core.Cond) and node.connective else JOIN
                return self.joins.join(state, self.outcomes(node, state), node.type, role, name)
            case core.Lambda():
                return state, self.function(node, state)
            case core.Construct(_, args):
                state, values = self.operands(args, state)
                return state, containers.construct(node, values, state)
            case core.Tuple(items, type):
                state, values = self.operands(items, state)
                if isinstance(ml.representation(type), ml.Product):
                    return state, Tuple(tuple(values))
                return containers.record(type, values, state)
            case core.Project(whole, index, type):
                state, record = self.value(whole, state)
                state, part = containers.field(record, index, state)
                return (state, part) if part else containers.arbitrary(state, type)
            case core.Test(tested, heads):
                state, holds = containers.test(self._bound(tested), heads, state)
                state.setting.region.formulas.append(holds)
                return state, Scalar(holds)
            case core.Payload(tested, head, type):
                return containers.payload(self._bound(tested), head, type, state)
            case core.Read(record, field, type, span):
                state, (target,) = self._targets([record], state)
                return self._read(target, field, type, span, state)
            case core.Write(record, field, new):
                state, (target, value) = self._targets([record, new], state)
                assert not isinstance(value, Binder)
                return self._write(target, field, value, new.type, state), OPAQUE
            case core.Step(ref, amount):
                state, (target,) = self._targets([ref], state)
                state, old = self._read(target, ml.CONTENTS, _INT, None, state)
                stepped = Scalar(add(term_of(old), number(amount)))
                return self._write(target, ml.CONTENTS, stepped, _INT, state), OPAQUE
            case core.ListLiteral(items, tail, type):
                state, values = self.operands([*items, tail] if tail else items, state)
                rest = values.pop() if tail else None
                return state, containers.list(type, values, rest, state)
            case core.ArrayLiteral(items, type):
                state, values = self.operands(items, state)
                return state, containers.array(type, values, state)
            case core.For():
                return self._for(node, state), OPAQUE
            case core.While():
                return self._while(node, state), OPAQUE
            case core.Assert(condition, check):  # T-Assert
                state, value = self.value(condition, state)
                label(value, check.span.snippet.removeprefix("assert").strip(), named=False)
                self._may_raise(state, (), check.handled)
                claims = conjuncts(term_of(value)) or (TRUE,)  # which still shows reachability
                return state.at(self.subtyping.require(state.context, claims, check)), OPAQUE
            case core.Fail(check, _, case):
                self._may_raise(state, (), check.handled)
                self.subtyping.require(state.context, [FALSE], check, case)
            case core.Jump(target):
                bound = Tuple(tuple([self._bound(binder) for binder in target.binders]))
                self._arrivals[target].append((state, bound))
            case core.Raise(exception):
                state, value = self.value(exception, state)
                if isinstance(value, Data) and state.setting.raises is not None:
                    state.setting.raises.append((state, value.measures["tag"]))
                else:
                    self._may_raise(state, [RAISES])
            case core.Delay(thunk, type):  # a thunk's result flows to the slot as if it ran now
                slots = self.templates.slots(type, state.site(INSTANCE))
                context, result = self.subtyping.apply(
                    state.context, self.function(thunk, state), [OPAQUE]
                )
                self.subtyping.conform(context, result, slots[0])
                return state, Data(ml.LAZY, {}, slots)
            case core.Force(delayed):
                state, value = self.value(delayed, state)
                assert isinstance(value, Data)
                self._may_raise(state, [ANYTHING])
                return containers.unpack(state.forgetting([ANYTHING]), value.slots[0])
            case core.Unknown(uses, type):
                state, values = self.operands(uses, state)
                for use, value in zip(uses, values, strict=True):
                    containers.escape(state, value, use.type)
                self._may_raise(state, [ANYTHING])
                return containers.arbitrary(state.forgetting([ANYTHING]), type)
        raise Unreachable

    def operands(self, nodes: Sequence[core.Expr], state: State) -> tuple[State, list[Value]]:
        """OCaml evaluates them in any order, so none may rely on what another checks or leaves."""
        busy = active(nodes)
        values: dict[int, Value] = {}
        if len(busy) == 1:
            state, values[busy[0]] = self.value(nodes[busy[0]], state)
        elif busy:
            state, results = self._unordered([nodes[index] for index in busy], state)
            values = dict(zip(busy, results, strict=True))
        for index, node in enumerate(nodes):
            if index not in values:
                state, values[index] = self.value(node, state)
        return state, [values[index] for index in range(len(nodes))]

    def _unordered(self, nodes: list[core.Expr], fork: State) -> tuple[State, list[Value]]:
        own = [self.effects.of(node) for node in nodes]
        counts = Counter([effect for effects in own for effect in effects])
        rivals = [{e for e, count in counts.items() if count > (e in effects)} for effects in own]
        ends: list[Outcome] = []
        for node, others in zip(nodes, rivals, strict=True):
            with suppress(Unreachable):
                state, value = self.value(node, fork.forgetting(others))
                ends.append((state.forgetting(others), value))
        if len(ends) < len(nodes):
            raise Unreachable
        merged = max([state for state, _ in ends], key=lambda state: state.context.depth)
        context, heap, opened = merged.context, dict(merged.heap), dict(merged.opened)
        for state, _ in ends:
            if state is not merged:
                context = context.graft(state.context, fork.context)
                heap.update(state.heap)
                opened.update(state.opened)
        return fork.at(context).but(heap=heap, opened=opened), [value for _, value in ends]

    def _bound(self, binder: Binder) -> Value:
        value = self.values[binder]
        assert isinstance(value, Value)
        return value

    # Calls and comparisons

    def _apply(self, node: core.Apply, state: State) -> Outcome:
        if isinstance(node.function, core.Use):
            state, args = self.operands(node.args, state)
            state, function = self.calls.use(node.function, state, args)
        else:
            state, (function, *args) = self.operands([node.function, *node.args], state)
        if state.setting.raises is not None:
            self._may_raise(state, self.effects.of_call(node), not self._is_total(node))
        return self.calls.call(node, function, args, state)

    @staticmethod
    def _is_total(node: core.Apply) -> bool:
        external = saturated_library_function(node)
        check = node.function.check if isinstance(node.function, core.Use) else None
        attributes = external.declared.attributes if external and external.declared else ()
        plain = "wraps" in attributes or "index" in attributes or "divisor" in attributes
        return plain and not (check and check.handled)

    def _compare(self, node: core.Compare, state: State) -> Outcome:
        state, (left, right) = self.operands([node.left, node.right], state)
        operator, ordered = node.operator, state.setting.ordered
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
            return self.joins.join(state, sides, node.type, JOIN)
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

    def _read(
        self,
        target: Binder | Value,
        field: ml.Field,
        type: ml.Type,
        span: Span | None,
        state: State,
    ) -> Outcome:
        if isinstance(target, Binder):
            return state, state.refs[target].value
        name = span.snippet if span else ""
        state, value = self.containers.read(target, field, type, name, state)
        label(value, name, named=True)
        return state, value

    def _write(
        self, target: Binder | Value, field: ml.Field, value: Value, type: ml.Type, state: State
    ) -> State:
        if isinstance(target, Binder):
            return self.assign(target, value, type, state)
        context, value = self.joins.abbreviate(state.context, value)
        return self.containers.write(target, field, value, type, state.at(context))

    def assign(self, ref: Binder, value: Value, type: ml.Type, state: State) -> State:
        context, value = self.joins.abbreviate(state.context, value)
        label(value, f"!{ref.name}", named=True)
        known = Known(value, type, ref, f"!{ref.name}")
        return state.at(context).but(refs={**state.refs, ref: known})

    # Control

    def _split(self, node: core.Expr, state: State) -> tuple[State | None, State | None]:
        """The states in which a condition has turned out true, and false."""
        match node:
            case core.Cond(((first, then),), otherwise, _, True):
                sides = zip((then, otherwise), self._split(first, state), strict=True)
                ends = [self._split(rest, start) for rest, start in sides if start]
                yes, no = [[end[side] for end in ends] for side in (0, 1)]
                return self._merge(state, yes), self._merge(state, no)
            case core.Apply(_, (operand,)) if _is_negation(node):
                return self._split(operand, state)[::-1]
        try:
            state, value = self.value(node, state)
        except Unreachable:
            return None, None
        return _assuming(state, term_of(value)), _assuming(state, negate(term_of(value)))

    def _merge(self, fork: State, states: Sequence[State | None]) -> State | None:
        ends: list[Outcome] = [(state, OPAQUE) for state in states if state]
        return self.joins.join(fork, ends, _UNIT, CONNECTIVE)[0] if ends else None

    def _conditional(self, node: core.Cond, state: State) -> list[Outcome]:
        """T-If: each branch knows that its condition held and that the earlier ones did not."""
        found: list[Outcome] = []
        rest: State | None = state
        for condition, body in node.branches:
            if rest is None:
                break
            if isinstance(condition, core.Test) and isinstance(condition.heads[0], core.Interval):
                # They exclude each other anyway, and there may be a thousand of them.
                holds = term_of(self.value(condition, state)[1])
                taken, rest = _assuming(state, holds), _assuming(rest, negate(holds))
            else:
                taken, rest = self._split(condition, rest)
            found += self.outcomes(body, taken) if taken else []
        return found + self.outcomes(node.otherwise, rest) if rest else found

    def _dispatch(self, node: core.Dispatch, state: State) -> list[Outcome]:
        """T-Match: an arm knows what holds on all the paths of the decision tree that reach it."""
        self._arrivals.update({target: [] for target, _ in node.arms})
        found = self.outcomes(node.body, state)
        for target, body in node.arms:
            if arrivals := self._arrivals.pop(target):
                types = ml.Product(tuple([binder.type for binder in target.binders]))
                names = tuple([binder.name for binder in target.binders])
                start, bound = self.joins.join(state, arrivals, types, JOIN, names)
                start = start.but(setting=state.setting)
                assert isinstance(bound, Tuple)
                for binder, value in zip(target.binders, bound.items, strict=True):
                    if self.values[binder] is not value or len(arrivals) > 1:
                        start = self.bind(binder, value, start)
                found += self.outcomes(body, start)
        return found

    def _for(self, node: core.For, state: State) -> State:
        """T-For: the invariant holds of the first index, and each turn hands it to the next."""
        state, ends = self.operands([node.first, node.last], state)
        first, last = map(term_of, ends)
        step = number(1 if node.upward else -1)
        within: Callable[[Term, Term], Term] = (
            at_most if node.upward else lambda a, b: at_most(b, a)
        )
        invariant = Invariant(self.joins, state, self.effects.of(node.body), [node.index], ends)
        invariant.establish(state, [ends[0]])
        with suppress(Unreachable):
            inside, index = self.containers.arbitrary(state, _INT)
            i = term_of(index)
            state.setting.region.formulas += [within(first, i), within(i, last)]
            inside = inside.assume(conjoin([within(first, i), within(i, last)]))
            inside = self.bind(node.index, index, invariant.assume([index], inside.context))
            for end, _ in self.outcomes(node.body, inside):
                invariant.establish(end, [Scalar(add(i, step))])
        return invariant.assume([Scalar(choose(within(first, last), add(last, step), first))])

    def _while(self, node: core.While, state: State) -> State:
        """T-While: the invariant holds on entry and after each turn; then the condition is false."""
        invariant = Invariant(self.joins, state, self.effects.of(node))
        invariant.establish(state)
        inside, after = self._split(node.condition, invariant.assume())
        for end, _ in self.outcomes(node.body, inside) if inside else ():
            invariant.establish(end)
        if after is None:
            raise Unreachable
        return after

    def _try(self, node: core.Try, state: State) -> list[Outcome]:
        """T-Try: the handler starts from wherever the body may raise, which matters only if the
        body writes local refs. Otherwise it starts from the body's own start."""
        effects = self.effects.of(node.body)
        setting = state.setting
        raises: list[tuple[State, Term]] = []
        traced = any(ref in effects for ref in state.refs)
        inner = state.but(
            setting=Setting(setting.region, setting.ordered, raises if traced else None)
        )
        found = [
            (end.but(setting=setting), value) for end, value in self.outcomes(node.body, inner)
        ]
        raises.append(self._some_exception(state, () if traced else effects))
        ends: list[Outcome] = [(end.but(heap={}), Scalar(tag)) for end, tag in raises]
        start, tag = self.joins.join(state, ends, _INT, JOIN)
        start = start.but(heap=state.forgetting(effects).heap, setting=setting)
        self.values[node.caught] = Data(ml.EXN, {"tag": term_of(tag)}, {})
        return found + self.outcomes(node.handler, start)

    def _may_raise(self, state: State, effects: Collection[Effect], may: bool = True) -> None:
        if may and state.setting.raises is not None:
            state.setting.raises.append(self._some_exception(state, effects))

    def _some_exception(self, state: State, effects: Collection[Effect]) -> tuple[State, Term]:
        """One of those that the effects name, or any that the library or the runtime can raise."""
        state, value = self.containers.arbitrary(state, _INT)
        tag = term_of(value)
        if ANYTHING in effects or RAISES in effects:
            return state, tag
        raised = [each for each in effects if isinstance(each, ml.Constructor)]
        tags = [
            self.containers.exception_tag(each) for each in sorted(raised, key=lambda c: c.name)
        ]
        return state.assume(disjoin([less(tag, ZERO), *[equal(tag, each) for each in tags]])), tag


def _assuming(state: State, fact: Term) -> State | None:
    return None if fact is FALSE else state.assume(fact)


def _is_negation(node: core.Apply) -> bool:
    external = saturated_library_function(node)
    return external is not None and external.name == "not"

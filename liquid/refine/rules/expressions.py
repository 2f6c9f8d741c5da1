"""The typing rules for expressions: one arm for each kind of node."""

from __future__ import annotations

from typing import assert_never

from liquid.core import tree as core
from liquid.core.analysis.effects import ANYTHING, Arrays, may_compare_functions, may_write
from liquid.core.walk import children
from liquid.logic.horn import Role
from liquid.logic.origins import Rule
from liquid.logic.terms import FALSE, TRUE, add, choose, conjuncts, negate, number, relate
from liquid.refine.data import containers
from liquid.refine.generator import Generator
from liquid.refine.heap import records
from liquid.refine.heap.interleaving import interleave, is_shared
from liquid.refine.heap.objects import havoc, pack_all
from liquid.refine.heap.segments import mark_elements
from liquid.refine.joins import join
from liquid.refine.rules import bindings, calls, control, exceptions, variables
from liquid.refine.rules.comparison import compare, term_of
from liquid.refine.rules.exceptions import may_fail, may_raise
from liquid.refine.rules.operands import operands
from liquid.refine.state import Outcome, State, Unreachable
from liquid.refine.types import OPAQUE, Scalar, Tuple, label
from liquid.typed import types as ml
from liquid.typed.tree import Binder
from liquid.typed.types import representation


def synth(g: Generator, node: core.Expr, state: State, name: str) -> Outcome:
    match node:
        case core.Use():  # T-Var, T-Inst
            return variables.use(g, node, variables.general(g, node, state), state)
        case core.Apply():  # T-App
            return calls.application(g, node, state)
        case core.Constant():  # T-Const
            return containers.constant(g, node, state)
        case core.Compare():
            with g.at(Rule.LIBRARY, node.span):
                return _comparison(g, node, state)
        case core.Lambda():  # T-Fun
            return state, bindings.function(g, node, state.later([ANYTHING]), state)
        case core.Construct(_, args):  # T-Con
            state, values = operands(g, args, state)
            return containers.construct(g, node, values, state)
        case core.Tuple(items, type):
            state, values = operands(g, items, state)
            if isinstance(representation(type), ml.Product):
                return state, Tuple(tuple(values))
            return records.make(g, node, values, state)
        case core.Project(whole):
            state, record = g.synth(whole, state)
            state, part = records.project(g, node, record, state)
            return state, variables.narrowed(part, state)
        case core.Test(tested, heads):
            state, holds = containers.test(g, g.bound(tested), heads, state)
            state.setting.region.formulas.append(holds)
            return state, Scalar(holds)
        case core.Payload(tested, head, type):  # T-Case
            mark_elements(g.bound(tested))
            return containers.payload(g, g.bound(tested), head, type, state)
        case core.Read() | core.Write() | core.Step():  # T-Deref, T-Assign
            return _access(g, node, state)
        case core.ListLiteral(items, tail, type):
            state, values = operands(g, [*items, tail] if tail else items, state)
            rest = values.pop() if tail else None
            return containers.list_of(g, type, values, rest, state)
        case core.ArrayLiteral(items, type):
            state, values = operands(g, items, state)
            calls.may_run_out(g, node, state)
            return state, containers.array_of(g, type, values, state)
        case core.Assert(condition, check):  # T-Assert
            state, value = g.synth(condition, state)
            label(value, check.span.snippet.removeprefix("assert").strip(), named=False)
            may_fail(g, state, negate(term_of(value)))
            claims = conjuncts(term_of(value)) or (TRUE,)  # which still shows reachability
            return state.at(g.subtyping.require(state.context, claims, check)), OPAQUE
        case core.Fail(check, _, case):
            if check:
                may_raise(g, state)
                g.subtyping.require(state.context, [FALSE], check, case)
            raise Unreachable
        case core.Interferes(guard, places):
            effects = g.effects.of(guard)
            looked_at = [place or Arrays.OF_ANY_TYPE for place in places]
            if any(may_write(effects, each) or is_shared(g, each) for each in looked_at):
                return g.arbitrary(node.type, pack_all(g, state))
            return state, Scalar(FALSE)
        case core.Unspecified(type):
            may_raise(g, state := havoc(g, [ANYTHING], state), [ANYTHING])
            return g.arbitrary(type, state)
        case core.Delay(thunk, type):  # a thunk's result flows to the slot as if it ran now
            lazy = g.templates.container(type, state.site(Role.INSTANCE), {})
            context, result = g.subtyping.apply(state.context, g.synth(thunk, state)[1], [OPAQUE])
            g.subtyping.check(context, result, lazy.slots[0])
            return state, lazy
        case core.Unchecked(uses, type):
            state, values = operands(g, uses, state)
            for use, value in zip(uses, values, strict=True):
                g.escape(value, use.type, state)
            state = havoc(g, [ANYTHING], state)
            may_raise(g, state, [ANYTHING])
            return g.arbitrary(type, state)
        case core.Block() | core.Cond() | core.Dispatch() | core.Jump():
            return _joined(g, node, state, name)
        case core.For() | core.While() | core.Try() | core.Raise():
            return _joined(g, node, state, name)
    assert_never(node)


def paths(g: Generator, node: core.Expr, state: State) -> list[Outcome]:
    match node:
        case core.Block(statements, result):  # T-Let
            for statement in statements:
                state = bindings.statement(g, statement, state, node)
            return g.paths(result, state)
        case core.Cond():  # T-If
            with g.at(Rule.BRANCHES, node.span):
                return control.conditional(g, node, state)
        case core.Dispatch():  # T-Match
            return control.dispatch(g, node, state)
        case core.Jump(target):
            g.arrivals[target].append((state, Tuple(tuple(map(g.bound, target.binders)))))
            return []
        case core.For():  # T-For
            with g.at(Rule.LOOP, node.index.span):
                return [(control.for_loop(g, node, state), OPAQUE)]
        case core.While():  # T-While
            with g.at(Rule.LOOP, node.span):
                return control.while_loop(g, node, state)
        case core.Try():  # T-Try
            return exceptions.try_with(g, node, state)
        case core.Raise():  # T-Raise
            exceptions.raise_(g, node, state)
            return []
    return [g.synth(node, state)]


def _joined(g: Generator, node: core.Expr, state: State, name: str) -> Outcome:
    is_connective, ends = isinstance(node, core.Cond) and node.connective, g.paths(node, state)
    with g.at(Rule.CONDITION if is_connective else Rule.BRANCHES, control.place_of(node)):
        role = Role.CONNECTIVE if is_connective else Role.JOIN
        state, value = join(g, state, ends, node.type, role, name)
    if isinstance(node, core.Cond) and node.span:
        label(value, node.span.snippet, named=False)
    return state, value


def _access(g: Generator, node: core.Access, state: State) -> Outcome:
    """A local ref has no value: it stands for itself."""
    ref = g.effects.place_of(node)
    local = ref if isinstance(ref, Binder) and ref in g.program.local_refs else None
    state, values = operands(g, children(node)[bool(local) :], state)
    with g.at(Rule.READ if isinstance(node, core.Read) else Rule.WRITE, node.span):
        if isinstance(node, core.Write):
            value = values[-1]
        else:
            held = (state, state.refs[local]) if local else records.read(g, node, values[0], state)
            if isinstance(node, core.Read):
                return held
            state, old = interleave(g, held[0]), term_of(held[1])
            context, new = g.arithmetic.added(
                state.context, node, [old], add(old, number(node.amount))
            )
            state, value = state.at(context), Scalar(new)
        if local:
            return records.assign(g, local, value, state), OPAQUE
        return records.write(g, node, values[0], value, state), OPAQUE


def _comparison(g: Generator, node: core.Compare, state: State) -> Outcome:
    state, (left, right) = operands(g, [node.left, node.right], state)
    operator, ordered = node.operator, state.is_ordered(node.operands)
    if not ordered and may_compare_functions(node):
        may_raise(g, state)
    if operator in ("min", "max"):
        if isinstance(left, Scalar) and ordered:
            first = relate("<=" if operator == "min" else ">=", left.term, term_of(right))
            result = Scalar(choose(first, left.term, term_of(right)), left.generic)
            state, short = g.abbreviate(result, state)
            label(short, node.span.snippet, named=False)
            return state, short
        state, coin = g.arbitrary(ml.Con(ml.BOOL), state)
        sides = [(state.assume(term_of(coin)), left), (state.assume(negate(term_of(coin))), right)]
        return join(g, state, sides, node.type, Role.JOIN)
    type, generics = state.instance(node.operands), state.setting.ordered
    context, term = compare(
        state.context, operator, left, right, type, generics, g.variables, g.program.may_be_cyclic
    )
    state.setting.region.formulas.append(term)
    for step in context.beyond(state.context):
        for variable in step.binds:
            variable.label = f"({node.span.snippet})"
    return state.at(context), Scalar(term)

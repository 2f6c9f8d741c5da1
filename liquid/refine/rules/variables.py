"""The typing rules for variables, and for the instances of polymorphic ones."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from liquid.core import tree as core
from liquid.core.polymorphism import is_non_parametric
from liquid.core.signatures import library_arity
from liquid.logic.horn import Check, Role
from liquid.logic.terms import FALSE
from liquid.refine.data import containers
from liquid.refine.data.faithful import FAITHFUL, constrained, is_faithful
from liquid.refine.generator import Generator, Overloaded
from liquid.refine.heap.segments import current, read_only
from liquid.refine.instances import Instantiation, forced_instances
from liquid.refine.state import Outcome, State
from liquid.refine.types import Data, Function, Refined, Specified, Tuple, Value, exactly
from liquid.typed import types as ml
from liquid.typed.tree import External
from liquid.typed.types import TypeVar

DEEPEST_SPELLING = 3  # in nodes


def general(g: Generator, node: core.Use, state: State) -> Value | None:
    """The value of one of the program's variables, before it is instantiated."""
    if isinstance(node.target, External):
        return None
    value = g.values[node.target]
    if isinstance(value, Overloaded):
        return value.version(ordered_at(node, value.compared, state))
    return value


def use(
    g: Generator,
    node: core.Use,
    value: Value | None,
    state: State,
    args: Sequence[Value] = (),
    unrefined: bool = False,
) -> Outcome:
    """T-Var and T-Inst: each type variable of the `general` value gets a template, unless the
    arguments settle it or it is to be `unrefined`."""
    target = node.target
    if isinstance(target, External):
        type = g.library[target]
        if node.check and target.declared and not library_arity(target):
            g.subtyping.require(state.context, [FALSE], node.check)
    else:
        assert value
        if isinstance(value, Data) and value.decl is ml.ARRAY and g.effects.escapes.releases(node):
            return state, containers.widened(g, read_only(g, value, state), node.type, state)
        if g.encoding.relational and target in g.program.functions and not node.instance:
            # T-Mycroft: each recursive call may refine the type variables in its own way.
            node = core.Use(target, target.quantified, node.type, node.check)
        if not node.instance and not node.check:
            return state, narrowed(value, state, DEEPEST_SPELLING * g.encoding.relational)
        type = exactly(value)
    if isinstance(type.shape, Specified) and node.check:
        _require_faithful(g, node, node.check, type.shape.declared, state)
    if node.instance:
        type = _instantiate(g, node, type, state, args, unrefined)
    state, value = g.unpack(type, state)
    if isinstance(value, Specified):
        return state, Specified(_blaming(value.declared, node), value.inferred)
    return state, _blaming(value, node) if isinstance(value, Function) and node.check else value


def narrowed(value: Value, state: State, depth: int = 0) -> Value:
    """A list is seen through its view. To that `depth`, a value that has been matched is its first
    node, of which more is known than of the rest."""
    if not isinstance(value, Data) or not value.family:
        return value
    value = current(value, state)
    recursive = value.family and value.family.recursive and not value.family.invariant
    for head in value.slots if depth and recursive and not value.outermost else ():
        if isinstance(payload := state.opened.get((value, head)), Tuple) and not payload.fields:
            node = Tuple(tuple([narrowed(item, state, depth - 1) for item in payload.items]))
            return Data(
                value.decl, value.measures, {head: exactly(node)}, value.family, outermost=True
            )
    return value


def ordered_at(node: core.Use, compared: frozenset[TypeVar], state: State) -> frozenset[TypeVar]:
    instances = dict(zip(node.target.quantified, node.instance, strict=False))
    return frozenset([v for v in compared if v in instances and state.is_ordered(instances[v])])


def _instantiate(
    g: Generator,
    node: core.Use,
    type: Refined,
    state: State,
    args: Sequence[Value],
    unrefined: bool,
) -> Refined:
    target = node.target
    instances = dict(zip(target.quantified, node.instance, strict=True))
    unrefined |= isinstance(target, External) and is_non_parametric(target)
    forced = forced_instances(type.shape, args)

    @cache
    def instance(generic: TypeVar) -> Refined:
        if unrefined or generic in g.program.non_parametric:
            return g.templates.unrefined(state.instance(instances[generic]))
        if generic in forced:
            return forced[generic]
        return g.templates.fresh(instances[generic], state.site(Role.INSTANCE, args))

    return Instantiation(target.quantified, instance, g.variables).refined(type)


def _require_faithful(
    g: Generator, node: core.Use, check: Check, val: Function, state: State
) -> None:
    """A string's integer embedding is its length, so what a `val` asks of it cannot be shown."""
    asked = constrained(val, g.axioms)
    for generic, type in zip(node.target.quantified, node.instance, strict=False):
        if generic in asked and not is_faithful(state.instance(type), g.unfaithful):
            faithful = g.variables.fresh(True)
            faithful.label = FAITHFUL
            g.subtyping.require(state.context.bind([faithful]), [faithful], check)


def _blaming(function: Function, node: core.Use) -> Function:
    return Function(function.domain, function.result, function.names, node.check or function.blame)

"""The typing rules for functions and for `let`, with and without a `val`."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import nullcontext
from functools import cache, partial
from itertools import dropwhile

from liquid.base.record import replaced
from liquid.core import tree as core
from liquid.core.analysis.effects import ANYTHING, Effect
from liquid.core.signatures import arrows, library_function, parameters
from liquid.core.walk import free_variables
from liquid.logic.horn import Check, Role
from liquid.logic.origins import Rule
from liquid.logic.terms import FALSE
from liquid.refine.declared import declared_type
from liquid.refine.demand import Demand
from liquid.refine.generator import Generator, Group, Overloaded
from liquid.refine.heap import records
from liquid.refine.heap.contracts import HeapContract, contract_of
from liquid.refine.heap.footprints import captured_by
from liquid.refine.heap.loops import CallbackLoop
from liquid.refine.heap.objects import pack_all
from liquid.refine.state import Outcome, State
from liquid.refine.types import OPAQUE, Function, Refined, Tuple, Value
from liquid.report import Kind
from liquid.typed.tree import Binder, Declared
from liquid.typed.types import TypeVar


def statement(
    g: Generator, statement: core.Statement, state: State, block: core.Block | None = None
) -> State:
    """T-Let: the rest of the block knows the variable by its value."""
    match statement:
        case core.LetRec(functions):
            _define(g, functions, Role.RECURSION, block, state)
        case core.Let(Binder() as binder, core.Lambda() as function):
            _define(g, [(binder, function)], Role.FUNCTION, block, state)
        case core.Let(Binder() as binder, node):
            with g.at(Rule.LET, binder.span, binder.name):
                return _let(g, binder, node, state)
        case core.Let(_, node):
            return g.synth(node, state)[0]
    return state


def _let(g: Generator, binder: Binder, node: core.Expr, state: State) -> State:
    if isinstance(node, core.Tuple) and (binder in g.program.local_refs or binder in g.shared):
        state, first = g.synth(node.items[0], state)
        if binder not in g.shared:
            return records.assign(g, binder, first, state)
        state, ref = records.make(g, node, [first], state, binder)
        state, group = g.bind(binder, ref, state), g.shared[binder]
        return records.make_object(g, group, state) if binder is group[-1] else state
    state, value = g.synth(node, state, binder.name)
    if binder.declared:
        state, value = _specify(g, binder, binder.declared, value, state)
    return g.bind(binder, value, state)


def function(
    g: Generator, node: core.Lambda, start: State, state: State, loop: CallbackLoop | None = None
) -> Value:
    """`start` is the state in which its body starts. It may be the body of a `loop`."""
    with g.at(Rule.FUN, node.params[0].span):
        template = g.templates.function(node.type, node.names, state.site(Role.FUNCTION))
        _check_body(g, node, template, start, None, loop)
    return template


def _check_body(
    g: Generator,
    node: core.Lambda,
    template: Function,
    start: State,
    contract: HeapContract | None,
    loop: CallbackLoop | None = None,
) -> None:
    """T-Fun: given any arguments of the domain, each path through the body fits the result."""
    context, params, mapping = g.subtyping.unpack(start.context, template.domain)
    assert isinstance(params, Tuple)
    g.bodies[node].append(context)
    start = start.but(stale=dict.fromkeys(start.stale, start.origin))
    state = loop.enter(params, start.at(context)) if loop else start.at(context)
    for param, value in zip(node.params, params.items, strict=True):
        state = g.bind(param, value, state)
    state, old = contract.enter(params, state) if contract else (state, OPAQUE)
    ends = g.paths(node.body, state)
    for end, result in ends:
        with g.at(Rule.RETURN, None, state.origin.name):
            g.subtyping.check(end.context, result, template.result, None, mapping)
            if contract:
                contract.leave(old, result, end)
            elif not loop:
                pack_all(g, end)
        if loop:
            with g.at(Rule.ITERATION):
                loop.leave(end)
    if not ends:  # it never returns, so no path through a call of it has to be joined
        template.result = Refined(template.result.binders, (FALSE,), template.result.shape)


def _define(g: Generator, group: Group, role: Role, block: core.Block | None, state: State) -> None:
    names = dict(group)
    demand = g.demand if g.demand and g.demand.defers(names) else None
    if demand:
        named = [used for binder in names for used in demand.uses[binder] if used not in names]
    else:
        named = free_variables(names.values())
    g.captured |= dict.fromkeys(names, captured_by(g, named))
    start = state.later(_meanwhile(g, group, block, state))
    compared = g.program.compared.intersection([v for name in names for v in name.quantified])
    if all(binder in g.encoding.inline for binder in names):
        g.per_call |= dict.fromkeys(names, (group, role, state.setting))
    elif not compared and not demand:
        g.values.update(version(g, group, role, start, state))
        return
    origin = state.origin

    @cache
    def versions(ordered: frozenset[TypeVar]) -> dict[Binder, Value]:
        setting = replaced(start.setting, ordered=start.setting.ordered | ordered)
        with g.system.cursor.back_at(origin) if demand else nullcontext():
            made = version(g, group, role, start.but(setting=setting), state, demand)
        g.values.update(overloads)
        return made

    def overload(binder: Binder) -> Overloaded:
        return Overloaded(compared, lambda ordered: versions(ordered)[binder])

    overloads = {binder: overload(binder) for binder in names}
    g.values.update(overloads)
    if demand:
        several = compared or not g.per_call.keys().isdisjoint(names)
        demand.functions(names, None if several else partial(versions, frozenset()))
    if any(binder.declared for binder in names):
        versions(compared if g.encoding.ordered_entries else frozenset())


def _meanwhile(
    g: Generator, group: Group, block: core.Block | None, state: State
) -> Collection[Effect]:
    """What may happen until their last call. That is in their block, if they do not escape."""
    if not (block and state.heap and all(g.effects.escapes.is_borrowed(f) for _, f in group)):
        return [ANYTHING]
    lets = [each for statement in block.statements for each in core.bindings(statement)]
    lets = list(dropwhile(lambda each: each != group[0], lets))
    names = {name for name, value in lets if isinstance(value, core.Lambda)}
    steps = [*[value for _, value in lets], block.result]
    while steps and names.isdisjoint(free_variables(steps[-1:])):
        steps.pop()
    if (
        steps
        and isinstance(last := steps[-1], core.Apply)
        and not any(arrows(each.type) for each in last.args)
        and library_function(last)
    ):
        steps[-1:] = last.args  # they are evaluated before it does anything
    return {effect for step in steps for effect in g.effects.of(step)}


def version(
    g: Generator, group: Group, role: Role, start: State, state: State, demand: Demand | None = None
) -> dict[Binder, Value]:
    """T-Rec: the functions of a group are checked assuming the templates of them all. Their bodies
    may wait for the `demand`."""
    site = state.site(role)
    templates: dict[Binder, Function] = {}
    contracts: dict[Binder, HeapContract] = {}
    for binder, function in group:
        with g.at(Rule.FUN, binder.span, binder.name):
            templates[binder] = template = g.templates.function(function.type, function.names, site)
            if contract := contract_of(g, binder, function, template, site):
                g.contracts[template] = contracts[binder] = contract
    public: dict[Binder, Value] = dict(templates)
    for binder, template in templates.items():
        g.inferred[binder].append((start, template))
        if binder.declared:
            _, public[binder] = _specify(g, binder, binder.declared, template, state)

    def check(binder: Binder, function: core.Lambda) -> None:
        outside = {each: g.values[each] for each in public if demand}
        g.values.update(public | {binder: templates[binder]})  # for its own recursive calls
        with g.at(Rule.FUN, binder.span, binder.name):
            _check_body(g, function, templates[binder], start, contracts.get(binder))
        if binder not in g.encoding.inline:  # or else most of its calls bypass this type
            g.record(binder, start, public[binder])
        g.values.update(outside)

    bodies = {binder: partial(check, binder, function) for binder, function in group}
    for body in demand.bodies(bodies, public, contracts) if demand else bodies.values():
        body()
    return public


def _specify(
    g: Generator, binder: Binder, declared: Declared, value: Value, state: State
) -> Outcome:
    """T-Val: the inferred type is a subtype of the declared one, and users get both."""
    function = g.program.functions.get(binder)
    arity = min(len(function.params), len(parameters(binder))) if function else 0
    free = {name: known for name, each in declared.free.items() if (known := g.plain(each))}
    type = declared_type(g.templates, declared.spec, arity, free, state.setting.types)
    g.declared_types.append(type)
    check = Check(Kind.SPEC, binder.span, binder.name, required_by=declared.span)
    check = g.specs.setdefault(binder, check)
    with g.at(Rule.VAL, declared.span, binder.name):
        g.subtyping.check(state.context, value, type, check)
        context, both = g.subtyping.meet(state.context, value, type, None, {})
    return state.at(context), both

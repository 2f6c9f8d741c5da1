"""The typing rules for calls."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.base.record import replaced
from liquid.core import tree as core
from liquid.core.analysis.effects import ANYTHING, RAISES, Effect, may_write
from liquid.core.analysis.inlining import is_trivial
from liquid.core.signatures import iterates, library_function, takes_space
from liquid.logic.horn import KApp, Role
from liquid.logic.origins import Rule
from liquid.refine.data import containers, provenance
from liquid.refine.generator import Generator, Overloaded
from liquid.refine.heap import lengths
from liquid.refine.heap.footprints import captured
from liquid.refine.heap.loops import CallbackLoop
from liquid.refine.heap.objects import expose, havoc
from liquid.refine.heap.segments import mark_elements, read_only
from liquid.refine.rules import bindings, library, variables
from liquid.refine.rules.exceptions import cares, may_fail, may_raise
from liquid.refine.rules.operands import operands
from liquid.refine.state import Outcome, State
from liquid.refine.types import OPAQUE, Data, Function, Scalar, Specified, Value, label
from liquid.specs.attributes import Attribute, has
from liquid.typed import types as ml
from liquid.typed.tree import Binder


def application(g: Generator, node: core.Apply, state: State) -> Outcome:
    callee = node.function
    if not isinstance(callee, core.Use):
        state, (function, *args) = operands(g, [callee, *node.args], state)
        return _call(g, node, function, args, state)
    # A variable is instantiated once the arguments are known, and a callback is checked after them.
    state, values = operands(g, [arg for arg in node.args if type(arg) is not core.Lambda], state)
    args, rest, loop = [], iter(values), None
    for arg in node.args:
        if isinstance(arg, core.Lambda):
            state, value, loop = _callback(g, node, arg, values, state, loop)
            g.record(arg, state, value)
        args.append(value if isinstance(arg, core.Lambda) else next(rest))
    if isinstance(callee.target, Binder) and (own := _per_call(g, node, callee, args, state)):
        return own
    state, result = _call(g, node, variables.general(g, callee, state), args, state)
    return loop.finish(state) if loop else state, result


def may_run_out(g: Generator, node: core.Apply | core.ArrayLiteral, state: State) -> None:
    """Out_of_memory or Stack_overflow may be raised here."""
    if g.exhaustible and takes_space(node):
        may_raise(g, state, g.effects.of(node))


def _callback(
    g: Generator,
    call: core.Apply,
    node: core.Lambda,
    others: Sequence[Value],
    state: State,
    loop: CallbackLoop | None,
) -> tuple[State, Value, CallbackLoop | None]:
    """A function that is done with when the call ends knows what the call leaves alone."""
    if not (state.heap or captured(g, [node])) or not g.effects.escapes.is_borrowed(node):
        return state, bindings.function(g, node, state.later([ANYTHING]), state), loop
    effects = g.effects.of_call(call)
    if iterates(call, node):
        with g.at(Rule.LOOP, call.span):
            loop = CallbackLoop(g, call, others, effects, state)
        state = loop.entry
    return state, bindings.function(g, node, state.later(effects), state, loop), loop


def _call(
    g: Generator, node: core.Apply, function: Value | None, args: Sequence[Value], state: State
) -> Outcome:
    """T-App, and what the call does to the heap. A variable's `function` is its general value."""
    callee, external = node.function, library_function(node)
    template = function.inferred if isinstance(function, Specified) else function
    whole = isinstance(template, Function) and len(args) == len(template.names)
    contract = (
        g.contracts.get(template) if template and whole and type(callee) is core.Use else None
    )
    arrays = any(isinstance(arg, Data) and arg.decl is ml.ARRAY for arg in args)
    state, sizes = lengths.read(g, node, external, args, state) if external else (state, [])
    effects = g.effects.of_call(node) if state.heap or arrays or contract or cares(state) else set()
    may_run_out(g, node, state)
    name = callee.target.name if isinstance(callee, core.Use) and not external else ""
    with g.at(Rule.LIBRARY if external else Rule.CALL, node.span, name):
        before = state
        state, start = contract.before_call(args, state) if contract else (state, OPAQUE)
        state = expose(g, effects, state)
        passed = [_passed(g, node, i, arg, effects, state) for i, arg in enumerate(args)] + sizes
        if isinstance(callee, core.Use):
            state, function = variables.use(g, callee, function, state, passed)
        assert function
        if RAISES in effects or ANYTHING in effects:
            may_raise(g, state, effects)
        elif external and cares(state):
            may_fail(g, state, library.failure(g, external, function, [*args, *sizes]))
        if external:
            state, result = library.call(g, node, external, function, args, passed, effects, state)
        else:
            context, result = g.subtyping.apply(state.context, function, passed)
            state = havoc(g, effects, state.at(context))
            state = contract.after_call(start, result, before, state) if contract else state
            state, result = provenance.after_call(g, node, args, result, state)
        if isinstance(result, Data) and result.decl is ml.ARRAY:
            result = _widened(g, node, result, passed, state)
    label(result, node.span.snippet, named=False)
    return state, result


def _passed(
    g: Generator, call: core.Apply, index: int, arg: Value, effects: set[Effect], state: State
) -> Value:
    """An array that is only read, and not kept, is passed as what it holds now."""
    mark_elements(arg)
    if not isinstance(arg, Data) or arg.decl is not ml.ARRAY:
        return arg
    if index == 0 and has(library_function(call), Attribute.GETS, Attribute.SETS):
        return Data(ml.ARRAY, arg.measures, arg.slots)  # its one position is seen to afterwards
    written = may_write(effects, g.effects.write_to(call.args[index]))
    return arg if written or not g.effects.escapes.lends(call, index) else read_only(g, arg, state)


def _widened(
    g: Generator, call: core.Apply, array: Data, args: Sequence[Value], state: State
) -> Data:
    """An array that nothing else has may take any type that its elements fit. It has a template of
    its own already if the library made it, from no other array and with no refinement."""
    slot = array.slots[0]
    shared = any(isinstance(arg, Data) and slot in arg.slots.values() for arg in args)
    is_template = not shared and all(isinstance(fact, KApp) for fact in slot.facts)
    if library_function(call) and is_template and not g.encoding.relational:
        return array
    is_fresh = g.effects.escapes.is_fresh(call)
    return containers.widened(g, array, call.type, state, args) if is_fresh else array


def _per_call(
    g: Generator, call: core.Apply, use: core.Use, args: Sequence[Value], state: State
) -> Outcome | None:
    """A function may be checked anew at each call, at that instance, with all the caller knows.

    One that only selects a measure needs no check at all.
    """
    name = use.target
    assert isinstance(name, Binder)
    value = g.values[name]
    measure = None if name.declared else g.templates.measures.selected_by(name)
    if measure and isinstance(args[0], Data) and is_trivial(g.program, name):
        g.bodies[g.program.functions[name]].append(state.context)
        return state, Scalar(args[0].measures[measure])
    if name not in g.per_call or not isinstance(value, Overloaded) or not g.copies_left:
        return None
    (group, role, defined), function = g.per_call[name], g.program.functions[name]
    if len(args) < len(function.params):
        return None
    g.copies_left -= 1
    types = defined.types | dict(
        zip(name.quantified, map(state.instance, use.instance), strict=False)
    )
    setting = replaced(state.setting, types=types, catchers=defined.catchers)
    if role is Role.FUNCTION:
        return _inlined(g, call, function, args, state.but(setting=setting), state)
    # A recursive function cannot be inlined, but the call can have templates of its own.
    start, before = state.but(setting=setting).later([ANYTHING]), {b: g.values[b] for b, _ in group}
    for arg in args:
        start = start.seeing("", arg)
    own = bindings.version(g, group, role, start, start)[name]
    g.values.update(before)
    return _call(g, call, own, args, state)


def _inlined(
    g: Generator,
    call: core.Apply,
    function: core.Lambda,
    args: Sequence[Value],
    inside: State,
    caller: State,
) -> Outcome:
    may_run_out(g, call, caller)
    g.bodies[function].append(caller.context)
    with g.at(Rule.INLINED, call.span):
        for param, arg in zip(function.params, args, strict=False):
            inside = g.bind(param, arg, inside)
        end, result = g.synth(function.body, inside)
    label(result, call.span.snippet, named=False)
    end = end.but(scope=caller.scope, refs=caller.refs, setting=caller.setting)
    if rest := args[len(function.params) :]:
        end = expose(g, [ANYTHING], end)
        may_raise(g, end, [ANYTHING])
        context, result = g.subtyping.apply(end.context, result, rest)
        end = havoc(g, [ANYTHING], end.at(context))
    return end, result

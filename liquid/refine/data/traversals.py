"""What the library's traversals teach of the elements that they pass to a callback."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.core import tree as core
from liquid.core.analysis.effects import (
    ANYTHING,
    REJECTS,
    Place,
    may_write,
)
from liquid.core.signatures import (
    is_array,
    parameters,
    spec_arrows,
)
from liquid.logic.horn import Context, Role
from liquid.logic.terms import (
    negate,
    relate,
)
from liquid.refine.generator import Generator
from liquid.refine.heap.segments import current, element_of, slot_of, with_slot
from liquid.refine.relations import (
    agree,
    facts_of,
    outline,
)
from liquid.refine.state import (
    Outcome,
    State,
)
from liquid.refine.types import (
    Data,
    Function,
    Relation,
    Scalar,
    Tuple,
    Value,
    int_embedding,
    subjects,
)
from liquid.specs.attributes import Attribute, has
from liquid.typed.tree import External


def after_call(
    g: Generator,
    call: core.Apply,
    function: External,
    args: Sequence[Value],
    result: Value,
    state: State,
) -> Outcome:
    if has(function, Attribute.FINDS):
        return state.at(_answers(g, state.context, args[0], [result], True)), result
    if has(function, Attribute.SELECTS):
        return state, _selected(g, args[0], result, state)
    if has(function, Attribute.TABULATES) and g.encoding.relational:
        return state, _tabulated(g, args, result, state)
    if has(function, Attribute.VISITS, Attribute.FOR_ALL, Attribute.EXISTS, Attribute.FOLDS):
        effects, place = g.effects.of_call(call), g.effects.write_to(call.args[-1])
        if is_array(call.args[-1].type) and may_write(effects, place):
            return state, result  # nothing lasts of elements that it may write
        if has(function, Attribute.FOLDS):
            return _bounded(g, call, place, args, result, state), result
        if not has(function, Attribute.VISITS) or REJECTS in effects or ANYTHING in effects:
            return _validated(g, function, place, args, result, state), result
    return state, result


def enumerates(function: External, args: Sequence[Value]) -> bool:
    """Whether it passes the elements of an array with their indices, to which they are related."""
    array = args[-1]
    related = isinstance(array, Data) and array.positions is not None
    return related and has(function, Attribute.VISITS) and _takes_index(function)


def enumerated(g: Generator, args: Sequence[Value], state: State) -> Context:
    callback, array = args
    assert isinstance(array, Data)
    _applied_at(g, callback, array, *g.subtyping.some_index(state.context, array))
    return state.context


def _validated(
    g: Generator,
    function: External,
    place: Place,
    args: Sequence[Value],
    result: Value,
    state: State,
) -> State:
    """`for_all p l` being true means that `p` returned true of each element, and so on."""
    test, sequence = args
    if not isinstance(sequence, Data) or not (slot := slot_of(current(sequence, state))):
        return state
    stronger = g.templates.strengthened(slot, state.site(Role.JOIN))
    start, payload, _ = g.subtyping.unpack(state.context, slot)
    passed, verdict = [element_of(sequence, payload)], has(function, Attribute.FOR_ALL)
    if _takes_index(function):
        start, index = g.subtyping.some_index(start, sequence)
        passed.insert(0, index)
    if isinstance(result, Scalar):
        decided = result.term if verdict else negate(result.term)
        g.subtyping.strengthen(start.assume(negate(decided)), payload, stronger)
        start = start.assume(decided)
    g.subtyping.strengthen(_answers(g, start, test, passed, verdict), payload, stronger)
    return with_slot(sequence, stronger, place, state)


def _selected(g: Generator, test: Value, result: Value, state: State) -> Value:
    """What `filter p` and its kin yield has passed `p`, but for the rest of a partition."""
    halves = list(result.items) if isinstance(result, Tuple) else [result]
    for index, data in enumerate(halves):
        assert isinstance(data, Data)
        ((key, slot),) = data.slots.items()
        stronger = g.templates.strengthened(slot, state.site(Role.JOIN))
        start, payload, _ = g.subtyping.unpack(state.context, slot)
        assert isinstance(payload, Tuple)
        end = _answers(g, start, test, payload.items[:1], index == 0)
        g.subtyping.strengthen(end, payload, stronger)
        halves[index] = data.but(slots={key: stronger})
    return Tuple(tuple(halves)) if isinstance(result, Tuple) else halves[0]


def _tabulated(g: Generator, args: Sequence[Value], array: Value, state: State) -> Data:
    """At each index, `Array.init n f` and `Array.mapi f a` have what `f` gave for it."""
    assert isinstance(array, Data)
    pair = Tuple((Scalar(g.variables.fresh(False, 0)), outline(array.slots[0].shape, g.variables)))
    fact = g.templates.relation(subjects(pair, ""), [], state.site(Role.JOIN))
    array = array.but()
    array.positions = Relation(pair, (fact,))
    context, index = g.subtyping.some_index(state.context, array)
    if isinstance(source := args[1], Data):
        context, element = _applied_at(g, args[0], source, context, index)
    else:
        context, element = g.subtyping.apply(context, args[1], [index])
    g.subtyping.establish(context, facts_of(Tuple((index, element)), array.positions), None)
    return array


def _bounded(
    g: Generator, fold: core.Apply, place: Place, args: Sequence[Value], result: Value, state: State
) -> State:
    """A fold that only ever takes a `max` ends at or above each of its steps. So for `min`."""
    step, first, sequence = args
    operator = _extremum(fold.args[0], state)
    if not operator or not isinstance(result, Scalar) or not isinstance(sequence, Data):
        return state
    state = state.assume(relate(operator, result.term, int_embedding(first)))
    slot = slot_of(current(sequence, state))
    if not slot or not isinstance(step, Function) or len(step.names) != 2:
        return state
    stronger = g.templates.strengthened(slot, state.site(Role.JOIN, [result]))
    context, payload, _ = g.subtyping.unpack(state.context, slot)
    context, params, mapping = g.subtyping.unpack(context, step.domain)
    assert isinstance(params, Tuple)
    context = context.assume(agree(params.items[1], element_of(sequence, payload)))
    context, answer, _ = g.subtyping.unpack(context, step.result, mapping)
    context = context.assume(relate(operator, result.term, int_embedding(answer)))
    g.subtyping.strengthen(context, payload, stronger)
    return with_slot(sequence, stronger, place, state)


def _extremum(function: core.Expr, state: State) -> str | None:
    """How the function's result always compares with its first argument."""
    match function:
        case core.Use(External(name, _, _, declared)) if declared:
            return {"Int.max": ">=", "Int.min": "<="}.get(name)
        case core.Lambda((first, _), _, body):
            last = body.result if isinstance(body, core.Block) else body
            if isinstance(last, core.Compare) and state.is_ordered(last.operands):
                sides = [e.target for e in (last.left, last.right) if isinstance(e, core.Use)]
                return {"max": ">=", "min": "<="}.get(last.operator) if first in sides else None
    return None


def _answers(
    g: Generator, context: Context, test: Value, args: Sequence[Value], verdict: bool
) -> Context:
    """That the callback has returned, and with that verdict if it gives one."""
    context, answer = g.subtyping.apply(context, test, args)
    if not isinstance(answer, Scalar):
        return context
    return context.assume(answer.term if verdict else negate(answer.term))


def _applied_at(
    g: Generator, callback: Value, array: Data, context: Context, index: Value
) -> tuple[Context, Value]:
    context, element, _ = g.subtyping.unpack(context, array.slots[0])
    context = context.assume_all(facts_of(Tuple((index, element)), array.positions))
    return g.subtyping.apply(context, callback, [index, element])


def _takes_index(function: External) -> bool:
    return spec_arrows(parameters(function)[0]) == 2

"""What the library's traversals teach of the elements that they pass to a callback."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from liquid.core import tree as core
from liquid.core.analysis.effects import ANYTHING, REJECTS, Place, may_write
from liquid.logic.horn import Context, Role
from liquid.logic.terms import TRUE, Term, negate, relate
from liquid.refine.generator import Generator
from liquid.refine.heap.locations import scalars_like
from liquid.refine.heap.loops import takes_index
from liquid.refine.heap.segments import Segment, elements, place_of_elements
from liquid.refine.relations import agree, facts_of, outline
from liquid.refine.rules.comparison import term_of
from liquid.refine.state import Outcome, State
from liquid.refine.types import (
    OPAQUE,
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
from liquid.typed import types as ml
from liquid.typed.tree import External


def visit(g: Generator, function: External, args: Sequence[Value], state: State) -> None:
    """T-Visit: the callback gets each element, with all that is known of it and of its index."""
    callback, sequence = args
    assert isinstance(sequence, Data)
    for context, _, _, passed in _calls(g, function, sequence, state):
        g.subtyping.apply(context, callback, passed)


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
        effects, place = g.effects.of_call(call), place_of_elements(g, call.args[-1])
        if place and may_write(effects, place):
            return state, result  # nothing lasts of elements that it may write
        if has(function, Attribute.FOLDS):
            return _bounded(g, call, place, args, result, state), result
        if not has(function, Attribute.VISITS) or REJECTS in effects or ANYTHING in effects:
            return _validated(g, function, place, args, result, state), result
    return state, result


def _calls(
    g: Generator, function: External, sequence: Data, state: State
) -> Iterator[tuple[Context, Term, Value, list[Value]]]:
    """The cases of `elements`, each with the arguments that the callback gets for it."""
    for context, index, element in elements(g, sequence, state):
        passed = [Scalar(index), element] if takes_index(function) else [element]
        if takes_index(function) and sequence.decl is ml.LIST:
            context, passed[0] = g.subtyping.some_index(context, sequence)
        yield context, index, element, passed


def _validated(
    g: Generator,
    function: External,
    place: Place | None,
    args: Sequence[Value],
    result: Value,
    state: State,
) -> State:
    """`for_all p l` being true means that `p` returned true of each element, and so on."""
    test, sequence = args
    assert isinstance(sequence, Data)
    verdict = has(function, Attribute.FOR_ALL)
    decided = TRUE if result is OPAQUE else term_of(result) if verdict else negate(term_of(result))
    segment = Segment(g, sequence, place, state.site(Role.JOIN), scalars_like(g, result))
    for context, index, element, passed in _calls(g, function, sequence, state):
        answered = _answers(g, context.assume(decided), test, passed, verdict)
        segment.derive(answered, index, element, result)
        if decided is not TRUE:
            segment.derive(context.assume(negate(decided)), index, element, result)
    return segment.assume(sequence, result, state)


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
        context, element, _ = g.subtyping.unpack(context, source.slots[0])
        context = context.assume_all(facts_of(Tuple((index, element)), source.positions))
        context, element = g.subtyping.apply(context, args[0], [index, element])
    else:
        context, element = g.subtyping.apply(context, args[1], [index])
    g.subtyping.establish(context, facts_of(Tuple((index, element)), array.positions), None)
    return array


def _bounded(
    g: Generator,
    fold: core.Apply,
    place: Place | None,
    args: Sequence[Value],
    result: Value,
    state: State,
) -> State:
    """A fold that only ever takes a `max` ends at or above each of its steps. So for `min`."""
    step, first, sequence = args
    operator = _extremum(fold.args[0], state)
    if not operator or not isinstance(result, Scalar) or not isinstance(sequence, Data):
        return state
    state = state.assume(relate(operator, result.term, int_embedding(first)))
    if not isinstance(step, Function) or len(step.names) != 2:
        return state
    segment = Segment(g, sequence, place, state.site(Role.JOIN, [result]))
    for context, index, element in elements(g, sequence, state):
        context, params, mapping = g.subtyping.unpack(context, step.domain)
        assert isinstance(params, Tuple)
        context = context.assume(agree(params.items[1], element))
        context, answer, _ = g.subtyping.unpack(context, step.result, mapping)
        context = context.assume(relate(operator, result.term, int_embedding(answer)))
        segment.derive(context, index, element)
    return segment.assume(sequence, OPAQUE, state)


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

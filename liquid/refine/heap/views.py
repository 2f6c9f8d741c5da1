"""What validation teaches about all the elements of a list or an array.

A sequence's type says what it may ever hold. A view of it says more: what it holds now. A list's
view lasts for ever, and an array's until something may write to the array.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.core.analysis.effects import ELEMENTS, Effect, may_write
from liquid.logic.horn import Context, KApp, Role
from liquid.logic.terms import Term, negate, relate, substitute
from liquid.refine.relations import agree, match_terms
from liquid.refine.rules.comparison import is_ordered
from liquid.refine.state import Known, Outcome, State
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Templates
from liquid.refine.types import (
    Data,
    Function,
    Refined,
    Scalar,
    Tuple,
    Value,
    exactly,
    int_embedding,
    leaves,
    subjects,
)
from liquid.typed import types as ml
from liquid.typed.tree import External

# The result, if any, with which each says that its function was run on every element and gave that.
_VALIDATORS = {
    f"{module}{labels}.{name}": verdict
    for module in ("List", "Array")
    for labels in ("", "Labels")
    for name, verdict in (("for_all", True), ("exists", False), ("iter", None), ("iteri", None))
}
_SELECTORS = frozenset(
    f"{module}{labels}.{name}"
    for module in ("List", "Array")
    for labels in ("", "Labels")
    for name in ("filter", "find_all", "find", "find_opt", "partition")
)
_FOLDS = frozenset(
    f"{module}{labels}.fold_left" for module in ("List", "Array") for labels in ("", "Labels")
)
_VIEW = "view"
DEEPEST_SPELLING = 3  # in nodes


class _Lesson(Record):
    """What a function's return says of the elements of one of its arguments."""

    leaf: int  # of its domain
    element: Value
    fact: KApp  # over the binders of the element, the result and the domain
    write: Effect


class Views:
    def __init__(self, templates: Templates, subtyping: Subtyping) -> None:
        self._templates = templates
        self._subtyping = subtyping
        self._lessons: dict[Function, list[_Lesson]] = {}

    def after_library_call(
        self, name: str, write: Effect, args: Sequence[Value], result: Value, state: State
    ) -> State:
        """`for_all p l` being true means that `p` returned true of each element, and so on."""
        test, sequence = args
        verdict = _VALIDATORS[name]
        if not isinstance(sequence, Data) or not (slot := _slot(current(sequence, state))):
            return state
        stronger = self._templates.strengthened(slot, state.site(Role.JOIN))
        start, payload, _ = self._subtyping.unpack(state.context, slot)
        passed = [_element(sequence, payload)]
        if name.endswith("iteri"):
            start, index = self._subtyping.some_index(start, sequence)
            passed.insert(0, index)
        if verdict is not None:
            assert isinstance(result, Scalar)
            decided = result.term if verdict else negate(result.term)
            self._subtyping.strengthen(start.assume(negate(decided)), payload, stronger)
            start = start.assume(decided)
        end, answer = self._subtyping.apply(start, test, passed)
        if isinstance(answer, Scalar):
            end = end.assume(answer.term if verdict else negate(answer.term))
        self._subtyping.strengthen(end, payload, stronger)
        return _with_view(sequence, stronger, write, state)

    def selected(self, name: str, test: Value, result: Value, state: State) -> Outcome:
        """What `filter p` and its kin yield has passed `p`, but for the rest of a partition."""
        if name.endswith(".find"):
            return state.at(self._passes(state.context, test, result, True)), result
        halves = list(result.items) if isinstance(result, Tuple) else [result]
        for index, data in enumerate(halves):
            assert isinstance(data, Data)
            ((key, slot),) = data.slots.items()
            stronger = self._templates.strengthened(slot, state.site(Role.JOIN))
            start, payload, _ = self._subtyping.unpack(state.context, slot)
            assert isinstance(payload, Tuple)
            end = self._passes(start, test, payload.items[0], index == 0)
            self._subtyping.strengthen(end, payload, stronger)
            halves[index] = data.but(slots={key: stronger})
        return state, Tuple(tuple(halves)) if isinstance(result, Tuple) else halves[0]

    def bounded(
        self, fold: core.Apply, write: Effect, args: Sequence[Value], result: Value, state: State
    ) -> State:
        """A fold that only ever takes a `max` ends at or above each of its steps. So for `min`."""
        step, first, sequence = args
        operator = _extremum(fold.args[0], state.setting.ordered)
        if not operator or not isinstance(result, Scalar) or not isinstance(sequence, Data):
            return state
        state = state.assume(relate(operator, result.term, int_embedding(first)))
        slot = _slot(current(sequence, state))
        if not slot or not isinstance(step, Function) or len(step.names) != 2:
            return state
        stronger = self._templates.strengthened(slot, state.site(Role.JOIN, [result]))
        context, payload, _ = self._subtyping.unpack(state.context, slot)
        context, params, mapping = self._subtyping.unpack(context, step.domain)
        assert isinstance(params, Tuple)
        context = context.assume(agree(params.items[1], _element(sequence, payload)))
        context, answer, _ = self._subtyping.unpack(context, step.result, mapping)
        context = context.assume(relate(operator, result.term, int_embedding(answer)))
        self._subtyping.strengthen(context, payload, stronger)
        return _with_view(sequence, stronger, write, state)

    def _passes(self, context: Context, test: Value, element: Value, verdict: bool) -> Context:
        context, answer = self._subtyping.apply(context, test, [element])
        assert isinstance(answer, Scalar)
        return context.assume(answer.term if verdict else negate(answer.term))

    def after_loop(
        self, index: Term, count: Term, ends: Sequence[State], effects: set[Effect], state: State
    ) -> State:
        """A `for` that runs through the first `count` indices of an array, and leaves it as it is,
        knows of each element what it knew of `a.(i)` at the end of that turn."""
        for place, known in ends[0].heap.items():
            array = place[0] if isinstance(place, tuple) and place[1] == index else None
            if not isinstance(array, Data) or not array.slots or may_write(effects, known.effect):
                continue
            if array.measures["len"] == count and all(place in end.heap for end in ends):
                stronger = self._templates.strengthened(
                    current(array, state).slots[0], state.site(Role.JOIN)
                )
                for end in ends:
                    self._subtyping.strengthen(end.context, end.heap[place].value, stronger)
                state = _with_view(array, stronger, known.effect, state)
        return state

    def record(self, function: Function, params: Tuple, ends: Sequence[Outcome], at: State) -> None:
        """A checking helper passes on what it has learnt of its arguments."""
        pairs = zip(leaves(function.domain.shape), leaves(params), strict=True)
        for leaf, (formal, param) in enumerate(pairs):
            if not isinstance(param, Data) or all(current(param, end) is param for end, _ in ends):
                continue
            slot = _slot(formal) if isinstance(formal, Data) else None
            assert slot
            around = subjects(Tuple((function.result.shape, function.domain.shape)), "")
            given = tuple([f.kvar for f in function.domain.facts if isinstance(f, KApp)])
            fact = self._templates.relation(
                subjects(slot.shape, "v"), around, at.site(Role.JOIN), given
            )
            lesson = _Lesson(leaf, slot.shape, fact, _written_by(param, [end for end, _ in ends]))
            self._lessons.setdefault(function, []).append(lesson)
            for end, result in ends:
                held = _slot(current(param, end))
                assert held
                context, element, _ = self._subtyping.unpack(end.context, held)
                self._subtyping.derive(context, _taught(function, lesson, params, result, element))

    def after_call(
        self, function: Value, args: Sequence[Value], result: Value, state: State
    ) -> State:
        if not isinstance(function, Function) or len(args) != len(function.names):
            return state
        for lesson in self._lessons.get(function, ()):
            sequence = _corresponding(function.domain.shape, Tuple(tuple(args)))[lesson.leaf]
            if isinstance(sequence, Data) and (slot := _slot(current(sequence, state))):
                fact = _taught(function, lesson, Tuple(tuple(args)), result, slot.shape)
                stronger = Refined(slot.binders, (*slot.facts, fact), slot.shape)
                state = _with_view(sequence, stronger, lesson.write, state)
        return state


def is_validator(name: str) -> bool:
    return name in _VALIDATORS


def is_selector(name: str) -> bool:
    return name in _SELECTORS


def is_fold(name: str) -> bool:
    return name in _FOLDS


def _extremum(function: core.Expr, ordered: Collection[ml.TypeVar]) -> str | None:
    """How the function's result always compares with its first argument."""
    match function:
        case core.Use(External(name, _, _, declared)) if declared:
            return {"Int.max": ">=", "Int.min": "<="}.get(name)
        case core.Lambda((first, _), _, body):
            last = body.result if isinstance(body, core.Block) else body
            if isinstance(last, core.Compare) and is_ordered(last.operands, ordered):
                sides = [
                    each.target for each in (last.left, last.right) if isinstance(each, core.Use)
                ]
                return {"max": ">=", "min": "<="}.get(last.operator) if first in sides else None
    return None


def narrowed(value: Value, state: State) -> Value:
    """A list is always seen through its view. An array's serves only for reading."""
    while (value, _VIEW) in state.opened:
        value = state.opened[value, _VIEW]
    return value


def spelt_out(value: Value, state: State, depth: int = DEEPEST_SPELLING) -> Value:
    """A value that has been matched is its first node, of which more is known than of the rest."""
    value = narrowed(value, state)
    if not depth or not isinstance(value, Data) or not value.family or value.outermost:
        return value
    for head in value.slots if value.family.recursive and not value.family.invariant else ():
        if isinstance(payload := state.opened.get((value, head)), Tuple) and not payload.fields:
            node = exactly(
                Tuple(tuple([spelt_out(item, state, depth - 1) for item in payload.items]))
            )
            return Data(value.decl, value.measures, {head: node}, value.family, outermost=True)
    return value


def current(sequence: Data, state: State) -> Data:
    """The best view that there is of a value."""
    key = (sequence, _VIEW)
    view = state.heap[key].value if key in state.heap else narrowed(sequence, state)
    assert isinstance(view, Data)
    return view


def _with_view(sequence: Data, slot: Refined, write: Effect, state: State) -> State:
    is_list = sequence.decl is ml.LIST
    view = sequence.but(slots={ml.CONS if is_list else 0: slot})
    if is_list:
        return state.but(opened={**state.opened, (narrowed(sequence, state), _VIEW): view})
    return viewing(sequence, view, write, state)


def viewing(array: Data, view: Data, write: Effect, state: State) -> State:
    known = Known(view, ml.Con(ml.UNIT), write, "")
    return state.but(heap={**state.heap, (array, _VIEW): known})


def _slot(sequence: Data) -> Refined | None:
    if sequence.outermost:
        return None
    return sequence.slots.get(ml.CONS if sequence.decl is ml.LIST else 0)


def _element(sequence: Data, payload: Value) -> Value:
    return payload.items[0] if sequence.decl is ml.LIST and isinstance(payload, Tuple) else payload


def _written_by(array: Data, states: Sequence[State]) -> Effect:
    key = (array, _VIEW)
    return next((state.heap[key].effect for state in states if key in state.heap), ELEMENTS)


def _taught(
    function: Function, lesson: _Lesson, args: Value, result: Value, element: Value
) -> Term:
    formal = Tuple((function.domain.shape, function.result.shape, lesson.element))
    return substitute(lesson.fact, match_terms(Tuple((args, result, element)), formal))


def _corresponding(formal: Value, actual: Value) -> list[Value]:
    """The part of `actual` at each leaf of `formal`, which may be more general."""
    if isinstance(formal, Tuple) and isinstance(actual, Tuple):
        pairs = zip(formal.items, actual.items, strict=True)
        return [part for pair in pairs for part in _corresponding(*pair)]
    return [actual]

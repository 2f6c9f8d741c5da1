"""What the elements of an array, a string or a list are now, beyond what its type says.

That is a view of it: the same sequence with a stronger type. An array's lasts until something may
write to it. A `Segment` infers one, as a κ over an index, the element there and some variables
(Monniaux and Gonnord, Cell Morphing). Its candidates are kept apart for the indices before and
after each variable, so it can say that the rows before `i` are filled.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from liquid.core import tree as core
from liquid.core.analysis.effects import Place
from liquid.core.analysis.structure import INDEX
from liquid.core.signatures import is_array, is_text
from liquid.logic.horn import Context, KVar, Role
from liquid.logic.terms import (
    FALSE,
    TRUE,
    ZERO,
    Term,
    at_most,
    conjoin,
    equal,
    implies,
    less,
    negate,
)
from liquid.refine.generator import Generator
from liquid.refine.heap.locations import element_type, observed
from liquid.refine.relations import agree, facts_of, outline, variables_of
from liquid.refine.rules.comparison import term_of
from liquid.refine.state import Contents, Element, Known, Outcome, State
from liquid.refine.subtyping import occupied
from liquid.refine.templates import Site
from liquid.refine.types import (
    OPAQUE,
    Data,
    Refined,
    Relation,
    Scalar,
    Tuple,
    Value,
    leaves,
    subjects,
)
from liquid.typed import types as ml

MAX_BOUNDS, MAX_FLAGS = 4, 1  # of a segment: the variables that end it, and that it depends on

_Case = tuple[Context, Term, Value]  # one way to be an element: its index and its value


def current(sequence: Data, state: State) -> Data:
    """The best view that there is of it."""
    while known := state.heap.get(Contents(sequence)):
        assert isinstance(known.value, Data)
        sequence = known.value
    return sequence


def slot_of(sequence: Data) -> Refined | None:
    """The type of an array's elements, or of a list's nodes unless they are spelt out."""
    return None if sequence.outermost else sequence.slots.get(ml.CONS if _is_list(sequence) else 0)


def element_of(sequence: Data, payload: Value) -> Value:
    return payload.items[0] if sequence.decl is ml.LIST and isinstance(payload, Tuple) else payload


def place_of_elements(g: Generator, sequence: core.Expr) -> Place | None:
    """None for a list, whose elements nothing can write."""
    is_mutable = is_array(sequence.type) or is_text(sequence.type)
    return g.effects.write_to(sequence) if is_mutable else None


def mark_elements(value: Value) -> None:
    """Segments cost κs, so they are only for a goal that depends on a variable marked here."""
    if isinstance(value, Data) and value.decl in (ml.ARRAY, ml.LIST) and (slot := slot_of(value)):
        _mark(element_of(value, slot.shape))


def _mark(element: Value) -> None:
    for leaf in leaves(element):
        for each in () if isinstance(leaf, Scalar) and leaf.generic else variables_of(leaf):
            each.is_element = True


def read_only(g: Generator, array: Data, state: State) -> Data:
    """The array as code that does not write it sees it. Its slot says all that its view does."""
    view = current(array, state).but()
    view.read_only = True
    if view.positions is not array.positions:
        view.slots = {0: g.templates.strengthened(view.slots[0], state.site(Role.JOIN))}
        for context, _, element in elements(g, array, state):
            g.subtyping.strengthen(context, element, view.slots[0])
    return view


def get(at: Element, value: Value, place: Place, state: State) -> Outcome:
    """T-Get: `value` has the array's element type, and also has what is known of that position."""
    if (known := state.heap.get(at)) and not known.is_outline:
        return state, known.value
    _mark(value)
    facts = facts_of(Tuple((Scalar(at.position), value)), current(at.array, state).positions)
    return observed(at, value, place, "", state.at(state.context.assume_all(facts))), value


def put(
    g: Generator, at: Element, value: Value, place: Place, before: State, state: State
) -> State:
    """T-Set: a view of this array, or of one that may be it, still holds at the other indices."""
    for location in before.heap if g.encoding.segments else ():
        if not isinstance(location, Contents) or location in state.heap:
            continue
        array, stored = location.sequence, (state.context, value)
        segment = Segment(g, array, before.heap[location].place, state.site(Role.CONNECTIVE))
        for context, index, element in elements(g, array, before.within(state.context)):
            segment.derive(context.assume(negate(equal(index, at.position))), index, element)
        if array is not at.array:
            stored = g.subtyping.unpack(state.context, element_type(g, array))[:2]
        segment.derive(stored[0], at.position, stored[1])
        state = segment.assume(array, OPAQUE, state)
    elsewhere = {
        other: known
        for other, known in before.heap.items()
        if isinstance(other, Element) and equal(other.position, at.position) is FALSE
    }
    return state.but(heap=state.heap | elsewhere).knowing(at, Known(value, place))


class Segment:
    """A κ that holds of each element of a sequence, given values for the outline `around`.

    `starts` are the values from which some of its variables have moved.
    """

    def __init__(
        self,
        g: Generator,
        sequence: Data,
        place: Place | None,
        site: Site,
        around: Value = OPAQUE,
        starts: Mapping[Term, Term] = {},
        given: tuple[KVar, ...] = (),
    ) -> None:
        self._g, self._place = g, place
        index, element = (pair := _some_element(g, sequence)).items
        others = [*subjects(index, INDEX), *subjects(around, "")]
        fact = g.templates.relation(subjects(element, "v"), others, site, given)
        fact.kvar.guards = _guards(None if _is_list(sequence) else term_of(index), around, starts)
        self._relation = Relation(Tuple((pair, around)), (fact,))

    def derive(self, context: Context, index: Term, element: Value, around: Value = OPAQUE) -> None:
        (fact,) = facts_of(Tuple((Tuple((Scalar(index), element)), around)), self._relation)
        self._g.subtyping.derive(context, fact)

    def establish(self, sequence: Data, around: Value, state: State) -> None:
        for context, index, element in elements(self._g, sequence, state):
            self.derive(context, index, element, around)

    def assume(self, sequence: Data, around: Value, state: State) -> State:
        view = current(sequence, state).but()
        if _is_list(sequence):
            if not (slot := slot_of(view)):
                return state
            facts = self._facts(Tuple((Scalar(ZERO), element_of(view, slot.shape))), around)
            view.slots = {
                ml.CONS: Refined(slot.binders, (*slot.facts, *facts), slot.shape, slot.exact)
            }
        else:
            pair = _some_element(self._g, sequence)
            facts = [*facts_of(pair, view.positions), *self._facts(pair, around)]
            view.positions = Relation(pair, tuple(facts))
        return state.knowing(Contents(sequence), Known(view, self._place))

    def _facts(self, pair: Value, around: Value) -> list[Term]:
        return facts_of(Tuple((pair, around)), self._relation)


def element_shape(g: Generator, sequence: Data) -> Value:
    slot = slot_of(sequence) if _is_list(sequence) else element_type(g, sequence)
    return element_of(sequence, slot.shape) if slot else OPAQUE


def _some_element(g: Generator, sequence: Data) -> Tuple:
    """An outline for an index and the element there."""
    index = Scalar(g.variables.fresh(False, 0))
    return Tuple((index, outline(element_shape(g, sequence), g.variables)))


def _guards(index: Term | None, around: Value, starts: Mapping[Term, Term]) -> list[Term]:
    """The ranges of indices that end at a variable, each also under a boolean and its negation."""
    ranges: dict[Term, None] = {TRUE: None}
    for bound, start in list(starts.items())[:MAX_BOUNDS] if index else ():
        assert index
        before, after = less(index, bound), less(bound, index)
        since = conjoin([at_most(start, index), before]), conjoin([after, at_most(index, start)])
        ranges |= dict.fromkeys([before, after, negate(before), negate(after), *since])
    flags = [each for each in variables_of(around) if each.is_bool][:MAX_FLAGS]
    sides = [TRUE, *flags, *map(negate, flags)]
    return [conjoin([side, each]) for side in sides for each in ranges][1:]


def elements(g: Generator, sequence: Data, state: State) -> Iterator[_Case]:
    """Cases that cover all the elements, with all that this path knows of them."""
    view, context = current(sequence, state), state.context
    if not _is_list(sequence):
        context, index = g.subtyping.some_index(context, sequence)
        context, element, _ = g.subtyping.unpack(context, element_type(g, view))
        _mark(element)
        context = context.assume_all(facts_of(Tuple((index, element)), view.positions))
        seen = [
            implies(equal(term_of(index), at.position), agree(element, known.value))
            for at, known in state.heap.items()
            if isinstance(at, Element) and at.array is sequence
        ]
        yield context.assume(conjoin(seen)), term_of(index), element
    elif view is sequence and isinstance(node := state.opened.get((view, ml.CONS)), Tuple):
        first, rest = node.items
        assert isinstance(rest, Data)
        yield context, ZERO, first
        yield from elements(g, rest, state)
    elif slot := slot_of(view):
        context, node, _ = g.subtyping.unpack(context.assume(occupied(view, ml.CONS)), slot)
        yield context, ZERO, element_of(view, node)
    elif view.slots:
        node = view.slots[ml.CONS].shape
        yield from elements(g, view, state.but(opened={**state.opened, (view, ml.CONS): node}))


def _is_list(sequence: Data) -> bool:
    return sequence.decl is ml.LIST

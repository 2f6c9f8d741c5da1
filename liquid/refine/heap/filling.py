"""A `for` that writes an array only at its counter leaves each element as its own turn left it.

So the part that it has been through has a relation between index and element, which the array's
type cannot have, since the rest has yet to get it.
"""

from __future__ import annotations

from liquid.core.analysis.effects import Effect
from liquid.core.analysis.structure import INDEX
from liquid.logic.horn import Role
from liquid.logic.terms import FALSE, Term, at_most, conjoin, equal, implies, negate
from liquid.refine.heap.views import current, viewing
from liquid.refine.relations import agree, facts_of, outline
from liquid.refine.rules.comparison import term_of
from liquid.refine.state import State
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Templates
from liquid.refine.types import Data, Relation, Scalar, Tuple, subjects

Range = tuple[Term, Term]  # its first and last index
_THE_LOOP = "the loop's end"  # an effect that nothing has


class Filling:
    def __init__(
        self, array: Data, write: Effect, entry: State, templates: Templates, subtyping: Subtyping
    ) -> None:
        self._array = array
        self._write = write
        self._before = current(array, entry).positions
        self._given = [  # such as the base case of a table
            (place[1], known.value)
            for place, known in entry.heap.items()
            if isinstance(place, tuple) and place[0] is array and isinstance(place[1], Term)
        ]
        self._templates = templates
        self._subtyping = subtyping
        self._filled = self._relation(entry, Role.RECURSION)

    def so_far(self, state: State, done: Range, underway: Range | None = None) -> State:
        """During a turn, its own element may be anything, and so no write ends the view."""
        view = self._array.but()
        view.positions = self._relation(state, Role.CONNECTIVE)
        context, index = self._subtyping.some_index(state.context, self._array)
        context, element, _ = self._subtyping.unpack(context, self._array.slots[0])
        pair, at = Tuple((index, element)), term_of(index)
        filled, open = _within(at, done), _within(at, underway) if underway else FALSE
        given = [implies(equal(at, where), agree(element, held)) for where, held in self._given]
        for holds, known in (
            (filled, self._filled),
            (open, None),
            (conjoin([negate(filled), negate(open), *given]), self._before),
        ):
            inside = context.assume(holds).assume_all(facts_of(pair, known))
            self._subtyping.establish(inside, facts_of(pair, view.positions), None)
        return viewing(self._array, view, _THE_LOOP if underway else self._write, state)

    def iteration_ends(self, index: Term, end: State) -> None:
        context, place = end.context, (self._array, index)
        if place in end.heap:
            element = end.heap[place].value
        else:
            context, element, _ = self._subtyping.unpack(context, self._array.slots[0])
        facts = facts_of(Tuple((Scalar(index), element)), self._filled)
        self._subtyping.establish(context, facts, None)

    def _relation(self, state: State, role: Role) -> Relation:
        variables = self._templates.system.variables
        index, element = Scalar(variables.fresh()), outline(self._array.slots[0].shape, variables)
        fact = self._templates.relation(
            subjects(element, "v"), subjects(index, INDEX), state.site(role)
        )
        return Relation(Tuple((index, element)), (fact,))


def _within(index: Term, range: Range) -> Term:
    return conjoin([at_most(range[0], index), at_most(index, range[1])])

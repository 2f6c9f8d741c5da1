"""Where paths meet: after branches, and at the head of a loop."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence

from liquid.core.analysis.effects import Effect
from liquid.logic.horn import Context, KApp, Role
from liquid.logic.terms import Term, Var, choose, conjoin, disjoin, equal, negate
from liquid.refine.heap import glimpses
from liquid.refine.state import MAX_CELLS, Known, Outcome, State, Unreachable
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Templates
from liquid.refine.types import Cell, Data, Scalar, Tuple, Value, int_embedding, label
from liquid.typed.tree import Binder, Names
from liquid.typed.types import BOOL, INT64, Con, Product, Type, representation

# Beyond this many paths, a chain of conditionals is larger than an unknown's definition.
MAX_CHOICES = 6
LONGEST_TERM = 80  # in characters of SMT-LIB


class Joins:
    def __init__(self, templates: Templates, subtyping: Subtyping) -> None:
        self.templates = templates
        self.subtyping = subtyping

    def join(
        self, fork: State, outcomes: Sequence[Outcome], type: Type, role: Role, name: Names = "v"
    ) -> Outcome:
        """T-If: what differs between the paths gets a template, to which each path conforms."""
        if not outcomes:
            raise Unreachable
        if len(outcomes) == 1:
            return outcomes[0]
        states = [state for state, _ in outcomes]
        refs = [ref for ref in fork.refs if any(s.refs[ref] is not fork.refs[ref] for s in states)]
        shared = [key for key in states[0].heap if all(key in state.heap for state in states)]
        heap = {
            k: fork.heap[k] for k in shared if all(s.heap[k] is fork.heap.get(k) for s in states)
        }
        cells = [key for key in shared if key not in heap and isinstance(key, Cell)]
        common = {cell: states[0].heap[cell] for cell in cells}
        partial = glimpses.partly_known(states, heap | common) if _is_flag(type) else {}
        places = [*[fork.refs[ref] for ref in refs], *common.values(), *partial.values()]
        ends, rows = list[Context](), list[Value]()
        for state, value in outcomes:
            end, held = self._contents(state, common | partial)
            ends.append(end)
            rows.append(Tuple((value, *[state.refs[ref].value for ref in refs], *held)))
        chosen = _choice(fork.context, ends, rows)
        if chosen:
            context, merged = self.abbreviate(*chosen) if places else chosen
        else:
            types = Product((type, *[place.type for place in places]))
            names = (name, *[place.name for place in places])
            template = self.templates.fresh(types, fork.site(role), names, always=True)
            for end, row in zip(ends, rows, strict=True):
                self.subtyping.check(end, row, template)
            context, merged, _ = self.subtyping.unpack(fork.context, template)
        assert isinstance(merged, Tuple)
        value, *contents = merged.items
        known = [_holding(place, content) for place, content in zip(places, contents, strict=True)]
        keys = [*cells, *map(glimpses.key_of, partial)]
        heap.update(zip(keys, known[len(refs) :], strict=True))
        return fork.at(context).but(fork.refs | dict(zip(refs, known, strict=False)), heap), value

    def _contents(
        self, state: State, places: Mapping[Hashable, Known]
    ) -> tuple[Context, list[Value]]:
        """A place that this path knows nothing of may hold anything."""
        context, found = state.context, []
        for place, like in places.items():
            held = glimpses.content(place, state)
            if held is None:
                anything = self.templates.unrefined(like.type)
                context, held, _ = self.subtyping.unpack(context, anything)
            found.append(held)
        return context, found

    def abbreviate(self, context: Context, value: Value) -> tuple[Context, Value]:
        """Give a variable to each term that is too involved to be copied to all its uses."""

        def shorten(term: Term) -> Term:
            nonlocal context
            plain = not term.is_integer or all(isinstance(atom, Var) for atom in _atoms(term))
            if plain and len(term.text) <= LONGEST_TERM:
                return term
            variable = self.templates.system.variables.for_term(term)
            context = context.bind([variable]).assume(equal(variable, term))
            return variable

        def within(part: Value) -> Value:
            match part:
                case Scalar(term, generic):
                    return Scalar(shorten(term), generic)
                case Tuple(items, fields):
                    return Tuple(tuple([within(item) for item in items]), fields)
                case Data(_, measures):
                    short = {name: shorten(term) for name, term in measures.items()}
                    return part if short == measures else part.but(short)
            return part

        shortened = within(value)
        return context, shortened


class Invariant:
    """A template for the known places that a loop writes, and for its counter if it has one."""

    def __init__(
        self,
        joins: Joins,
        entry: State,
        effects: Collection[Effect],
        counter: Sequence[Binder] = (),
        nearby: Sequence[Value] = (),
    ) -> None:
        self._subtyping = joins.subtyping
        self._entry = entry.havoc(effects)
        self._refs = {ref: known for ref, known in entry.refs.items() if ref in effects}
        lost = [
            (cell, known)
            for cell, known in entry.heap.items()
            if isinstance(cell, Cell)
            and cell not in self._entry.heap
            and isinstance(known.value, Scalar)
        ]
        self._cells = dict(lost[-MAX_CELLS:])
        variables: list[Binder | Known] = [*counter, *self._refs.values(), *self._cells.values()]
        # After the last turn the counter may be past max_int, so its type is one with no bounds.
        types = Product(
            (*[Con(INT64) for _ in counter], *[v.type for v in variables[len(counter) :]])
        )
        names = tuple([each.name for each in variables])
        self._template = None
        if self._refs or self._cells:
            self._template = joins.templates.fresh(types, entry.site(Role.RECURSION, nearby), names)

    def establish(self, state: State, counter: Sequence[Value] = ()) -> None:
        if self._template is None:
            return
        context, row = state.context, [*counter, *[state.refs[ref].value for ref in self._refs]]
        for cell in self._cells:
            if cell in state.heap:
                content = state.heap[cell].value
            else:
                context, content, _ = self._subtyping.unpack(context, cell.content)
            row.append(content)
        self._subtyping.check(context, Tuple(tuple(row)), self._template)

    def assume(self, counter: Sequence[Value] = (), context: Context | None = None) -> State:
        """The state at the loop's head, when the counter has this value."""
        return self.resume(self._entry.at(context or self._entry.context), counter)

    def resume(self, state: State, counter: Sequence[Value] = ()) -> State:
        """A state between two turns, with what the invariant says of the places that they write."""
        if self._template is None:
            return state
        context, row, _ = self._subtyping.unpack(state.context, self._template)
        assert isinstance(row, Tuple)
        contents = iter(row.items)
        for given in counter:
            context = context.assume(equal(int_embedding(given), int_embedding(next(contents))))
        refs = {ref: _holding(known, next(contents)) for ref, known in self._refs.items()}
        heap = dict(state.heap)
        for cell, known in self._cells.items():  # the cell's own type holds of it as well
            heap[cell] = _holding(known, next(contents))
            context, _ = self._subtyping.meet(context, heap[cell].value, cell.content, None)
        return state.at(context).but(state.refs | refs, heap)


def _is_flag(type: Type) -> bool:
    con = representation(type)
    return isinstance(con, Con) and con.decl is BOOL


def _atoms(term: Term) -> tuple[Term, ...]:
    return term.args if term.op == "+" else (term,)


def _holding(place: Known, value: Value) -> Known:
    label(value, place.name, named=True)
    return Known(value, place.type, place.effect, place.name)


def _choice(fork: Context, ends: list[Context], rows: list[Value]) -> tuple[Context, Value] | None:
    """Paths that learn nothing but their conditions exclude each other, so they need no unknown."""
    if len(ends) > MAX_CHOICES:
        return None
    guards = []
    for end in ends:
        steps = end.beyond(fork)
        if any(step.binds or isinstance(step.fact, KApp) for step in steps):
            return None
        guards.append(conjoin([step.fact for step in steps]))
    merged: Value | None = rows[-1]
    for guard, row in zip(guards[-2::-1], rows[-2::-1], strict=True):
        merged = _select(guard, row, merged) if merged else None
    if merged is None:
        return None
    exhaustive = len(guards) == 2 and guards[0] == negate(guards[1])
    return fork if exhaustive else fork.assume(disjoin(guards)), merged


def _select(condition: Term, then: Value, otherwise: Value) -> Value | None:
    match then, otherwise:
        case _ if then is otherwise:
            return then
        case Scalar(first, generic), Scalar(second):
            return Scalar(choose(condition, first, second), generic)
        case Tuple(firsts, fields), Tuple(seconds):
            items = [_select(condition, *pair) for pair in zip(firsts, seconds, strict=True)]
            selected = tuple([item for item in items if item])
            return Tuple(selected, fields) if len(selected) == len(items) else None
        case Data(_, firsts, slots), Data(_, seconds) if (
            slots == otherwise.slots and then.positions is otherwise.positions
        ):
            return then.but(
                {name: choose(condition, firsts[name], seconds[name]) for name in firsts}
            )
    return None

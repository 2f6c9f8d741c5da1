"""What a function needs of the heap, and what it leaves there.

Two κs range over the cells that it touches: its precondition, over what they hold at the call, and
its postcondition, over that, the result and what they hold at the return. So `at_end r` can say
`r.pos >= r.size`, which no type can. Only a function whose every call is in sight has a
precondition, or takes an object unpacked.
"""

from __future__ import annotations

from collections.abc import Sequence

from liquid.core import tree as core
from liquid.core.walk import free_variables
from liquid.logic.horn import KApp
from liquid.logic.terms import ONE, Term, Var
from liquid.refine.generator import Generator
from liquid.refine.heap.footprints import (
    Footprint,
    Root,
    blanks,
    footprint,
    held,
    matters,
    roots_of,
)
from liquid.refine.heap.locations import outlined, scalars_like
from liquid.refine.heap.objects import key_of, may_be_lent, pack_all, unpack
from liquid.refine.heap.segments import Segment
from liquid.refine.relations import cells_of, facts_of, outline, variables_of
from liquid.refine.state import Known, Outcome, State, Writes
from liquid.refine.templates import Site
from liquid.refine.types import OPAQUE, Function, Relation, Scalar, Tuple, Value, subjects
from liquid.typed.tree import Binder


def contract_of(
    g: Generator, name: Binder, function: core.Lambda, template: Function, site: Site
) -> HeapContract | None:
    """None if the function touches nothing that it can name."""
    params, direct = template.domain.shape, name in g.direct
    assert isinstance(params, Tuple)
    roots = [Root(v, p.type, p.name) for p, v in zip(function.params, params.items, strict=True)]
    roots += roots_of(g, g.captured[name])
    if not any(matters(g, root) for root in roots):
        return None
    own = footprint(g, roots, g.effects.of(function.body), direct, may_be_lent)
    matter = own.cells or own.sequences
    return HeapContract(g, function, direct, template, own, site) if matter else None


class HeapContract:
    def __init__(
        self,
        g: Generator,
        function: core.Lambda,
        direct: bool,
        template: Function,
        own: Footprint,
        site: Site,
    ) -> None:
        self._g, self._params, self._footprint = g, template.domain.shape, own
        # The last writes to each lent object, before the call and at the return.
        self._writes = [(Writes([]), Writes([])) for _ in own.lent]
        free = map(g.plain, free_variables([function])) if own.sequences else ()
        self._bounds = Tuple(tuple([each for each in free if isinstance(each, Scalar)]))
        bounds = scalars_like(g, self._bounds)
        given, before = outline(self._params, g.variables), blanks(g, own.cells)
        result, after = outline(template.result.shape, g.variables), blanks(g, own.written)
        start = Tuple((given, before, bounds))
        end = Tuple((start, result, after))
        arguments = subjects(given, template.names)
        entered = subjects(before, tuple([own.names[cell] for cell in own.cells]))
        left = subjects(Tuple((result, after)), ("v", tuple([own.names[c] for c in own.written])))
        required = tuple([fact.kvar for fact in template.domain.facts if isinstance(fact, KApp)])
        self._pre = self._post = None
        first = len(g.system.kvars)
        if direct and entered:
            self._pre = Relation(start, (pre := g.templates.relation(entered, arguments, site),))
            required += (pre.kvar,)
            for fact in template.result.facts:
                assert isinstance(fact, KApp)
                fact.kvar.given = required
        if entered:
            post = g.templates.relation([*left, *entered], arguments, site, required)
            self._post = Relation(end, (post,))
        # A traversal starts at one end of an array, or just after a first element.
        starts: dict[Term, Term] = {e: ONE for e in variables_of(start) if _may_be_an_index(e)}
        # Of a list, only a function that does nothing but check it can teach more than its type.
        validates = all(each.is_bool for each in variables_of(result))
        sequences = list(enumerate(zip(own.sequences, own.places, strict=True)))
        self._on_entry = {
            index: Segment(g, each, place, site, start, starts)
            for index, (each, place) in sequences
            if direct and place
        }
        self._on_return = {
            index: Segment(g, each, place, site, end, starts, required)
            for index, (each, place) in sequences
            if place or validates
        }
        self.ensured = [kvar for kvar in g.system.kvars[first:] if kvar.given]
        self.required = [kvar for kvar in g.system.kvars[first:] if not kvar.given]

    def enter(self, params: Tuple, state: State) -> Outcome:
        """Assumes the precondition. The value has what the postcondition calls `old`."""
        own = self._footprint.at(self._params, params, named=True)
        for record, (writes, _) in zip(own.lent, self._writes, strict=True):
            state = unpack(self._g, record, writes, state)
        state = own.load(self._g, state)
        start = Tuple((params, held(own.cells, state), self._bounds))
        state = state.within(state.context.assume_all(facts_of(start, self._pre)))
        for index, segment in self._on_entry.items():
            state = segment.assume(own.sequences[index], start, state)
        return state, start

    def leave(self, start: Value, result: Value, state: State) -> None:
        """Establishes the postcondition."""
        g, own = self._g, self._at(start, named=True)
        state = pack_all(g, own.load(g, state), but=own.lent_keys)
        self._hand_over(own, [writes for _, writes in self._writes], state)
        end = Tuple((start, result, held(own.written, state)))
        g.subtyping.establish(state.context, facts_of(end, self._post), None)
        for index, segment in self._on_return.items():
            segment.establish(own.sequences[index], end, state)

    def before_call(self, args: Sequence[Value], state: State) -> Outcome:
        """Establishes the precondition. The lent objects are now the callee's to pack."""
        g, own = self._g, self._footprint.at(self._params, Tuple(tuple(args)), named=False)
        state = own.load(g, state)
        start = Tuple((Tuple(tuple(args)), held(own.cells, state), self._bounds))
        g.subtyping.establish(state.context, facts_of(start, self._pre), None)
        for index, segment in self._on_entry.items():
            segment.establish(own.sequences[index], start, state)
        self._hand_over(own, [writes for writes, _ in self._writes], state)
        rest = {key: each for key, each in state.unpacked.items() if key not in own.lent_keys}
        return state.but(unpacked=rest), start

    def after_call(self, start: Value, result: Value, before: State, state: State) -> State:
        """Assumes the postcondition, in the state that has forgotten what the call may write."""
        g, own = self._g, self._at(start, named=False)
        after = blanks(g, own.written)
        end = Tuple((start, result, after))
        state = state.at(
            state.context.bind(variables_of(after)).assume_all(facts_of(end, self._post))
        )
        for cell, value in zip(own.written, after.items, strict=True):
            like = before.heap.get(cell) or Known(OPAQUE, cell.place)
            state = state.knowing(cell, outlined(value, like, state.origin))
        for record, (_, writes) in zip(own.lent, self._writes, strict=True):
            if not {*cells_of(record)}.isdisjoint(own.written):
                state = unpack(g, record, writes, state)
            elif unpacked := before.unpacked.get(key_of(record)):
                state = unpack(g, record, unpacked.writes, state)
        for index, segment in self._on_return.items():
            state = segment.assume(own.sequences[index], end, state)
        return state

    def _at(self, start: Value, named: bool) -> Footprint:
        assert isinstance(start, Tuple)
        return self._footprint.at(self._params, start.items[0], named)

    @staticmethod
    def _hand_over(own: Footprint, writes: Sequence[Writes], state: State) -> None:
        for key, each in zip(own.lent_keys, writes, strict=True):
            each.sources.extend([state.unpacked[key].writes] if key in state.unpacked else ())


def _may_be_an_index(variable: Var) -> bool:
    """A length, a tag or a character has a lower bound."""
    return variable.is_integer and variable.low is None

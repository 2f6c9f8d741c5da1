"""Loop invariants: templates for what a loop changes."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from liquid.base.record import replaced
from liquid.core import tree as core
from liquid.core.analysis.effects import ANYTHING, Effect, may_write
from liquid.core.signatures import library_function, parameters, spec_arrows
from liquid.logic.horn import Role
from liquid.logic.terms import ONE, ZERO, Term, add, equal
from liquid.refine.generator import Generator
from liquid.refine.heap.footprints import (
    Footprint,
    blanks,
    captured,
    contents_of,
    footprint,
    held,
    roots_of,
)
from liquid.refine.heap.locations import outlined, terms_of
from liquid.refine.heap.objects import havoc, key_of, pack_all, unpack
from liquid.refine.heap.segments import Segment, place_of_elements
from liquid.refine.relations import agree, cells_of, outline
from liquid.refine.rules.comparison import term_of
from liquid.refine.state import Element, Known, State, Writes
from liquid.refine.types import Cell, Data, Scalar, Tuple, Value, label, leaves
from liquid.specs.attributes import Attribute, has
from liquid.typed import types as ml
from liquid.typed.tree import Binder, External
from liquid.typed.types import Type, representation


class Loop:
    """One template has the counter, if there is one, and the local refs and cells that the loop
    writes. Each array that the loop names may have a segment besides.

    `entry` is the state before the loop, with the loop's cells known. If the body `is_inline`, and
    not a callback, objects stay unpacked from one iteration to the next.
    """

    def __init__(
        self,
        g: Generator,
        code: core.Expr,
        effects: Collection[Effect],
        entry: State,
        is_inline: bool = True,
        counter: Mapping[str, Value] = {},
        nearby: Sequence[Value] = (),
    ) -> None:
        self._g, self._origin = g, entry.origin
        own, entry = _loaded(g, code, effects, is_inline, entry)
        self._footprint = own
        self._refs = [ref for ref in entry.refs if ref in effects]
        self._cells = {cell: entry.heap[cell] for cell in own.written}
        self._writes = {key: Writes([]) for key in own.lent_keys}
        self.head = havoc(g, effects, entry, lent=own.lent_keys)
        self.entry = entry = entry.within(self.head.context).but(unpacked=self.head.unpacked)
        self._template = None
        self._segments: dict[Data, Segment] = {}
        self._blanks = blanks(g, self._cells)
        sequences = {
            each: place for each, place in zip(own.sequences, own.places, strict=True) if place
        }
        if self._refs or self._cells or sequences:
            # After the last iteration the counter may be past max_int, so its type has no bounds.
            types = [*[ml.Con(ml.INT64) for _ in counter], *map(content_type, self._refs)]
            names = [*counter, *[f"!{ref.name}" for ref in self._refs]]
            site = self.head.site(Role.RECURSION, nearby)
            names += [each.name for each in self._cells.values()]
            self._template = g.templates.row(types, self._blanks, tuple(names), site)
            self._first = self._row([*counter.values()], entry)
            for sequence, place in sequences.items():
                now, first = (outline(self._template.shape, g.variables) for _ in range(2))
                pairs = zip(leaves(now), leaves(first), strict=True)
                starts = {term_of(x): term_of(start) for x, start in pairs if _is_integer(x)}
                self._segments[sequence] = Segment(
                    g, sequence, place, site, Tuple((now, first)), starts
                )
        self.establish(entry, [*counter.values()])

    def establish(self, state: State, counter: Sequence[Value] = ()) -> None:
        """On entry, and at the end of an iteration, the invariant holds."""
        g = self._g
        state = pack_all(g, self._footprint.load(g, state), [*self._writes, *self.head.unpacked])
        for key, writes in self._writes.items():
            writes.sources.extend([state.unpacked[key].writes] if key in state.unpacked else ())
        if self._template:
            row = self._row(counter, state)
            g.subtyping.check(state.context, row, self._template)
            for sequence, segment in self._segments.items():
                segment.establish(sequence, Tuple((row, self._first)), state)

    def assume(self, state: State, counter: Sequence[Term] = ()) -> State:
        """The state between two iterations, when the counter has this value."""
        if self._template is None:
            return state
        context, row, _ = self._g.subtyping.unpack(state.context, self._template)
        assert isinstance(row, Tuple)
        values = iter(row.items)
        context = context.assume_all([equal(each, term_of(next(values))) for each in counter])
        refs = {ref: next(values) for ref in self._refs}
        for ref, value in refs.items():
            label(value, f"!{ref.name}", named=True)
        cells = {c: outlined(next(values), like, self._origin) for c, like in self._cells.items()}
        state = state.at(context).but(refs=state.refs | refs, heap={**state.heap, **cells})
        for record in self._footprint.lent:
            state = unpack(self._g, record, self._writes[key_of(record)], state)
        for sequence, segment in self._segments.items():
            state = segment.assume(sequence, Tuple((row, self._first)), state)
        return state

    def _row(self, counter: Sequence[Value], state: State) -> Tuple:
        cells = terms_of(held(self._cells, state), self._blanks)
        assert isinstance(cells, Tuple)
        return Tuple((*counter, *[state.refs[ref] for ref in self._refs], *cells.items))


class CallbackLoop(Loop):
    """T-Iter: a callback that the library calls, one run after another, is a loop's body.

    If it runs once for each element of the call's last argument, a counter numbers the runs.
    """

    def __init__(
        self,
        g: Generator,
        call: core.Apply,
        others: Sequence[Value],
        effects: Collection[Effect],
        entry: State,
    ) -> None:
        function, last = library_function(call), others[-1] if others else None
        each_once = has(function, Attribute.VISITS, Attribute.FOLDS)
        self._sequence = last if each_once and isinstance(last, Data) else None
        self._is_indexed = bool(function and takes_index(function))
        self._place = place_of_elements(g, call.args[-1]) if self._sequence else None
        self._counter: list[Term] = []
        first, nearby = ({"": Scalar(ZERO)}, others[-1:]) if self._sequence else ({}, ())
        super().__init__(g, call, effects, entry, False, first, nearby)

    def enter(self, params: Tuple, state: State) -> State:
        if not self._sequence or not self._template:
            return self.assume(state)
        context, index = self._g.subtyping.some_index(state.context, self._sequence)
        self._counter = [term_of(index)]
        state = self.assume(state.at(context), self._counter)
        if self._place:
            element = Known(params.items[-1], self._place, is_outline=True)
            state = state.knowing(Element(self._sequence, term_of(index)), element)
        return state.assume(agree(index, params.items[0])) if self._is_indexed else state

    def leave(self, state: State) -> None:
        self.establish(state, [Scalar(add(each, ONE)) for each in self._counter])

    def finish(self, state: State) -> State:
        return self.assume(state, [self._sequence.measures["len"]] if self._sequence else ())


def takes_index(function: External) -> bool:
    """Whether it passes each element's index before the element."""
    return has(function, Attribute.VISITS) and spec_arrows(parameters(function)[0]) == 2


def _loaded(
    g: Generator, code: core.Expr, effects: Collection[Effect], lends: bool, state: State
) -> tuple[Footprint, State]:
    """A cell that the loop only reads holds the same throughout, so its content is a root too."""
    roots = roots_of(g, captured(g, [code]))
    state = footprint(g, roots, effects, False).load(g, state)
    roots += contents_of(roots, state.forget(state.written_by(effects)))
    own = footprint(g, roots, effects, lends)
    lent = [each for each in own.lent if not {*cells_of(each)}.isdisjoint(own.written)]
    # The loop may not name these at all, and then its writes to other fresh cells leave them be.
    fresh = [at for at in state.heap if isinstance(at, Cell) and at.fresh and at not in own.cells]
    fresh = [cell for cell in fresh if may_write(effects, cell.place)] * (ANYTHING not in effects)
    own = replaced(own, lent=lent, cells=[*own.cells, *fresh], written=[*own.written, *fresh])
    return own, own.load(g, state)


def content_type(ref: Binder) -> Type:
    con = representation(ref.type)
    assert isinstance(con, ml.Con)
    return con.args[0]


def _is_integer(value: Value) -> bool:
    return isinstance(value, Scalar) and not value.generic and value.term.is_integer

"""The inferred type of each expression and variable, worked out when it is asked for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from liquid.base.record import Record
from liquid.base.source import Source
from liquid.core import tree as core
from liquid.describe.expressions import Seen, SeenTypes
from liquid.describe.occurrences import Occurrence, occurrences
from liquid.describe.value_types import refinements, value_types
from liquid.driver.overflow import silent_failures
from liquid.driver.program import Slice
from liquid.driver.slices import Slices
from liquid.driver.strategy import Verification
from liquid.driver.units import Unit
from liquid.ml.program import qualifying
from liquid.refine.encoding import EVERY_OPERATION, Encoding
from liquid.report import IDEAL_ONLY, Hover, Location, Refinement, ValueType
from liquid.typed.printing import TypePrinter
from liquid.typed.tree import Binder, Expr, If, Variable

UNREACHED = "  (* never reached *)"
_Place = tuple[Source, int, int]


class Hovers:
    """The program must have been made with `Options.hovers`.

    Given its `verification`, the slice is solved as one. Otherwise it is a whole program, of which
    only the slices asked about are solved. `refined` has its exported values' types, if known.
    """

    def __init__(
        self,
        slice: Slice,
        verification: Verification | None = None,
        refined: Sequence[Refinement] | None = None,
    ) -> None:
        self._slice = slice
        self._places: dict[_Place, list[Occurrence]] = defaultdict(list)  # a functor's have several
        self._homes: dict[Occurrence, core.Definition] = {}
        self._around: dict[frozenset[core.Definition], Slice] = {}
        self._parts: dict[Slice, _Part] = {}
        definitions = slice.core.definitions
        self._defined_in = {binder: each for each in definitions for binder in each.uses if binder}
        for definition in definitions:
            for each in occurrences(slice.program.items[definition], self._defined_in):
                self._places[_place(each.node)].append(each)
                self._homes[each] = definition
        self._whole = verification and _Part(verification, list(self._homes), refined)

    @cached_property
    def _slices(self) -> Slices:
        return Slices(self._slice.program)

    def at(self, source: Source, offset: int) -> Hover | None:
        """The hover of the smallest expression or binding that has the byte in it."""
        around = [p for p in self._places if p[0] is source and p[1] <= offset < p[2]]
        return self._hover(min(around, key=lambda p: p[2] - p[1])) if around else None

    def of_bindings(self) -> tuple[Hover, ...]:
        places = dict.fromkeys([_place(e.node) for e in self._homes if isinstance(e.node, Binder)])
        return tuple(map(self._hover, sorted(places, key=lambda place: place[1])))

    def signature(self, unit: Unit, name: str) -> ValueType | None:
        """The type of an exported value, as a `val` would say it. None if it was skipped."""
        home = self._defined_in.get(unit.typed.exported[name])
        types = self._part([home]).signatures[unit] if home else ()
        return next((each for each in types if each.name == name), None)

    def _hover(self, place: _Place) -> Hover:
        here = self._places[place]
        here = [each for each in here if isinstance(each.node, Binder)] or here  # as in `~x`
        node = here[0].node
        here = self._definition(here) or here
        unit = self._slice.program.owner(here[0].node.span.source.path)
        text = self._signature(here, unit) or self._type(here, unit)
        name = node.span.snippet if isinstance(node, Binder | Variable) else ""
        return Hover(Location.of(node.span), f"{name} : {text}" if name else text)

    def _definition(self, here: Sequence[Occurrence]) -> list[Occurrence]:
        """A function's name has the type of its definition, unless a name in that is shadowed."""
        found = []
        for use in here:
            target = use.node.target if isinstance(use.node, Variable) else None
            if not isinstance(target, Binder) or target not in self._slice.core.functions:
                return []
            own = [each for each in self._places.get(_place(target), ()) if each.node is target]
            if not own or any(use.in_sight.get(n, b) is not b for n, b in own[0].in_sight.items()):
                return []
            found += own
        return found

    def _signature(self, here: Sequence[Occurrence], unit: Unit | None) -> str | None:
        if unit and len(here) == 1:
            for name, binder in self._slice.exported[unit].items():
                if binder is here[0].node and (found := self.signature(unit, name)):
                    return found.marked
        return None

    def _type(self, here: Sequence[Occurrence], unit: Unit | None) -> str:
        views = self._part([self._homes[each] for each in here]).views
        with qualifying(self._slice.program.modules_seen_by(unit) if unit else []):
            plain = list(dict.fromkeys([TypePrinter().show(each.node.type) for each in here]))
            if len(plain) > 1:  # in a functor
                return " or ".join(plain)
            shown, *real = [view.show(here) or plain[0] for view in views]
        return shown + IDEAL_ONLY * any(each != shown for each in real)

    def _part(self, definitions: Iterable[core.Definition]) -> _Part:
        if self._whole:
            return self._whole
        homes = frozenset(definitions)
        if homes not in self._around:
            self._around[homes] = self._slices.around(homes)
        slice = self._around[homes]
        if slice not in self._parts:
            members = set(slice.core.definitions)
            inside = [each for each, home in self._homes.items() if home in members]
            self._parts[slice] = _Part(Verification(slice), inside)
        return self._parts[slice]


class _Part(Record):
    """The slices that some place is in, which are all that has to be solved for it."""

    verification: Verification
    inside: Sequence[Occurrence]
    refined: Sequence[Refinement] | None = None

    @cached_property
    def signatures(self) -> dict[Unit, tuple[ValueType, ...]]:
        slice, attempt = self.verification.slice, self.verification.proofs.best
        relational = attempt.problem.encoding.relational
        refined = self.refined or refinements(slice, attempt.strategies, relational)
        return value_types(slice, refined)

    @cached_property
    def views(self) -> list[_View]:
        return [_View(self, each) for each in _encodings(self.verification)]


def _encodings(verification: Verification) -> list[Encoding]:
    """The encoding without overflow, then OCaml's if it differs. Neither assumes a check that may
    fail silently."""
    silent = silent_failures(verification.proofs.best)
    no_overflow = verification.proofs.best.problem.encoding
    real = verification.overflow(verification.proofs.best).real.problem.encoding
    encodings = [no_overflow.but(doubted=silent)]
    if not no_overflow.ideal and (silent or real is not no_overflow):
        wrapping = EVERY_OPERATION if silent else real.wrapping
        doubted = {*silent, *real.doubted}
        encodings.append(real.but(wrapping=wrapping, ordered_entries=False, doubted=doubted))
    return encodings


class _View:
    """The program under one encoding, with the values of its expressions recorded."""

    def __init__(self, part: _Part, encoding: Encoding) -> None:
        slice, strategies = part.verification.slice, part.verification.proofs.strategies
        self._core = slice.core
        watched: dict[core.Expr | Binder, set[Binder]] = defaultdict(set)
        for each in part.inside:
            for image in self._images(each.node):
                watched[image].update(each.in_sight.values())
        problem = slice.problem(encoding.but(watched=dict(watched)))
        self._constraints = problem.constraints
        self._types = SeenTypes(problem, slice.core.compared, strategies)

    def show(self, here: Sequence[Occurrence]) -> str | None:
        """None if the rules never took its value on its own, or not at each call."""
        seen = []
        for each in here:
            recorded = [self._constraints.recorded.get(image) for image in self._images(each.node)]
            bypassed = any(map(self._constraints.measures.selected_by, (*each.within, *_own(each))))
            if bypassed or not recorded or not all(recorded):
                return None
            for one in [one for group in recorded for one in group or ()]:
                named = {
                    "!" * (binder in self._core.local_refs) + name: one.variables[binder]
                    for name, binder in each.in_sight.items()
                    if binder in one.variables
                }
                seen.append(Seen(one.value, one.context, named))
        type = here[0].node.type
        return self._types.show(seen, type) or TypePrinter().show(type) + UNREACHED

    def _images(self, node: Expr | Binder) -> Sequence[core.Expr | Binder]:
        if isinstance(node, If) and node not in self._core.images:  # it follows an `else`
            return [*self._images(node.then), *self._images(node.otherwise)]
        return [node] if isinstance(node, Binder) else self._core.images.get(node, ())


def _place(node: Expr | Binder) -> _Place:
    return node.span.source, node.span.start, node.span.end


def _own(occurrence: Occurrence) -> list[Binder]:
    """The variable that it binds or uses. If that is a measure, its calls bypass its type."""
    node = occurrence.node
    target = node.target if isinstance(node, Variable) else node
    return [target] if isinstance(target, Binder) else []

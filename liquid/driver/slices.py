"""Cutting a program into slices, and joining some of them again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cached_property, partial
from operator import itemgetter

from liquid.base.graphs import components
from liquid.core.analysis.slicing import Slicer, is_passive
from liquid.core.tree import Definition
from liquid.driver.program import Program, Slice
from liquid.driver.units import Unit
from liquid.typed.crossings import Mentions
from liquid.typed.tree import Binder
from liquid.typed.types import WEAK, free_variables


class Slices:
    def __init__(self, program: Program) -> None:
        self._program = program
        entries = {binder for own in program.entries.values() for binder in own.values()}
        ties: dict[Binder, list[Hashable]] = defaultdict(list)
        mentions = Mentions()
        for unit in program.units if program.sealed else ():
            for name, binder in unit.typed.exported.items():
                ties[binder] += mentions.of(unit.typed.exported_types[name]) & program.sealed.keys()
        self._slicer = Slicer(program.core, entries, ties, program.pinned)
        found = self._slicer.slices()
        if len(found) <= 1:
            self.parts = [program.whole()]
        else:
            self.parts = [self._slice(each.definitions, each.copies) for each in found]

    def surroundings(self) -> object:
        """What else a witness depends on: the code that runs before its call, and the names that
        the program hides. Of the other functions, only the names count."""
        core, sources = self._program.core, [unit.given.program for unit in self._program.units]
        texts = {source: bytearray(source.text, "latin-1") for source in sources}
        for span in [each.span for each in core.definitions if is_passive(each)]:
            if span and span.source in texts:
                texts[span.source][span.start : span.end] = b" " * (span.end - span.start)
        outlines = [(source.path, b" ".join(text.split())) for source, text in texts.items()]
        return [each.statements for each in self._slicer.running], core.names, outlines

    def around(self, definitions: Collection[Definition]) -> Slice:
        """The slices that have any of them, as one: it has every call that they get."""
        parts = [p for p in self.parts if any(each in definitions for each in p.core.definitions)]
        if len(parts) == 1 and not any(each in parts[0].copies for each in definitions):
            return parts[0]
        return self.joined(parts)

    def joined(self, parts: Collection[Slice]) -> Slice:
        members = self._slicer.closure([each for part in parts for each in part.core.definitions])
        return self._slice(members, ())

    def _slice(self, members: Sequence[Definition], copies: Collection[Definition]) -> Slice:
        program = self._program
        definitions: dict[Unit, list[Definition]] = {unit: [] for unit in program.units}
        resumed = set()
        effects: dict[Unit, int] = {}  # how many of a file's definitions with effects have run
        for each in members:
            unit, before = self._effects_before[each]
            definitions[unit].append(each)
            if before > effects.get(unit, before):
                resumed.add(each)
            effects[unit] = before + (not is_passive(each))
        own = [b for each in members if each not in copies for b in each.uses if b]
        exported: dict[Unit, dict[str, Binder]] = {unit: {} for unit in program.units}
        for _, unit, name in sorted([e for b in own for e in self._exports[b]], key=itemgetter(0)):
            exported[unit][name] = unit.typed.exported[name]
        entries = {
            unit: {name: binder for name, binder in values.items() if name in program.entries[unit]}
            for unit, values in exported.items()
        }
        core = self._slicer.program(members)
        wider = partial(self._with_surroundings, members, copies)
        return Slice(program, core, definitions, exported, entries, copies, resumed, wider)

    def _with_surroundings(
        self, members: Sequence[Definition], copies: Collection[Definition]
    ) -> Slice | None:
        wider = self._slicer.closure([*members, *self._slicer.running])
        others = set(wider).difference(members)
        return self._slice(wider, others.union(copies)) if others else None

    @cached_property
    def _effects_before(self) -> dict[Definition, tuple[Unit, int]]:
        """For each definition, its file, and how many before it there do something when run."""
        found = {}
        for unit, definitions in self._program.definitions.items():
            count = 0
            for each in definitions:
                found[each] = unit, count
                count += not is_passive(each)
        return found

    @cached_property
    def _exports(self) -> dict[Binder, list[tuple[int, Unit, str]]]:
        found = defaultdict(list)
        named = [(u, *each) for u in self._program.units for each in u.typed.exported.items()]
        for index, (unit, name, binder) in enumerate(named):
            found[binder].append((index, unit, name))
        return found


def overlapping(slices: Sequence[Slice]) -> list[list[Slice]]:
    """Groups the slices that share a function, since its type depends on all of its callers."""
    links: dict[Hashable, list[Hashable]] = defaultdict(list)
    for slice in slices:
        for shared in _shared(slice):
            links[slice].append(shared)
            links[shared].append(slice)
    found = components(list(links), links.__getitem__)
    groups = [[each for each in group if isinstance(each, Slice)] for group in found]
    return [group for group in groups if len(group) > 1 or group[0].copies]


def _shared(slice: Slice) -> Iterator[Hashable]:
    """A copy has the text of its original, and so has each application of a functor."""
    for each in slice.core.definitions:
        yield (each.span.source, each.span.start, each.span.end) if each.span else each
    types = [binder.type for own in slice.exported.values() for binder in own.values()]
    if any(variable.level == WEAK for type in types for variable in free_variables(type)):
        yield WEAK  # they are numbered through the file

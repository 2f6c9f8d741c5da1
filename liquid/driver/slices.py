"""A program's slices, each as a pipeline of its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable
from copy import copy
from functools import cached_property, partial
from operator import itemgetter

from liquid.base.record import replaced
from liquid.core.analysis.slicing import Slice, Slicer, is_passive
from liquid.core.tree import Definition
from liquid.driver.overlaps import overlapping
from liquid.driver.program import Pipeline
from liquid.driver.units import Unit
from liquid.typed.crossings import mentioned
from liquid.typed.tree import Binder


class Slices:
    def __init__(self, whole: Pipeline) -> None:
        self._whole = whole
        entries = {binder for own in whole.entries.values() for binder in own.values()}
        ties: dict[Binder, list[Hashable]] = defaultdict(list)
        for unit, exported in whole.exported.items() if whole.sealed else ():
            for name, binder in exported.items():
                ties[binder] += mentioned(unit.typed.exported_types[name]) & whole.sealed.keys()
        self._slicer = Slicer(whole.core, entries, ties, whole.pinned)
        found = self._slicer.slices()
        self.parts = [self._pipeline(each) for each in found] if len(found) > 1 else [whole]
        if whole.options.types or whole.options.hovers:
            for part in [each for group in overlapping(self.parts) for each in group]:
                part.options = replaced(whole.options, types=False, hovers=False)

    @cached_property
    def surroundings(self) -> object:
        """What else a witness depends on: the code that runs before its call, and the names that
        the program hides. Of the other functions, only the names count."""
        core, sources = self._whole.core, [unit.given.program for unit in self._whole.units]
        texts = {source: bytearray(source.text, "latin-1") for source in sources}
        for span in [each.span for each in core.definitions if is_passive(each)]:
            if span and span.source in texts:
                texts[span.source][span.start : span.end] = b" " * (span.end - span.start)
        outlines = [(source.path, b" ".join(text.split())) for source, text in texts.items()]
        return [each.statements for each in self._slicer.running], core.names, outlines

    def around(self, definitions: Collection[Definition]) -> Pipeline:
        """The slices that have any of them, as one: it has every call that they get."""
        parts = [p for p in self.parts if any(each in definitions for each in p.core.definitions)]
        if len(parts) == 1 and not any(each in parts[0].copies for each in definitions):
            return parts[0]
        return self.joined(parts)

    def joined(self, parts: Collection[Pipeline]) -> Pipeline:
        members = self._slicer.closure([each for part in parts for each in part.core.definitions])
        return self._pipeline(Slice(members, ()))

    def _pipeline(self, slice: Slice) -> Pipeline:
        whole, part = self._whole, copy(self._whole)
        part.core = self._slicer.program(slice.definitions)
        part.seconds, part.warnings, part.specs, part.resumed = {}, {}, {}, set()
        part.copies = slice.copies
        part.with_surroundings = partial(self._with_surroundings, slice)
        part.definitions = {unit: [] for unit in whole.units}
        turns: dict[Unit, int] = {}
        for each in slice.definitions:
            unit, turn = self._turns[each]
            part.definitions[unit].append(each)
            part.resumed.update([each] if turn > turns.get(unit, turn) else ())
            turns[unit] = turn + (not is_passive(each))
        own = [b for each in slice.definitions if each not in slice.copies for b in each.uses if b]
        part.exported = {unit: {} for unit in whole.units}
        for _, unit, name in sorted([e for b in own for e in self._exports[b]], key=itemgetter(0)):
            part.exported[unit][name] = whole.exported[unit][name]
        part.entries = {
            unit: {name: binder for name, binder in exported.items() if name in whole.entries[unit]}
            for unit, exported in part.exported.items()
        }
        return part

    def _with_surroundings(self, slice: Slice) -> Pipeline | None:
        wider = self._slicer.closure([*slice.definitions, *self._slicer.running])
        if len(wider) == len(slice.definitions):
            return None
        others = set(wider).difference(slice.definitions)
        return self._pipeline(Slice(wider, others.union(slice.copies)))

    @cached_property
    def _turns(self) -> dict[Definition, tuple[Unit, int]]:
        """For each definition, its file, and how many before it there do something when run."""
        found = {}
        for unit, definitions in self._whole.definitions.items():
            turn = 0
            for each in definitions:
                found[each] = unit, turn
                turn += not is_passive(each)
        return found

    @cached_property
    def _exports(self) -> dict[Binder, list[tuple[int, Unit, str]]]:
        found = defaultdict(list)
        named = [(u, *each) for u, own in self._whole.exported.items() for each in own.items()]
        for index, (unit, name, binder) in enumerate(named):
            found[binder].append((index, unit, name))
        return found

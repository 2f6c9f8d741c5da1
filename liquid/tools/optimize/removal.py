"""From a file to its text without the checks that it does not need."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from liquid.base.diagnostics import InputError
from liquid.base.files import file_error
from liquid.base.record import Record, replaced
from liquid.base.source import Span
from liquid.core.normalize import normalize
from liquid.driver.units import Unit
from liquid.options import Options
from liquid.syntax import tree
from liquid.tools.optimize import loading
from liquid.tools.optimize.loading import place_of
from liquid.tools.optimize.obstacles import file_obstacles
from liquid.tools.optimize.proof import UNPROVED, Verdicts, decide, failed
from liquid.tools.optimize.rewriting import Rewriter
from liquid.tools.optimize.twins import Place, twin_of
from liquid.tools.optimize.weakening import removable_assertions
from liquid.typed import tree as typed
from liquid.typed.walk import nodes

NO_NAME = "no call of its `unsafe_` form can be written here"
PREPROCESSED = "the file goes through a preprocessor, so the result could not be proved again"
NOT_AGAIN = "the result was not proved again"

_STAMP = re.compile(r"#\d+")

Names = dict[Place, tree.Path]


class Removal(Record):
    text: str  # one character for each byte
    removed: list[Span]
    kept: list[tuple[Span, str]]  # each with the reason
    others: int  # the checks that have no unchecked form
    assertions: int  # that -noassert removes


def remove_checks(original: Unit, options: Options, folders: Sequence[str]) -> Removal:
    """`folders` are those in which the compiler will look for modules."""
    narrowed = options.entries or options.program
    options = replaced(options, library=options.library or not narrowed, ideal=False)
    unit = loading.load(original, options)
    if unit.compiled and not unit.tree:  # so not even its accesses are known
        raise file_error(unit.path, unit.doubts[0])
    candidate = _Candidate(unit, options)
    obstacle = next(file_obstacles(unit, folders), None) or _why_not_editable(original, options)
    verdicts: Verdicts = {} if obstacle else decide(unit, options)
    reasons = {place: verdicts.get(place, obstacle or UNPROVED) for place in candidate.twins}
    proved = [place for place, why in reasons.items() if why is None]
    names = candidate.spelt(proved)
    reasons |= {place: NO_NAME for place in proved if place not in names}
    while lost := candidate.not_proved_again(names, failed(verdicts)):
        reasons |= dict.fromkeys(lost, NOT_AGAIN)
        names = {place: path for place, path in names.items() if place not in lost}
    source = unit.given.program
    return Removal(
        candidate.rewriter.rewritten(names),
        [Span(source, *place) for place in sorted(names)],
        [(Span(source, *place), why) for place, why in sorted(reasons.items()) if why],
        _other_checks(unit),
        len(removable_assertions(unit)),
    )


def _why_not_editable(unit: Unit, options: Options) -> str | None:
    """Only the build can compile another text of a file that goes through a preprocessor."""
    if not unit.component:
        return None
    edited = loading.with_text(unit, unit.given.program.text + "\n", options)
    return None if edited.tree else PREPROCESSED


def _other_checks(unit: Unit) -> int:
    uses = [node.target for node in nodes(unit.typed.items) if isinstance(node, typed.Variable)]
    accesses = {each.name for each in uses if twin_of(each)}
    checks = [c for c in normalize(unit.typed).checks if c.operation not in accesses]
    return len({(c.kind, c.span.start, c.span.end) for c in checks if not c.unchecked})


class _Candidate:
    """Rewrites the file, and reads the result as it would any other."""

    def __init__(self, unit: Unit, options: Options) -> None:
        self._unit, self._options = unit, options
        self.rewriter = Rewriter(unit)
        relabelled = loading.relabelled(unit)
        # For each access, what must take the place of each copy of it.
        self.twins = {
            place: [None if place in relabelled else twin_of(each) for each in values]
            for place, values in loading.meanings(unit).items()
            if any(map(twin_of, values))
        }

    def spelt(self, places: Sequence[Place]) -> Names:
        """A name for each twin that has one in its scope: like the old one, or else in full."""
        places = [place for place in places if None not in self.twins[place]]
        places = [place for place in places if self.rewriter.can_rename(place)]
        old = {place: self.rewriter.paths[place] for place in places}
        near = {place: (*path[:-1], f"unsafe_{path[-1]}") for place, path in old.items()}
        full = {place: tuple(f"Stdlib.{self.twins[place][0]}".split(".")) for place in places}
        for names in near, full:
            if self._reread(names) is not None:
                return names
        half = len(places) // 2
        return self.spelt(places[:half]) | self.spelt(places[half:]) if half else {}

    def not_proved_again(self, names: Names, hopeless: set[Place]) -> set[Place]:
        if not names:
            return set()
        if (result := self._reread(names)) is None:
            return set(names)
        unit, moved = result
        given_up = {moved[place] for place in hopeless if place in moved}
        verdicts = decide(unit, self._options, given_up)
        return {place for place in names if verdicts.get(moved[place], UNPROVED)}

    def _reread(self, names: Names) -> tuple[Unit, dict[Place, Place]] | None:
        """The result and its new places, if it is the same program but for those twins."""
        old = self._unit
        try:
            edited = loading.with_text(old, self.rewriter.rewritten(names), self._options)
            new = loading.load(edited, self._options)
        except InputError:
            return None
        before, after = loading.variables(old), loading.variables(new)
        if new.typed.unsupported or len(before) != len(after):
            return None
        pairs = [*zip(before, after, strict=True)]
        renamed = {each for pair in pairs if place_of(pair[0].span) in names for each in pair}
        if _outline(new.file, renamed) != _outline(old.file, renamed):
            return None
        moved = {place_of(a.span): place_of(b.span) for a, b in pairs}
        meanings = loading.meanings(new)
        for place in names:
            values = meanings[moved[place]]
            found = [v.name if isinstance(v, typed.External) and v.declared else "" for v in values]
            if found != self.twins[place]:
                return None
        return (new, moved) if loading.exported_types(new) == loading.exported_types(old) else None


def _outline(file: tree.File, renamed: Collection[tree.Variable]) -> list[object]:
    """The syntax tree without its places, and without the names of those variables. The compiler's
    stamps are numbered afresh."""
    stamps: dict[str, int] = {}

    def plain(field: object) -> object:
        if isinstance(field, tuple):
            return tuple(map(plain, field))
        if isinstance(field, str):
            return _STAMP.sub(lambda stamp: f"#{stamps.setdefault(stamp[0], len(stamps))}", field)
        return type(field) if isinstance(field, Record) else field

    return [
        (type(node), *[plain(getattr(node, f)) for f in node.__match_args__ if node not in renamed])
        for node in nodes(file.items)
    ]

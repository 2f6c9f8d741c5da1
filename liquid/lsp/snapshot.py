"""The answers to an editor's questions about one state of its files."""

from __future__ import annotations

import time
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from liquid import analysis, inputs
from liquid.diagnostics import InputError
from liquid.hovers import Hovers
from liquid.lsp import neighbours
from liquid.lsp.vals import Insertion, declaration
from liquid.options import Options
from liquid.pipeline import Pipeline
from liquid.project import Project
from liquid.record import Record
from liquid.report import FileReport, Hover, ValueType
from liquid.solve.smt import OutOfTime
from liquid.units import Unit, deep_recursion
from liquid.verification import Verification


class Signature(Record):
    value: ValueType
    insertion: Insertion | None  # None if it has a `val`, or there is no place for one


class _Typed(Record):
    unit: Unit
    hovers: Hovers
    fresh_until: float  # a pipeline's time limit runs from when it is made


class Snapshot:
    """Each question is about the program at a path."""

    def __init__(self, texts: inputs.Texts, options: Options) -> None:
        self._texts = texts
        self._options = options
        self._typed: dict[str, _Typed | None] = {}

    def findings(self, path: str) -> list[FileReport]:
        """Those of the files that are checked along with it, too."""
        paths, options = self._program(path)
        return list(analysis.check_files(paths, options, self._texts))

    def hover(self, path: str, offset: int) -> Hover | None:
        with self._typing(path):
            if typed := self._types(path):
                return typed.hovers.at(typed.unit.given.program, offset)
        return None

    def signatures(self, path: str) -> list[Signature]:
        with self._typing(path):
            if typed := self._types(path):
                return list(_signatures(typed.unit, typed.hovers.signatures[typed.unit]))
        return []

    def admits(self, path: str, insertion: Insertion) -> bool:
        """Whether the program has no error with it: a type's name may mean another there."""
        content = self._texts[path].encode().removeprefix(BOM_UTF8)
        before, after = content[: insertion.offset], content[insertion.offset :]
        texts = {**self._texts, path: before.decode() + insertion.text + after.decode()}
        units = Project(*self._program(path), texts).units
        return not any(unit.error for unit in units if unit.path == path)

    def _program(self, path: str) -> tuple[list[str], Options]:
        return neighbours.connected(path, neighbours.nearby(path), self._texts), self._options

    @contextmanager
    def _typing(self, path: str) -> Iterator[None]:
        """A file has no types if a late pass rejects it or time runs out. Its findings say so."""
        try:
            with deep_recursion(path):
                yield
        except (InputError, OutOfTime):
            self._typed[path] = None

    def _types(self, path: str) -> _Typed | None:
        """None if the file has an error."""
        known = self._typed.get(path)
        if path not in self._typed or (known and known.fresh_until < time.monotonic()):
            paths, options = self._program(path)
            options = Options(**vars(options) | {"hovers": True})
            project = Project(paths, options, self._texts)
            unit, known = project.units[paths.index(path)], None
            if not unit.error:
                pipeline = Pipeline(project.group(unit), options)
                fresh_until = time.monotonic() + options.timeout / 2
                known = _Typed(unit, Hovers(pipeline, Verification(pipeline)), fresh_until)
            self._typed[path] = known
        return known


def _signatures(unit: Unit, values: Sequence[ValueType]) -> Iterator[Signature]:
    copies = Counter([value.location for value in values])  # a functor's values have several
    for value in values:
        if value.location.path == unit.path:
            binder = unit.typed.exported[value.name]
            has_place = not binder.declared and copies[value.location] == 1
            yield Signature(value, declaration(value, binder.span) if has_place else None)

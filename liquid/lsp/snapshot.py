"""The answers to an editor's questions about one state of its files."""

from __future__ import annotations

import os
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from liquid.api import check_files
from liquid.base.clock import OutOfTime
from liquid.base.diagnostics import InputError
from liquid.base.record import Record, replaced
from liquid.config import settings_for
from liquid.describe.hovers import Hovers
from liquid.driver import inputs
from liquid.driver.front_ends import load
from liquid.driver.program import Program
from liquid.driver.units import Unit, deep_recursion
from liquid.lsp import neighbours
from liquid.lsp.vals import Insertion, declaration
from liquid.options import Options
from liquid.report import FileReport, Hover, Location, Message, ValueType
from liquid.syntax.tokens import NEW
from liquid.triage import triage
from liquid.triage.baseline import Baseline


class Signature(Record):
    value: ValueType
    insertion: Insertion | None  # None if it has a `val`, or there is no place for one


class _Run(Record):
    paths: list[str]
    options: Options
    baseline: str | None
    nearest: list[str] | None = None  # of the `paths`, if they are many


class _Typed(Record):
    unit: Unit
    hovers: Hovers
    fresh_until: float  # a program's time limit goes on running while it is kept


class Snapshot:
    """Each question is about the program at a path."""

    def __init__(self, texts: inputs.Texts) -> None:
        self._texts = texts
        self._run = cache(self._plan)
        self._typed: dict[str, _Typed | None] = {}

    def findings(self, path: str) -> list[FileReport]:
        """Those of the files that are checked along with it, too."""
        return self._findings(path, lambda run: run.paths)

    def early_findings(self, path: str) -> list[FileReport]:
        """Its own, from the nearest files of a large program. A small one has none."""
        return [each for each in self._findings(path, lambda run: run.nearest) if each.path == path]

    def _findings(self, path: str, files: Callable[[_Run], list[str] | None]) -> list[FileReport]:
        try:
            run = self._run(path)
            if (paths := files(run)) is None:
                return []
            baseline = Baseline.read(run.baseline) if run.baseline else None
            reports = check_files(paths, run.options, self._texts)
            return [triage(each, baseline, self._texts.get(each.path)) for each in reports]
        except InputError as error:  # in liquid.toml or the baseline
            return [FileReport(path, errors=(Message.of(error.diagnostic),))]

    def hover(self, path: str, offset: int) -> Hover | None:
        with self._typing(path):
            if typed := self._types(path):
                return typed.hovers.at(typed.unit.given.program, offset)
        return None

    def exported(self, path: str) -> dict[str, Location]:
        """The values that it defines and exports. This solves nothing."""
        with self._typing(path):
            if typed := self._types(path):
                values = typed.unit.typed.exported.items()
                spans = {name: each.span for name, each in values if NEW not in name}
                return {n: Location.of(at) for n, at in spans.items() if at.source.path == path}
        return {}

    def signature(self, path: str, name: str) -> Signature | None:
        with self._typing(path):
            typed = self._types(path)
            exported = typed.unit.typed.exported if typed else {}
            if typed and name in exported and (value := typed.hovers.signature(typed.unit, name)):
                binder, at = exported[name], exported[name].span
                # The copies of a functor's value have a type each, and one place for a `val`.
                copies = [b for b in exported.values() if vars(b.span) == vars(at)]
                has_place = not binder.declared and len(copies) == 1
                return Signature(value, declaration(value, at) if has_place else None)
        return None

    def admits(self, path: str, insertion: Insertion) -> bool:
        """Whether the program has no error with it: a type's name may mean another there."""
        content = self._texts[path].encode().removeprefix(BOM_UTF8)
        before, after = content[: insertion.offset], content[insertion.offset :]
        texts = {**self._texts, path: before.decode() + insertion.text + after.decode()}
        run = self._run(path)
        units = load(run.nearest or run.paths, run.options, texts).units
        return not any(unit.error for unit in units if unit.path == path)

    def _plan(self, path: str) -> _Run:
        if not os.path.isabs(path):  # it has never been saved
            return _Run([path], Options(), None)
        settings = settings_for([path])
        roots, baseline = settings.pop("paths", None), settings.pop("baseline", None)
        options = replaced(Options(**settings), types=False)
        near = neighbours.nearby(path, roots, options, self._texts)
        paths = neighbours.connected(path, near, options.entries, self._texts)
        is_whole = options.entries or options.program or path not in paths
        nearest = None if is_whole else neighbours.nearest(path, paths, self._texts)
        return _Run(paths, options, baseline, nearest)

    @contextmanager
    def _typing(self, path: str) -> Iterator[None]:
        """A file has no types if a late pass rejects it or time runs out. Its findings say so."""
        try:
            with deep_recursion(path):
                yield
        except (InputError, OutOfTime):
            self._typed[path] = None

    def _types(self, path: str) -> _Typed | None:
        """None if the file has an error, or does not exist."""
        known = self._typed.get(path)
        if path not in self._typed or (known and known.fresh_until < time.monotonic()):
            run = self._run(path)
            if path not in run.paths:
                return None
            paths, options = run.nearest or run.paths, replaced(run.options, hovers=True)
            project = load(paths, options, self._texts)
            unit, known = project.units[paths.index(path)], None
            if not unit.error:
                program = Program(project.group(unit), options)
                fresh_until = time.monotonic() + options.time_limit / 2
                known = _Typed(unit, Hovers(program.whole()), fresh_until)
            self._typed[path] = known
        return known

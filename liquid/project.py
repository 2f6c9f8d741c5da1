"""The files of one run: which file a module's name means, and which files make one program."""

from __future__ import annotations

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext

from liquid import inputs
from liquid.diagnostics import Diagnostic, InputError, contained
from liquid.graphs import reachable
from liquid.ml import program as ml
from liquid.ml.placement import check_agreement
from liquid.ml.scope import Module, Neighbours
from liquid.ml.skipping import unknown_client
from liquid.options import Options
from liquid.source import Source, Span
from liquid.syntax.parser import parse_interface
from liquid.units import Unit, deep_recursion

# In code that is not understood, any capitalised word may be a module.
MODULE = re.compile(r"(?<![\w'])[A-Z][\w']*")


class Project:
    """Parses and infers all its files when it is made, each after those that it uses.

    `texts` stand in for what some of them hold. If it is `resilient`, an internal fault becomes
    the error of one file, rather than being raised.
    """

    def __init__(
        self,
        paths: Sequence[str],
        options: Options,
        texts: Mapping[str, str | bytes] = {},
        resilient: bool = False,
    ) -> None:
        self._resilient = resilient
        self.units = [Unit(path) for path in paths]
        self.options = options
        whole = options.program and not options.library
        self._ml = ml.Project(all_public=options.library, whole=whole)
        self._named: dict[str, dict[str, Unit]] = defaultdict(dict)  # by module, then by folder
        self._interfaces: dict[str, Module | str] = {}  # by path; or why it cannot be used
        self._waiting: list[Unit] = []  # those being inferred, each for the sake of the last
        self._order: dict[Unit, int] = {}
        self._users: dict[Unit, list[Unit]] = defaultdict(list)
        self._unchecked: list[tuple[Unit, Span]] = []  # code whose calls are not known
        for unit in self.units:
            self._named[unit.name].setdefault(unit.folder, unit)
            with self._attempt(unit):
                unit.parse(inputs.load(unit.path, options, texts))
        for unit in self.units:
            self._infer(unit)
        for unit in [each for each in self.units if whole and not each.error]:
            with self._revision(unit):
                unit.typed = self._ml.without_applied_functors(unit.module, unit.typed)
        self._check_declarations()
        self._expose()
        self._check_entries()

    def group(self, unit: Unit) -> list[Unit]:
        """The files without errors that are connected to this one, each after those it uses."""
        found = reachable(
            [unit], lambda one: [u for u in (*one.uses, *self._users[one]) if not u.error]
        )
        return sorted(found, key=self._order.__getitem__)

    def reject(self, group: Sequence[Unit], error: InputError) -> None:
        """Takes out of its group the file that a later pass found wrong, and those that use it."""
        path = error.diagnostic.span.source.path
        culprit = next((u for u in group if any(s.path == path for s in u.sources)), group[0])
        self._fail(culprit, error.diagnostic)
        self._fail_users(group)
        self._expose()

    def _fail_users(self, group: Sequence[Unit]) -> None:
        for unit in group:
            if not unit.error and (used := next((u for u in unit.uses if u.error), None)):
                self._fail(unit, Diagnostic(_depends_on(used), unit.uses[used]))

    @contextmanager
    def working_on(self, unit: Unit) -> Iterator[None]:
        """Whatever the file is to be rejected for is raised as an `InputError`."""
        with contained(unit.path) if self._resilient else nullcontext(), deep_recursion(unit.path):
            yield

    @contextmanager
    def _attempt(self, unit: Unit) -> Iterator[None]:
        try:
            with self.working_on(unit):
                yield
        except InputError as error:
            self._fail(unit, error.diagnostic)

    @contextmanager
    def _revision(self, unit: Unit) -> Iterator[None]:
        """An attempt on a file that others may have used already."""
        with self._attempt(unit):
            yield
        if unit.error:
            self._fail_users([*self._order])

    def _fail(self, unit: Unit, error: Diagnostic) -> None:
        unit.error = unit.error or error
        sources = unit.sources[:1]
        if not sources and os.path.isfile(unit.path):
            try:
                sources = [inputs.read(unit.path)]
            except InputError:  # so it may use any of its neighbours
                opens = [f"open {each.name}" for each in self.units if each.folder == unit.folder]
                sources = [Source(unit.path, os.fsencode(" ".join(opens)))]
        self._unchecked += [(unit, Span(each, 0, len(each.text))) for each in sources]

    def _infer(self, unit: Unit) -> None:
        if unit.error or unit in self._order:
            return
        shadowed = [
            name
            for name in self._ml.library_modules
            if name != "Stdlib" and self._beside(unit, name)
        ]
        neighbours = Neighbours(
            lambda name, span: self._find(unit, name, span),
            shadowed,
            lambda span: self._unchecked.append((unit, span)),
            lambda: [
                m for used in reachable(unit.uses, lambda u: u.uses) for m in used.typed.measures
            ],
        )
        start = time.process_time()
        self._waiting.append(unit)
        with self._attempt(unit):
            unit.module, unit.typed = self._ml.add_file(
                unit.file, unit.side, unit.interface, neighbours
            )
        self._waiting.pop()
        self._order[unit] = len(self._order)
        spent = time.process_time() - start
        unit.seconds["infer"] += spent
        if self._waiting:
            self._waiting[-1].seconds["infer"] -= spent

    def _beside(self, unit: Unit, name: str) -> Unit | None:
        return self._named.get(name, {}).get(unit.folder) if name != unit.name else None

    def _candidates(self, unit: Unit, name: str) -> list[Unit]:
        """The checked files that the name may mean in this one."""
        if name in (unit.name, "Stdlib"):
            return []
        if beside := self._beside(unit, name):
            return [beside]
        return [] if name in self._ml.library_modules else [*self._named.get(name, {}).values()]

    def _find(self, unit: Unit, name: str, span: Span) -> Module | str:
        candidates = self._candidates(unit, name)
        unchecked = name != unit.name and inputs.module_file([os.path.dirname(unit.path)], name)
        if len(candidates) == 1 and (candidates[0].folder == unit.folder or not unchecked):
            return self._use(candidates[0], span)
        if found := self._interface(name, span):
            return found
        if unchecked:
            if unchecked.endswith(".ml"):
                return f"{unchecked} is not being checked; name it too, or its folder"
            return f"to trust {unchecked}, add `-I {os.path.dirname(unchecked) or '.'}`"
        return f"it could be {' or '.join(each.path for each in candidates)}" if candidates else ""

    def _use(self, used: Unit, span: Span) -> Module:
        """The user is the file at hand, even in the body of a functor from another file."""
        user = self._waiting[-1]
        if used in self._waiting:
            cycle = self._waiting[self._waiting.index(used) :]
            paths = " -> ".join([each.path for each in (*cycle, used)])
            raise InputError(f"these files depend on each other: {paths}", span)
        self._infer(used)
        if used.error:
            raise InputError(_depends_on(used), span)
        if used not in user.uses:
            user.uses[used] = span
            self._users[used].append(user)
        return used.module

    def _interface(self, name: str, span: Span) -> Module | None:
        path = inputs.module_file(self.options.include, name, (".mli",))
        if path is None:
            return None
        if path not in self._interfaces:
            self._interfaces[path] = "depends on itself"
            neighbours = Neighbours(lambda name, span: self._interface(name, span) or "")
            try:
                items = parse_interface(inputs.read(path))
                self._interfaces[path] = self._ml.add_interface(name, items, neighbours)
            except InputError as error:
                at = error.diagnostic.span
                line, _ = at.source.position(at.start)
                self._interfaces[path] = f"has an error in line {line}: {error}"
        found = self._interfaces[path]
        if isinstance(found, str):
            raise InputError(f"`{name}` comes from {path}, which {found}", span)
        return found

    def _expose(self) -> None:
        """Code that is not checked may call whatever it mentions, with any arguments."""
        seen = set()
        while self._unchecked:
            user, span = self._unchecked.pop(0)
            if (span.source, span.start, span.end) in seen:
                continue
            seen.add((span.source, span.start, span.end))
            for name in dict.fromkeys(MODULE.findall(span.text)):
                for used in self._candidates(user, name):
                    if not used.error:
                        why = "has an error" if user.error else "has a part that is not supported"
                        with self._revision(used):
                            code = unknown_client(name, used.module, span)
                            used.hand_over(code, f"{user.path} {why}")

    def _check_declarations(self) -> None:
        """The files of one program must agree on its measures and invariants."""
        for unit in self.units:
            if unit.error or not (unit.typed.measures or unit.typed.invariants):
                continue
            group = self.group(unit)
            with self._revision(unit):
                check_agreement(unit.typed, [each.typed for each in group[: group.index(unit)]])

    def _check_entries(self) -> None:
        broken = [source.text for unit in self.units if unit.error for source in unit.sources[:1]]
        working = [unit for unit in self.units if not unit.error]
        for name in self.options.entries:
            if any(unit.named([name]) for unit in working):
                continue
            if not any(name.rpartition(".")[2] in text for text in broken):
                message = f"there is no top-level value `{name}` to be an entry"
                for unit in working:
                    unit.error = unit.error or inputs.file_error(unit.path, message).diagnostic


def _depends_on(unit: Unit) -> str:
    return f"`{unit.name}` comes from {unit.path}, which has an error"

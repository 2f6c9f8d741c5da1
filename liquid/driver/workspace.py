"""The files of one run: which of them make one program, and what else may use them."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import count
from typing import Protocol

from liquid.base.diagnostics import Diagnostic, InputError, contained
from liquid.base.files import canonical, file_error, interface_file, module_name
from liquid.base.graphs import reachable
from liquid.base.record import Record, replaced
from liquid.base.source import Span
from liquid.driver import inputs
from liquid.driver.assumed_flags import build_doubts, implicit_opens
from liquid.driver.resolution import Home, Interface, Resolution, UncheckedModule
from liquid.driver.roles import Roles
from liquid.driver.unchecked import Client, Clients
from liquid.driver.units import OTHER_FILES, Unit, deep_recursion
from liquid.ml import program as ml
from liquid.ml.skipping import unknown_client
from liquid.ocaml.trees import (
    UNIT,
    Compiled,
    Implementation,
    LibraryModule,
    Signature,
    Unknown,
    Visible,
)
from liquid.options import Options
from liquid.specs.placement import check_agreement
from liquid.syntax.parser import looks_unsupported, parse_interface
from liquid.typed.scope import Module, Neighbours

_Part = Unit | str | Signature  # a file, or the key of an interface


class _Described(Record):
    """A module that is known by its interface alone."""

    module: Module | str  # or why it cannot be used
    mentions: dict[str, Span]  # its users depend on these modules too


class Fallback(Protocol):
    """The compiler, as it serves the programs that the built-in front end cannot read whole."""

    def accepted(self, path: str) -> Collection[str]:
        """The files of that one's program for which it can give trees."""

    def trees(self, lacking: Sequence[Unit]) -> Mapping[str, Compiled]:
        """Those of the programs of these files."""


class Project:
    """Parses and infers all its files when it is made, each after those that it uses.

    `texts` stand in for what some of them hold. If it is `resilient`, an internal fault becomes
    the error of one file, rather than being raised. With `library_first`, no unchecked file hides
    a module of the library. The `compiled` files are read through the compiler, and may be more.

    At the first other file that cannot be read whole, its program is left to the `fallback`.
    """

    def __init__(
        self,
        paths: Sequence[str],
        options: Options,
        texts: Mapping[str, str | bytes] = {},
        resilient: bool = False,
        library_first: bool = False,
        compiled: Mapping[str, Compiled] = {},
        fallback: Fallback | None = None,
    ) -> None:
        self._fallback = fallback
        self._abandoned: set[str] = set()  # each has an error, until it is read again
        self._resilient, self._library_first = resilient, library_first
        self.rivals: dict[str, None] = {}  # unchecked files that hide the library only if linked
        merged = {path for each in compiled.values() for path in each.merged} - compiled.keys()
        further = [path for path in compiled if path not in paths]
        self.units = [Unit(e, compiled.get(e)) for e in (*paths, *further) if e not in merged]
        self.options = options
        self._ml = ml.Project()
        self._by_path = {unit.path: unit for unit in self.units}
        self._texts = texts
        self._names = Resolution(self.units, options.include, self._ml.library_modules)
        self._roles = Roles(self._names.homes, options)
        self._inputs: dict[Unit, inputs.Input] = {}
        self._parsed: set[Unit] = set()
        self._trials: dict[str, Project] = {}
        self._sought: dict[Unit, set[str]] = defaultdict(set)  # the modules that each depends on
        self._interfaces: dict[str | Signature, _Described] = {}  # an `.mli` is known by its path
        # Which files have used which of the project's own `_interfaces`, both ways.
        self._sharing: dict[_Part, dict[_Part, None]] = defaultdict(dict)
        self._interface_homes: list[Home] = []  # of those that are the project's
        self._waiting: list[Unit] = []  # those being inferred, each for the sake of the last
        self._order: dict[Unit, int] = {}
        self._ranks = count()
        self._users: dict[Unit, list[Unit]] = defaultdict(list)
        self._unchecked = Clients(self._names, texts)
        self._read(self.units)
        lacking = [each for each in self.units if each.needs_the_compiler]
        if fallback and lacking:
            self._read_again(fallback.trees(lacking))
        for unit in [each for each in self.units if each.whole and not (each.public or each.error)]:
            with self._revision(unit):
                unit.typed = self._ml.without_taken_offers(unit.module, unit.typed)
        self._check_declarations()
        self._unchecked.add_generated(self._interface_homes, self._dependents)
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

    def _read(self, units: Sequence[Unit]) -> None:
        for unit in [each for each in units if each not in self._inputs]:  # a pipe is read once
            with self._attempt(unit):
                self._inputs[unit] = self._input(unit)
        # The sooner a gap is found, the less work is dropped.
        for unit in units if self._fallback and len(units) > 1 else ():
            if not (unit.error or unit.compiled) and looks_unsupported(self._inputs[unit].program):
                self._prepare(unit)
        for unit in units:
            self._infer(unit)

    def _read_again(self, compiled: Mapping[str, Compiled]) -> None:
        """Reads these files through the compiler, and again all that was or may be connected to
        them. Any other program stays as it is."""
        if not (compiled or self._abandoned):
            return
        changed: list[_Part] = [e for e in self.units if e.error or e.path in compiled]
        stale = set(reachable(changed, self._connections))
        units = [each for each in self.units if each in stale]
        self._interfaces = {key: e for key, e in self._interfaces.items() if key not in stale}
        self._unchecked.forget(units)
        self._parsed.difference_update(units)
        for unit in units:
            unit.start_over(compiled.get(unit.path, unit.compiled))
            for table in self._order, self._users, self._sought:
                table.pop(unit, None)
        self._fallback = None
        self._read(units)

    def _connections(self, part: _Part) -> list[_Part]:
        files = [*part.uses, *self._users[part]] if isinstance(part, Unit) else []
        return [*files, *self._sharing[part]]

    def _input(self, unit: Unit) -> inputs.Input:
        texts = {unit.path: b""} if unit.generated else self._texts
        given = inputs.load(unit.path, self.options, texts)
        program = unit.generated or given.program
        return replaced(given, program=program if unit.listed else program.as_generated())

    def _prepare(self, unit: Unit) -> None:
        if unit.error or unit in self._parsed:
            return
        self._parsed.add(unit)
        with self._attempt(unit):
            self._parse(unit)
            self._roles.assign(unit)
        if unit.error or unit.file.has_unsupported_syntax:
            self._give_way(unit)

    def _parse(self, unit: Unit) -> None:
        try:
            unit.parse(self._inputs[unit])
        except InputError:
            if unit.compiled or not self._names.homes[unit].around.foreign_syntax:
                raise
            unit.give_up("files that only a preprocessor turns into OCaml")

    def _fail(self, unit: Unit, error: Diagnostic) -> None:
        unit.error = unit.error or error
        self._unchecked.add_broken(unit)

    def _give_way(self, unit: Unit) -> None:
        if not self._fallback or unit.compiled or unit.path in self._abandoned:
            return
        for path in self._fallback.accepted(unit.path):
            self._abandoned.add(path)
            left = file_error(path, "this file is left to the compiler").diagnostic
            self._by_path[path].error = self._by_path[path].error or left

    def _infer(self, unit: Unit) -> None:
        if unit.error or unit in self._order:
            return
        start = time.process_time()
        self._prepare(unit)
        if not unit.error:
            self._add(unit)
        if self._waiting:
            self._waiting[-1].seconds["infer"] -= time.process_time() - start

    def _add(self, unit: Unit) -> None:
        home, cause = self._names.homes[unit], f"{unit.path} has a part that is not supported"
        tree = unit.tree
        neighbours = Neighbours(
            partial(self._import, home, tree.around) if tree else partial(self._find, home),
            self._names.hidden(home),
            lambda span: self._unchecked.add(Client(home, span, cause)),
            lambda: [
                m for used in reachable(unit.uses, lambda u: u.uses) for m in used.typed.measures
            ],
            compiled=bool(tree),
        )
        opens = [] if unit.compiled else implicit_opens(unit.path, home)
        doubts = [] if unit.compiled else build_doubts(unit.given.program, home)
        file, interface = unit.file, unit.interface
        start = time.process_time()
        self._waiting.append(unit)
        with self._attempt(unit):
            unit.module, unit.typed = self._ml.add_file(
                replaced(file, items=(*doubts, *opens, *file.items)),
                unit.side,
                None if interface is None else (*opens, *interface),
                neighbours,
                unit.public,
                bool(unit.whole),
            )
            unit.add_doubts()
        self._waiting.pop()
        self._order[unit] = next(self._ranks)
        unit.seconds["infer"] += time.process_time() - start
        if unit.needs_the_compiler:
            self._give_way(unit)

    def _find(self, home: Home, name: str, span: Span) -> Module | str:
        self._sought[self._waiting[-1]].add(name)
        match meaning := self._names.meaning(home, name):
            case Unit():
                return self._use(meaning, span)
            case Interface():
                return self._interface(name, meaning, span)
            case UncheckedModule(_, path) if name in self._ml.library_modules:
                optional = None if home.around.built_by_dune else path
                if self._library_first or (optional and not self._compiles_against(optional)):
                    return self._ml.library_module(name, span)
                self.rivals |= {optional: None} if optional else {}
        return meaning.hint if meaning else ""

    def _import(self, home: Home | None, visible: Visible, name: str, span: Span) -> Module | str:
        """As `_find`, in compiled code. Only an annotation has a name with no stamp."""
        if name.endswith(UNIT):
            found = visible.find(name.removesuffix(UNIT))
        elif not (found := visible.written(name)) and home and self._waiting:
            return self._find(home, name, span)
        match found:
            case Implementation():
                return self._implementation(found, span)
            case Signature():
                return self._compiled_interface(found, span)
            case LibraryModule(short):
                return self._ml.library_module(short, span)
            case Unknown(hint, path):
                if path and module_name(path) in self._ml.library_modules:
                    self.rivals[path] = None
                return hint
        return ""

    def _implementation(self, module: Implementation, span: Span) -> Module | str:
        return self._use(self._by_path[module.path], span)

    def _compiled_interface(self, signature: Signature, span: Span) -> Module | str:
        """An installed library's is read piece by piece, as it is used."""
        from liquid.driver.reading import read_signature

        if signature.local:
            self._note_use(signature)
        if known := self._interfaces.get(signature):
            for other, at in list(known.mentions.items()):
                self._import(None, signature.around, other, at)
            return known.module
        mentions: dict[str, Span] = {}

        def find(other: str, at: Span) -> Module | str:
            mentions.update({other: span} if signature.local else {})
            return self._import(None, signature.around, other, span if signature.local else at)

        name = signature.cmi.module.removeprefix("Dune__exe__").replace("__", ".").rstrip(".")
        items, neighbours = read_signature(signature), Neighbours(find, compiled=True)
        self._interfaces[signature] = _Described("it depends on itself", {})
        module = self._ml.add_interface(name, items, neighbours, lazily=not signature.local)
        self._interfaces[signature] = _Described(module, mentions)
        return module

    def _note_use(self, interface: str | Signature) -> None:
        for user in self._waiting[-1:]:
            self._sharing[user][interface] = self._sharing[interface][user] = None

    def _compiles_against(self, path: str) -> bool:
        """Whether the file at hand may mean that one. A folder of scripts can have a `queue.ml`
        that is nothing like the library's, beside others that use the library's."""
        if path not in self._trials:
            texts = {u.path: e.program.text.encode("latin-1") for u, e in self._inputs.items()}
            paths = [*[unit.path for unit in self.units], path]
            options = replaced(self.options, entries=(), qualifiers=())
            self._trials[path] = _Trial(paths, options, {**self._texts, **texts})
        *units, neighbour = self._trials[path].units
        return bool(neighbour.error) or not units[self.units.index(self._waiting[-1])].error

    def _use(self, used: Unit, span: Span) -> Module:
        """The user is the file at hand, even in the body of a functor from another file."""
        if not self._waiting and used in self._order and not used.error:
            return used.module  # a later pass has looked at an installed library's type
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

    def _interface(self, name: str, interface: Interface, span: Span) -> Module:
        path, home = interface.path, self._names.home(interface.path) if interface.local else None
        if home:
            self._note_use(path)
        if known := self._interfaces.get(path):
            for other, at in list(known.mentions.items()):
                assert home
                self._find(home, other, at)
        else:
            self._interface_homes += [home] if home else []
            self._interfaces[path] = _Described("depends on itself", {})
            known = self._interfaces[path] = self._describe(name, path, home)
        if isinstance(known.module, str):
            raise InputError(f"`{name}` comes from {path}, which {known.module}", span)
        return known.module

    def _describe(self, name: str, path: str, home: Home | None) -> _Described:
        """With no `home`, it is another library's, which knows nothing of the checked files."""
        mentions: dict[str, Span] = {}

        def find(other: str, span: Span) -> Module | str:
            if home:
                mentions[other] = span
                return self._find(home, other, span)
            found = interface_file(self.options.include, other)
            return self._interface(other, Interface(found, local=False), span) if found else ""

        neighbours = Neighbours(find, self._names.hidden(home) if home else ())
        edited = [each for each in self._texts if canonical(each) == canonical(path)]
        try:
            items = parse_interface(inputs.current(edited[0] if edited else path, self._texts))
            opens = implicit_opens(path, home) if home else ()
            module = self._ml.add_interface(name, (*opens, *items), neighbours, lazily=False)
            return _Described(module, mentions)
        except InputError as error:
            at = error.diagnostic.span
            line, _ = at.source.position(at.start)
            return _Described(f"has an error in line {line}: {error}", {})

    def _dependents(self, module: str | None) -> set[Unit]:
        users = [unit for unit in self.units if module in self._sought[unit]]
        return set(reachable(users, self._users.__getitem__))

    def _expose(self) -> None:
        for client, name, used in self._unchecked.uses():
            with self._revision(used):
                self._hand_over(used, name, client)

    def _hand_over(self, used: Unit, name: str, client: Client) -> None:
        code, functors = unknown_client(name, used.module, client.span)
        used.hand_over(code, client.cause)
        self._waiting.append(used)
        try:
            used.typed = self._ml.with_exposed_functors(
                used.module, used.typed, functors, OTHER_FILES
            )
        finally:
            self._waiting.pop()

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
            if any(unit.has_value(name) for unit in working):
                continue
            if not any(name.rpartition(".")[2] in text for text in broken):
                message = f"there is no top-level value `{name}` to be an entry"
                for unit in working:
                    unit.error = unit.error or file_error(unit.path, message).diagnostic


class _Trial(Project):
    """Tells only which files OCaml would reject."""

    def _parse(self, unit: Unit) -> None:
        super()._parse(unit)
        unit.file, unit.side = replaced(unit.file, annotations=()), ()

    def _compiles_against(self, path: str) -> bool:
        return True


def _depends_on(unit: Unit) -> str:
    return f"`{unit.name}` comes from {unit.path}, which has an error"

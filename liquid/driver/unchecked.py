"""Code that is not checked, and so may use whatever it mentions in any way."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from liquid.base.diagnostics import InputError
from liquid.base.files import canonical, read, shown
from liquid.base.record import Record, replaced
from liquid.base.source import Source, Span
from liquid.driver import inputs
from liquid.driver.resolution import Home, Resolution
from liquid.driver.units import Unit
from liquid.ml.skipping import words_in
from liquid.ocaml.folders import Generated


def mentioned_modules(text: str) -> list[str]:
    """In code that is not understood, any capitalised word may be one, and `a.(i)` uses `Array`."""
    return [word for word in words_in(text) if word[:1].isupper()]


class Client(Record):
    """Code whose calls are not known."""

    home: Home
    span: Span
    cause: str  # why not, as a sentence starts


class Clients:
    """The unchecked code of a run, until it has been matched with the files that it may use."""

    def __init__(self, names: Resolution, texts: Mapping[str, str | bytes]) -> None:
        self._names, self._texts = names, texts
        self._waiting: list[Client] = []
        self._lone_interfaces: set[str] = set()  # that unchecked code mentions

    def add(self, client: Client) -> None:
        self._waiting.append(client)

    def forget(self, units: Iterable[Unit]) -> None:
        """Drops the code of these files."""
        homes = {self._names.homes[unit] for unit in units}
        self._waiting = [each for each in self._waiting if each.home not in homes]

    def add_broken(self, unit: Unit) -> None:
        """A file that has an error."""
        home, sources = self._names.homes[unit], unit.sources[:1]
        if not sources and os.path.isfile(unit.path):
            try:
                sources = [read(unit.path)]
            except InputError:  # so it may use any of its neighbours
                beside = [each.name for each in self._names.homes if each.folder == unit.folder]
                sources = [_opening(unit.path, beside)]
        if sources and home.around.opened:
            sources.append(_opening(unit.path, home.around.opened))
        self._waiting += [Client(home, whole(s), f"{unit.path} has an error") for s in sources]

    def add_generated(
        self, interfaces: Sequence[Home], dependents: Callable[[str | None], set[Unit]]
    ) -> None:
        """If its text is not known, a module may use any in sight that does not depend on it."""
        beside = self._without_trees()
        homes = {code: self._names.homes[units[0]] for code, units in beside.items()}
        for home in interfaces:
            homes = dict.fromkeys(home.around.generated, home) | homes
        for code, home in homes.items():
            home, path, units = replaced(home, module=code.name), shown(code.origin), beside[code]
            if code.text is None:
                later = dependents(code.name)
                named = [u for n in home.around.modules for u in self._names.candidates(home, n)]
                sources = [_opening(path, [u.name for u in (*units, *named) if u not in later])]
            else:
                text = Source(path, code.text.encode("latin-1", "replace"))
                sources = [text, _opening(path, home.around.opened or ())]
            cause = f"the code that is generated from {path} is not checked"
            self._waiting += [Client(home, whole(each), cause) for each in sources]

    def _without_trees(self) -> dict[Generated, list[Unit]]:
        """The generated modules that no build has supplied, each with the files beside it."""
        compiled = [unit for unit in self._names.homes if unit.compiled and unit.component]
        built = {(unit.name, unit.component.folder) for unit in compiled if unit.component}
        merged = {canonical(e) for unit in compiled if unit.compiled for e in unit.compiled.merged}
        read = merged | {canonical(unit.path) for unit in compiled}

        def is_missing(code: Generated, unit: Unit, home: Home) -> bool:
            if not (owner := unit.component):  # a tree cannot see into a file that has none
                return bool(home.around.owners) or (code.name, unit.folder) not in built
            if not code.name or code.origin in read:
                return False
            return owner.may_compile(code.name) and (code.name, owner.folder) not in built

        beside: dict[Generated, list[Unit]] = defaultdict(list)
        for unit, home in self._names.homes.items():
            for code in [each for each in home.around.generated if is_missing(each, unit, home)]:
                beside[code].append(unit)
        return beside

    def uses(self) -> Iterator[tuple[Client, str, Unit]]:
        """Each waiting client with each file that it may use, and its name for that file. A
        client that is added meanwhile is taken too."""
        seen = set()
        while self._waiting:
            client = self._waiting.pop(0)
            span, text = client.span, client.span.text
            if (span.source, span.start, span.end) in seen:
                continue
            seen.add((span.source, span.start, span.end))
            for name in mentioned_modules(text):
                self._add_interface(name, client)
                # After a dot, it may be a member of a library or of a subfolder.
                anywhere = self._names.named(name) if f".{name}" in text else []
                for used in dict.fromkeys([*self._names.candidates(client.home, name), *anywhere]):
                    own = (used.name, used.folder) == (client.home.module, client.home.folder)
                    if not (used.error or own):
                        yield client, name, used

    def _add_interface(self, name: str, client: Client) -> None:
        """An `.mli` with no `.ml` may be the client's way to other modules, by an alias."""
        provider = client.home.around.modules.get(name)
        if provider and provider.interface and not provider.implementation:
            path = shown(provider.interface)
            if path not in self._lone_interfaces:
                self._lone_interfaces.add(path)
                with suppress(InputError):
                    text = whole(inputs.current(path, self._texts))
                    self.add(Client(self._names.home(path), text, client.cause))


def whole(source: Source) -> Span:
    return Span(source, 0, len(source.text))


def _opening(path: str, modules: Iterable[str]) -> Source:
    """Code that may use all that the modules have."""
    return Source(path, os.fsencode(" ".join([f"open {name}" for name in modules])))

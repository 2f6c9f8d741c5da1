"""Which file a module's name means, where it is written."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Sequence

from liquid.base.files import interface_file, module_name, shown
from liquid.base.record import Record, replaced
from liquid.driver.units import Unit
from liquid.ocaml.layout import Layout, Surroundings


class Home(Record):
    """A source file, checked or not, as the place where names are written."""

    module: str | None
    folder: str
    around: Surroundings


class Interface(Record):
    """A module that is known by its `.mli` alone."""

    path: str
    local: bool  # it is the project's, and not from an `-I` folder


class UncheckedModule(Record):
    """A module whose code is out of sight."""

    hint: str
    implementation: str | None = None


class Resolution:
    def __init__(
        self, units: Sequence[Unit], include: Sequence[str], library: Collection[str]
    ) -> None:
        self._layout, self._library = Layout(), library
        self._include = include
        self._named: dict[str, dict[str, Unit]] = defaultdict(dict)  # by module, then by folder
        for unit in sorted(units, key=_is_variant):
            self._named[unit.name].setdefault(unit.folder, unit)
        self.homes = {unit: replaced(self.home(unit.path), module=unit.name) for unit in units}
        self._included = {name for each in include for name in self._layout.modules_in(each)}

    def home(self, path: str) -> Home:
        folder = os.path.realpath(os.path.dirname(path))
        return Home(module_name(path), folder, self._layout.around(path))

    def hidden(self, home: Home) -> list[str]:
        """The library's modules whose names may mean something else there."""
        return [
            name
            for name in self._library
            if _may_be_a_file(home, name)
            and (name in home.around.modules or name in self._included or self._beside(home, name))
        ]

    def meaning(self, home: Home, name: str) -> Unit | Interface | UncheckedModule | None:
        """Of a name that is not the library's, or is `hidden`."""
        provider, candidates = home.around.modules.get(name), self._checked(home, name)
        if name == home.module:
            provider = None
        elif provider and provider.contested:
            return UncheckedModule(
                f"it may be that of {shown(provider.path)}, or another of its name"
            )
        elif provider and not provider.certain and name in self._library:
            return UncheckedModule(f"it may be the library's, or that of {shown(provider.path)}")
        if len(candidates) == 1:
            return candidates[0]
        if path := self.included(name):
            return Interface(path, local=False)
        if provider is None:
            paths = " or ".join([each.path for each in self.candidates(home, name)])
            if paths and not candidates:
                return UncheckedModule(f"no `dune` file puts {paths} in sight")
            return UncheckedModule(f"it could be {paths}") if paths else None
        if provider.implementation:
            hint = f"{shown(provider.path)} is not being checked; name it too, or its folder"
            return UncheckedModule(hint, provider.implementation)
        if provider.interface:
            return Interface(shown(provider.interface), local=True)
        return UncheckedModule(f"it is generated from {shown(provider.path)}, and is not checked")

    def candidates(self, home: Home, name: str) -> list[Unit]:
        """The checked files that the name may mean there, erring towards more."""
        if not _may_be_a_file(home, name):
            return []
        provider, beside = home.around.modules.get(name), self._beside(home, name)
        if provider.contested if provider else not (beside or name in self._library):
            return self.named(name)
        return [*dict.fromkeys([*self._checked(home, name), *filter(None, [beside])])]

    def _checked(self, home: Home, name: str) -> list[Unit]:
        """Those that the compiler would find. Under dune, no file out of sight is among them."""
        if not _may_be_a_file(home, name):
            return []
        if provider := home.around.modules.get(name):
            found = self._named[name].get(os.path.dirname(provider.implementation or ""))
            found = found if provider.implementation else self._beside(home, name)
            return [found] if found and not _is_variant(found) else []
        if beside := self._beside(home, name):
            return [beside]
        return [] if name in self._library or home.around.built_by_dune else self.named(name)

    def included(self, name: str) -> str | None:
        """The `.mli` of that name in an `-I` folder."""
        return interface_file(self._include, name) if name in self._included else None

    def named(self, name: str) -> list[Unit]:
        return [*self._named.get(name, {}).values()]

    def _beside(self, home: Home, name: str) -> Unit | None:
        return self._named.get(name, {}).get(home.folder)


def _may_be_a_file(home: Home, name: str) -> bool:
    """A `stdlib.ml` can be linked with the library only under another name, which dune gives it."""
    if name == "Stdlib" and not (home.around.built_by_dune and name in home.around.modules):
        return False
    return name != home.module and not home.around.in_the_library


def _is_variant(unit: Unit) -> bool:
    """`clock.unix.ml` becomes `Clock` only if the build copies it."""
    return os.path.basename(unit.path).count(".") > 1

"""The modules that a workspace's own libraries show, as far as its `dune` files tell."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from liquid.base.files import module_name
from liquid.base.graphs import reachable
from liquid.base.record import Record
from liquid.ocaml.dune import stanzas
from liquid.ocaml.dune.files import DuneFiles, is_root, workspace_root
from liquid.ocaml.dune.sexp import atoms
from liquid.ocaml.dune.stanzas import Stanza
from liquid.ocaml.folders import Folders, Provider, together, uncertain


class _Library(Record):
    stanza: Stanza
    folder: str


class Libraries:
    def __init__(self, dune: DuneFiles, folders: Folders) -> None:
        self._dune, self._folders = dune, folders
        self._libraries = cache(self._find_libraries)

    def modules_for(self, builds: Sequence[Stanza], folder: str) -> dict[str, Provider]:
        """Those that the stanzas of the folder can name."""
        root = self._dune.above(folder)[-1]

        def named(names: Sequence[str], user: str) -> list[_Library]:
            """Another project's library is known only by its public name."""
            return [
                each
                for name in names
                for each in self._libraries(root).get(name, ())
                if name in atoms(each.stanza.get("public_name"))
                or self._dune.above(each.folder)[-1] == self._dune.above(user)[-1]
            ]

        def needs(library: _Library) -> list[_Library]:
            return named(_used_libraries([library.stanza]), library.folder)

        if not is_root(root):
            return {}
        virtual = named([name for b in builds for name in atoms(b.get("implements"))], folder)
        found = []
        for library in reachable(named(_used_libraries(builds), folder), needs):
            stanza, home = library.stanza, library.folder
            own = together(
                [self._folders.read(each).modules for each in self._folders.compiled_with(home)]
            )
            own = {m: p for m, p in own.items() if stanzas.compiles(stanza, m) is not False}
            if stanza.get("wrapped") in (None, ("true",)) and library not in virtual:
                name = module_name("".join(_library_names(stanza)[:1]))
                own = {name: own.get(name, Provider(origin=stanza.path))}
            found.append(uncertain(own))
        return together(found)

    def _find_libraries(self, root: str) -> dict[str, list[_Library]]:
        """The workspace's libraries, by each of their names."""
        found: dict[str, list[_Library]] = {}
        for folder in reachable([root, workspace_root(root)], self._dune.built_subfolders):
            for library in [_Library(e, folder) for e in self._folders.stanzas(folder)]:
                for name in _library_names(library.stanza):
                    found.setdefault(name, []).append(library)
        return found


def _library_names(stanza: Stanza) -> list[str]:
    if stanza.kind != "library":
        return []
    return [*atoms(stanza.get("name")), *atoms(stanza.get("public_name"))]


def _used_libraries(builds: Sequence[Stanza]) -> list[str]:
    return [n for e in builds for field in ("libraries", "implements") for n in atoms(e.get(field))]

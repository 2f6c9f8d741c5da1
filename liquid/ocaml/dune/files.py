"""Finding the stanzas that apply to a folder, wherever they are written."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from liquid.base.diagnostics import InputError
from liquid.base.files import listing, read
from liquid.ocaml.dune import sexp
from liquid.ocaml.dune.stanzas import Stanza, is_data, looks_into

UNREAD = "unread"  # the kind of a stanza that stands for others, which only dune can find out
MAX_INCLUDES = 20  # in a chain, which may be a cycle


class DuneFiles:
    """Reads each file once. Folders are given by their absolute paths."""

    def __init__(self) -> None:
        self._written: dict[str, list[Stanza]] = {}
        self._above: dict[str, list[str]] = {}

    def stanzas(self, folder: str) -> list[Stanza]:
        """A folder's stanzas: those of its `dune` file, and of any `subdir` further up."""
        found: list[Stanza] = []
        for outer in self.above(folder):
            found += _addressed(self._file(outer, "dune"), os.path.relpath(folder, outer))
        return found

    def above(self, folder: str) -> list[str]:
        """The folder and those around it, up to its project's root."""
        if folder not in self._above:
            parent = os.path.dirname(folder)
            last = parent == folder or is_root(folder)
            self._above[folder] = [folder, *([] if last else self.above(parent))]
        return self._above[folder]

    def workspace(self, folder: str) -> list[Stanza]:
        parent = os.path.dirname(folder)
        outer = self.workspace(parent) if parent != folder else []
        return outer or self._file(folder, "dune-workspace")

    def subfolders(self, folder: str) -> list[str]:
        """The subfolders that dune looks into. A link back to an outer one is left out."""
        names = [n for n in listing(folder) if os.path.isdir(os.path.join(folder, n))]
        said = self.stanzas(folder) if names else []
        found = [os.path.join(folder, name) for name in names if looks_into(said, name)]
        links = [path for path in found if os.path.islink(path)]
        around = {os.path.realpath(each) for each in self.above(folder)} if links else ()
        return [path for path in found if path not in links or os.path.realpath(path) not in around]

    def built_subfolders(self, folder: str) -> list[str]:
        """The subfolders whose `dune` files dune reads."""
        found = self.subfolders(folder)
        said = self.stanzas(folder) if found else []
        return [path for path in found if not is_data(said, os.path.basename(path))]

    def dialects(self, folder: str) -> list[str]:
        """The suffixes of the further kinds of file that its project turns into OCaml."""
        project = self._file(self.above(folder)[-1], "dune-project")
        parts = [part for e in project if e.kind == "dialect" for part in sexp.lists(e.fields)]
        return [f".{e}" for p in parts if sexp.head(p) == "extension" for e in sexp.atoms(p[1:])]

    def _file(self, folder: str, name: str) -> list[Stanza]:
        path = os.path.join(folder, name)
        if path not in self._written:
            self._written[path] = list(_read(path, 0)) if os.path.isfile(path) else []
        return self._written[path]


def is_root(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "dune-project"))


def workspace_root(root: str) -> str:
    """The outermost folder that dune builds along with the project that has this root."""
    parent = os.path.dirname(root)
    while parent != (outer := os.path.dirname(parent)):
        if is_root(parent) or os.path.isfile(os.path.join(parent, "dune-workspace")):
            root = parent
        parent = outer
    return root


def _read(path: str, depth: int) -> Iterator[Stanza]:
    try:  # a file in OCaml's syntax starts with a comment, which is no stanza
        items = sexp.parse(read(path)) if os.path.isfile(path) else [UNREAD]
    except InputError:
        items = [UNREAD]
    return _stanzas(items, path, depth)


def _stanzas(items: Sequence[sexp.Sexp], path: str, depth: int) -> Iterator[Stanza]:
    for item in items:
        match item:
            case ("include", str(name)) if depth < MAX_INCLUDES:
                yield from _read(os.path.join(os.path.dirname(path), name), depth + 1)
            case (str(kind), *fields) if kind not in ("include", "dynamic_include", "*"):
                yield Stanza(kind, tuple(fields), path)
            case _:
                yield Stanza(UNREAD, (), path)
                return


def _addressed(stanzas: Sequence[Stanza], relative: str) -> Iterator[Stanza]:
    """The stanzas that apply to the folder at `relative`, a path from their own folder."""
    for stanza in stanzas:
        match stanza.kind, stanza.fields:
            case "subdir", (str(inner), *items):
                rest = os.path.relpath(relative, inner or ".")
                if not rest.startswith(".."):
                    yield from _addressed(list(_stanzas(items, stanza.path, 1)), rest)
            case _ if relative == ".":
                yield stanza

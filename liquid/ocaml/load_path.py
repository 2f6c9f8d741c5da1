"""Finding the module behind the name of a compilation unit, as the compiler did."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cache

from liquid.ocaml.exporter import Exporter
from liquid.ocaml.trees import (
    UNIT,
    Cmi,
    Cmt,
    CompilerError,
    Import,
    LibraryModule,
    Signature,
    Unknown,
    only,
)
from liquid.specs.library_files import library_modules


class Imports:
    """Finds the `.cmi` files of one run. `own` has the project's modules, by their folders."""

    def __init__(self, exporter: Exporter) -> None:
        self.exporter = exporter
        self.own: dict[str, dict[str, Import]] = {}
        self.installed = cache(self._installed)
        self.folders: dict[str, None] = {}  # all that any file has on its load path
        self._described = library_modules()

    def _installed(self, folder: str, name: str) -> Import | None:
        paths = [os.path.join(folder, f"{each}.cmi") for each in (name[0].lower() + name[1:], name)]
        if not (path := next(filter(os.path.isfile, paths), None)):
            return None
        is_ocamls = _is_part_of_ocaml(folder)
        if is_ocamls and (short := name.removeprefix("Stdlib__")) in self._described:
            return LibraryModule(short)
        internal = is_ocamls and name.startswith(("Camlinternal", "Stdlib__"))
        try:
            cmi = self.exporter.interface(path)
        except CompilerError as error:
            return Unknown(str(error))
        return Signature(cmi, LoadPath(self, [folder], cmi.imports), internal=internal)


def _is_part_of_ocaml(folder: str) -> bool:
    """Debian installs other libraries in further subfolders of OCaml's own."""
    outer, name = os.path.split(folder)
    home = outer if name in ("unix", "str", "threads") else folder
    return os.path.isfile(os.path.join(home, "stdlib.cmi"))


class LoadPath:
    """The meaning of each compilation unit's name, for a file that has these `digests` of them."""

    def __init__(
        self,
        imports: Imports,
        folders: Sequence[str],
        digests: Sequence[tuple[str, list[str]]],
        opened: Sequence[str] = (),
    ) -> None:
        self._imports, self._folders, self._opened = imports, folders, opened
        self._digests = {name: only(digest) for name, digest in digests}
        imports.folders |= dict.fromkeys(folders)

    def find(self, name: str) -> Import | None:
        """A library's types can name modules that are not on its user's load path."""
        return self._in([*self._folders, *self._imports.folders], name)

    def _in(self, folders: Sequence[str], name: str) -> Import | None:
        imports = self._imports
        for folder in folders:
            own = imports.own.get(folder)
            found = imports.installed(folder, name) if own is None else own.get(name)
            digest = isinstance(found, Signature) and not found.local and digest_of(found.cmi)
            if digest and self._digests.get(name) not in (None, digest):
                return Unknown("it has changed since its users were compiled")
            if found:
                return found
        return None

    def aliases(self, unit: str) -> Mapping[str, str]:
        name = unit.removesuffix(UNIT)
        owners = [self._imports.own.get(each, {}) for each in self._folders if name != unit]
        found = next((each[name] for each in owners if name in each), None)
        return found.aliases if isinstance(found, Signature) else {}

    def written(self, name: str) -> Import | None:
        renamed = [self.aliases(each + UNIT).get(name) for each in reversed(self._opened)]
        return self._in(self._folders, next(filter(None, renamed), name).removesuffix(UNIT))


def digest_of(file: Cmi | Cmt) -> str | None:
    """That of its own interface."""
    return next((only(digest) for name, digest in file.imports if name == file.module), None)

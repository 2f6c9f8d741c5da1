"""The texts that the compiler gets for files that no build has compiled, and what they use."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache

from liquid.base.diagnostics import InputError
from liquid.driver import inputs
from liquid.driver.footprint import Footprint
from liquid.driver.resolution import Interface, Resolution, UncheckedModule
from liquid.driver.units import Unit
from liquid.ml.library import Library
from liquid.ocaml.dune.context import ADVICE, workspace_of
from liquid.ocaml.folders import TRANSLATED
from liquid.ocaml.loose import File
from liquid.ocaml.trees import Unknown
from liquid.options import FrontEnd, Options

# With no ppx, the compiler accepts such a file, but leaves out some of its code.
_DERIVING = re.compile(r"\[@@\s*deriving\b")


class LooseSources:
    """Names mean what they do to the built-in front end."""

    def __init__(
        self,
        paths: Sequence[str],
        options: Options,
        texts: Mapping[str, str | bytes],
        library_first: bool,
        footprint: Footprint,
    ) -> None:
        self._paths, self._texts, self._library_first = paths, texts, library_first
        self._footprint = footprint
        self._is_forced = options.front_end == FrontEnd.OCAML
        self._library = Library().modules
        self._names = Resolution([*map(Unit, paths)], options.include, self._library)
        self._home, self._file = cache(self._names.home), cache(self._read)

    def checked(self) -> dict[str, File | Unknown]:
        """Those of the `paths`, but for any that the compiler cannot be given."""
        found = {}
        for path in self._paths:
            with suppress(InputError):  # the file gets that error in any case
                if self._exists(path) and not path.endswith(TRANSLATED):
                    inputs.current(path, self._texts)
                    found[path] = self._file(path)
        return found

    def resolve(self, user: File, name: str) -> File | Unknown | None:
        if not user.local:
            path = self._names.included(name)
            return self._file(path, False) if path and not _is_built(path) else None
        home, in_library = self._home(user.path), name in self._library
        if in_library and name not in self._names.hidden(home):
            return None
        match self._names.meaning(home, name):
            case Unit() as unit:
                return self._file(unit.path)
            case Interface(path, local):
                return self._file(path, local) if local or not _is_built(path) else None
            case UncheckedModule(hint, path):
                if in_library and self._library_first:
                    return None
                return self._file(path, True, hint) if path else Unknown(hint)
        return Unknown(f"a file hides the library's `{name}`") if in_library else None

    def _exists(self, path: str) -> bool:
        return path in self._texts or os.path.isfile(path)

    def _read(self, path: str, local: bool = True, hint: str | None = None) -> File | Unknown:
        """With a `hint`, the file is not checked."""
        home, interface = self._home(path), os.path.splitext(path)[0] + ".mli"
        around = home.around
        if hint is not None or path == interface:
            self._footprint.paths.update([path, interface])
            if around.built_by_dune:  # what its names mean depends on further stanzas
                self._footprint.add_sources(workspace_of(home.folder) or home.folder)
        if path.endswith(TRANSLATED) or (local and (around.doubts or around.opened)):
            return Unknown(f"only dune can compile {path}; {ADVICE}")
        try:
            code = None if path == interface else inputs.current(path, self._texts)
            types = inputs.current(interface, self._texts) if self._exists(interface) else None
        except InputError as error:
            return Unknown(f"{path}: {error}")
        if code and _DERIVING.search(code.text) and not self._is_forced:
            return Unknown(f"{path} needs a ppx")
        return File(path, code, types, None if hint is None else Unknown(hint, path), local)


def _is_built(interface: str) -> bool:
    """Whether the compiler can take an installed library's module as it is."""
    return os.path.isfile(interface.removesuffix(".mli") + ".cmi")

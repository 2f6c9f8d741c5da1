"""Getting the compiler's trees for the files of a run: from dune's build, or by compiling them."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache

from liquid.base.diagnostics import InputError
from liquid.base.files import canonical
from liquid.base.graphs import reachable
from liquid.base.record import replaced
from liquid.driver import inputs
from liquid.driver.resolution import Interface, Resolution, UncheckedModule
from liquid.driver.units import Unit
from liquid.ml.library import Library
from liquid.ocaml.compiler import Compiler
from liquid.ocaml.dune.build import ADVICE, UNSAVED, Build
from liquid.ocaml.dune.context import Context, locate
from liquid.ocaml.exporter import Exporter
from liquid.ocaml.layout import Layout, shown
from liquid.ocaml.load_path import Imports
from liquid.ocaml.loose import File, LooseFiles
from liquid.ocaml.trees import Compiled, Implementation, Rejection, Tree, Unbuilt, Unknown
from liquid.options import FrontEnd, Options

# With no ppx, the compiler accepts such a file, but leaves out some of its code.
_DERIVING = re.compile(r"\[@@\s*deriving\b")


class Compilation:
    """Its results are by path, as the run's `paths` spell them. Raises `CompilerError`."""

    def __init__(
        self,
        ocamlc: str,
        paths: Sequence[str],
        options: Options,
        texts: Mapping[str, str | bytes],
        layout: Layout,
        library_first: bool,
    ) -> None:
        self._imports = Imports(Exporter(Compiler(ocamlc)))
        self._paths, self._options, self._texts = paths, options, texts
        self._layout, self._library_first = layout, library_first
        self._is_forced = options.front_end == FrontEnd.OCAML

    def __enter__(self) -> Compilation:
        self._scratch = tempfile.TemporaryDirectory(prefix="liquid-")
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def from_dune(self, built: Sequence[str]) -> dict[str, Compiled]:
        """Those of the workspaces that have the `built` files."""
        contexts: dict[str, Context] = {}
        for path in built:
            found = locate(os.path.dirname(canonical(path)))
            assert found
            contexts[found[0].folder] = found[0]
        return {path: e for context in contexts.values() for path, e in self._of(context).items()}

    def _of(self, context: Context) -> dict[str, Compiled]:
        wanted = {self._layout.in_sources(path): path for path in self._paths}
        wanted = {source: path for source, path in wanted.items() if context.has(source)}
        edits = {canonical(path): inputs.current(path, self._texts) for path in self._texts}

        def is_excluded(path: str) -> bool:
            return path not in wanted and inputs.is_left_out(path, self._options, self._layout)

        def spelt(path: str) -> str:
            return wanted.get(path) or (path if os.path.isabs(self._paths[0]) else shown(path))

        scratch = tempfile.mkdtemp(dir=self._scratch.name)
        build = Build(context, self._imports, self._layout, edits, is_excluded, spelt, scratch)
        files = build.files(wanted)
        by_spelling = {spelt(path): path for path in files}

        def needs(path: str) -> list[str]:
            """Those of its own component, whose checks depend on how it calls them."""
            tree = files[path].tree
            found = [*map(tree.around.find, tree.imported)] if isinstance(tree, Tree) else []
            used = [by_spelling[each.path] for each in found if isinstance(each, Implementation)]
            return [each for each in used if files[each].component is files[path].component]

        listed = set(reachable(wanted.keys() & files.keys(), needs))
        return {
            spelt(path): replaced(
                each, listed=path in listed and not each.generated and not is_excluded(path)
            )
            for path, each in files.items()
            if each.tree is not UNSAVED or self._is_forced or not path.endswith(".ml")
        }

    def of_loose_files(
        self, compiled: Collection[str], lacking: Collection[str]
    ) -> dict[str, Compiled]:
        """Those of the programs that have a `lacking` file, but for the `compiled` files."""
        units = [Unit(path) for path in self._paths if path not in compiled]
        library = Library().modules
        names = Resolution(units, self._options.include, library)
        home = cache(names.home)
        results: dict[str, Tree | Rejection | Unbuilt] = {}

        @cache
        def file_at(path: str, local: bool = True, hint: str | None = None) -> File | Unknown:
            around = home(path).around
            if local and (around.doubts or around.opened):
                return Unknown(f"only dune can compile {path}; {ADVICE}")
            interface = os.path.splitext(path)[0] + ".mli"
            has_interface = interface in self._texts or os.path.isfile(interface)
            try:
                code = None if path == interface else inputs.current(path, self._texts)
                types = inputs.current(interface, self._texts) if has_interface else None
            except InputError as error:
                return Unknown(f"{path}: {error}")
            if code and _DERIVING.search(code.text) and not self._is_forced:
                return Unknown(f"{path} needs a ppx")
            return File(path, code, types, None if hint is None else Unknown(hint, path), local)

        def resolve(user: File, name: str) -> File | Unknown | None:
            if not user.local:
                path = names.included(name)
                return file_at(path, False) if path and not _is_built(path) else None
            if name in library and name not in names.hidden(home(user.path)):
                return None
            match names.meaning(home(user.path), name):
                case Unit() as unit:
                    return file_at(unit.path)
                case Interface(path, local):
                    return file_at(path, local) if local or not _is_built(path) else None
                case UncheckedModule(hint, path):
                    if name in library and self._library_first:
                        return None
                    return file_at(path, True, hint) if path else Unknown(hint)
            return Unknown(f"a file hides the library's `{name}`") if name in library else None

        files = {}
        for unit in units:
            with suppress(InputError):  # the file gets that error in any case
                if os.path.isfile(unit.path) or unit.path in self._texts:
                    inputs.current(unit.path, self._texts)
                    if isinstance(file := file_at(unit.path), File):
                        files[unit.path] = file
                    else:
                        results[unit.path] = Unbuilt(file.hint)
        scratch = tempfile.mkdtemp(dir=self._scratch.name)
        loose = LooseFiles(self._imports, resolve, self._options.include, scratch)
        program = loose.connected([*files.values()], [files[e] for e in lacking if e in files])
        results |= {file.path: tree for file, tree in loose.trees(program).items()}
        version = self._imports.exporter.compiler.version
        return {path: Compiled(each, version) for path, each in results.items()}


def _is_built(interface: str) -> bool:
    """Whether the compiler can take an installed library's module as it is."""
    return os.path.isfile(interface.removesuffix(".mli") + ".cmi")

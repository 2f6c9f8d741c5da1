"""Getting the compiler's trees for the files of a run: from dune's build, or by compiling them."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from liquid.base.files import canonical, shown
from liquid.base.graphs import reachable
from liquid.base.record import replaced
from liquid.driver import inputs
from liquid.driver.cache import Cache, digest
from liquid.driver.footprint import Footprint
from liquid.driver.loose_sources import LooseSources
from liquid.ocaml.compiler import Compiler
from liquid.ocaml.dune.build import Build
from liquid.ocaml.dune.context import Context, locate
from liquid.ocaml.dune.freshness import UNSAVED
from liquid.ocaml.exporter import Exporter, Products
from liquid.ocaml.layout import Layout
from liquid.ocaml.load_path import Imports
from liquid.ocaml.loose import File, LooseFiles
from liquid.ocaml.trees import Compiled, Implementation, Tree, Unbuilt, Unknown
from liquid.options import FrontEnd, Options


class _TreeMemory:
    def __init__(self) -> None:
        self._cache = Cache()

    def recall(self, key: Sequence[str]) -> Products:
        entry = self._cache.get(digest(["trees", *key]))
        return entry if isinstance(entry, dict) else {}

    def keep(self, key: Sequence[str], products: Products) -> None:
        self._cache.put(digest(["trees", *key]), products)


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
        footprint: Footprint,
    ) -> None:
        compiler = Compiler(ocamlc)
        exporter = Exporter(compiler, _TreeMemory() if options.cache else None)
        self._imports, self._footprint = Imports(exporter), footprint
        footprint.configuration = compiler.configuration
        self._paths, self._options, self._texts = paths, options, texts
        self._layout, self._library_first = layout, library_first
        self._is_forced = options.front_end == FrontEnd.OCAML
        self._built: dict[str, Compiled] = {}

    def __enter__(self) -> Compilation:
        self._scratch = tempfile.TemporaryDirectory(prefix="liquid-")
        return self

    def __exit__(self, *_: object) -> None:
        folders = self._imports.folders
        self._footprint.paths.update([e for e in folders if not e.startswith(self._scratch.name)])
        self._scratch.cleanup()

    def from_dune(self, built: Sequence[str]) -> dict[str, Compiled]:
        """Those of the workspaces that have the `built` files."""
        contexts: dict[str, Context] = {}
        for path in built:
            found = locate(os.path.dirname(canonical(path)))
            assert found
            contexts[found[0].folder] = found[0]
        for context in contexts.values():
            self._built |= self._of(context)
        return self._built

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
        self._note_workspace(context, files.values())
        by_spelling = {spelt(path): path for path in files}

        def needs(path: str) -> list[str]:
            """Those of its own component, whose checks depend on how it calls them."""
            tree = files[path].tree
            found = [*map(tree.around.find, tree.imported)] if isinstance(tree, Tree) else []
            used = [by_spelling[each.path] for each in found if isinstance(each, Implementation)]
            return [each for each in used if files[each].component is files[path].component]

        asked = [p for p, e in files.items() if p in wanted or set(e.merged) & set(self._paths)]
        listed = set(reachable(asked, needs))
        return {
            spelt(path): replaced(
                each,
                listed=path in listed
                and not each.generated
                and (path in asked or not is_excluded(path)),
            )
            for path, each in files.items()
            if each.tree is not UNSAVED or self._is_forced or not path.endswith(".ml")
        }

    def _note_workspace(self, context: Context, files: Iterable[Compiled]) -> None:
        """Any file that dune has copied can make a tree stale, as can the time of its last run."""
        paths = self._footprint.paths
        self._footprint.add_sources(context.root)
        paths.add(os.path.dirname(context.folder))
        for folder, _, _ in os.walk(context.folder):
            paths.update([folder, context.source_of(folder)])
        for component in {each.component for each in files if each.component}:
            paths.update(self._layout.settings_files(component))

    def type_program(self, path: str) -> list[str]:
        """Has the compiler type the program of a loose file. Returns the files that it accepts."""
        loose, found = self._loose
        if not isinstance(file := found.get(path), File):
            return []
        failures = loose.compile(loose.connected([file]))
        return [each.path for each, failure in failures.items() if not failure]

    def of_loose_files(self, lacking: Collection[str]) -> dict[str, Compiled]:
        """Those of the programs that have a `lacking` file, but for those from dune."""
        if not lacking:
            return {}
        loose, found = self._loose
        program = loose.connected([e for e in map(found.get, lacking) if isinstance(e, File)])
        version = self._imports.exporter.compiler.version
        return {
            path: Compiled(Unbuilt(each.hint), version)
            for path, each in found.items()
            if isinstance(each, Unknown)
        } | {file.path: Compiled(tree, version) for file, tree in loose.trees(program).items()}

    @cached_property
    def _loose(self) -> tuple[LooseFiles, dict[str, File | Unknown]]:
        paths = [path for path in self._paths if path not in self._built]
        sources = LooseSources(
            paths, self._options, self._texts, self._library_first, self._footprint
        )
        found = sources.checked()
        files = [each for each in found.values() if isinstance(each, File)]
        scratch = tempfile.mkdtemp(dir=self._scratch.name)
        include = self._options.include
        return LooseFiles(files, self._imports, sources.resolve, include, scratch), found

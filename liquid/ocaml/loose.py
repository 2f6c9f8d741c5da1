"""Having the compiler type files that no build has compiled, in a temporary folder."""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
from base64 import b64decode, b64encode
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache

from liquid.base.files import listing, module_name
from liquid.base.graphs import components, reachable
from liquid.base.record import Record, replaced
from liquid.base.source import Source
from liquid.ocaml.exporter import digest, digest_of_file
from liquid.ocaml.load_path import Imports, LoadPath
from liquid.ocaml.trees import (
    Cmi,
    Cmt,
    Implementation,
    Import,
    Rejection,
    Signature,
    Tree,
    Unbuilt,
    Unknown,
)

_BUNDLED = ("unix", "str", "threads")
# The compiler needs the real modules of these names. Those that no module can have are here too.
_RESERVED = re.compile(r"Stdlib|Camlinternal.*|Std_exit|[^A-Z].*|.*[^\w'].*|", re.ASCII | re.DOTALL)


class File(Record):
    """A module's sources. It has at least one."""

    path: str
    implementation: Source | None
    interface: Source | None
    unchecked: Unknown | None = None  # it is compiled only so that its users can be
    local: bool = True


# What a module's name means in a file: another file, something that cannot be compiled, or neither.
Resolve = Callable[[File, str], File | Unknown | None]


class LooseFiles:
    """Each file is compiled in a folder of its own, so that it sees only those that it uses.

    One is not compiled again if its text and the interfaces that it sees are as in the last run.
    """

    def __init__(
        self,
        files: Sequence[File],
        imports: Imports,
        resolve: Resolve,
        include: Sequence[str],
        scratch: str,
    ) -> None:
        self._imports, self._resolve, self._scratch = imports, resolve, scratch
        self._exporter, self._compiler = imports.exporter, imports.exporter.compiler
        self._include = [os.path.abspath(each) for each in include]
        self._folder = cache(self._write)
        self._uses: dict[File, list[File | Unknown]] = {}
        self._named: dict[File, Collection[str]] = {}  # the modules that each one names
        self._outcomes: dict[File, Rejection | Unbuilt | None] = {}
        library = self._compiler.library
        self._installed = [*self._include, *[os.path.join(library, e) for e in _BUNDLED]]
        imports.folders |= dict.fromkeys([*self._installed, library])
        self._checked = {file: index for index, file in enumerate(files)}
        self._paths = [file.path for file in files]
        self._earlier = self._exporter.recall(self._paths)
        self._printed: dict[File, list[str]] = {}  # the exporter's lines for its `_outputs`
        self._libraries = digest(repr([*map(_stamps, [*self._installed, library])]).encode())
        self._interface_digest = cache(lambda file: digest_of_file(self._output(file, ".cmi")))
        self._in_sight = cache(lambda file: reachable(self._files_used(file), self._files_used))
        self._find_uses(files)
        self._links: dict[File, list[File]] = {file: [] for file in self._uses}
        for file in self._uses:
            for used in self._files_used(file):
                self._links[file].append(used)
                self._links[used] += [file] if used.local else []

    def connected(self, some: Collection[File]) -> list[File]:
        """Those of the `files` that are in one program with `some` of them."""
        found = self._checked.keys() & reachable(some, self._links.__getitem__)
        return sorted(found, key=self._checked.__getitem__)

    def compile(self, files: Sequence[File]) -> dict[File, Rejection | Unbuilt | None]:
        """Types each file, after those that it uses. Returns why that failed, where it did."""
        if self._earlier and (changed := self._restore(files)):
            self._compile(changed[0])  # if its interface is the same, its users need not follow
            self._restore(files)
        self._type_together(self._batch(files))
        return {file: self._compile(file) for file in files}

    def trees(self, files: Sequence[File]) -> dict[File, Tree | Rejection | Unbuilt]:
        failures = {file: failure for file, failure in self.compile(files).items() if failure}
        compiled = [file for file, failure in self._outcomes.items() if not failure]
        wanted = set(files)
        self._print([file for file in compiled if file not in self._printed])
        trees: dict[File, Tree | Rejection | Unbuilt] = {**failures}
        for file in compiled:
            lines = self._printed[file][: 1 + (file in wanted)]
            cmi, *cmts = [_with_own_names(file, self._exporter.parsed(file.path, e)) for e in lines]
            assert isinstance(cmi, Cmi)
            signature = Signature(cmi, self._around(file, cmi), file.local)
            meaning: Import = file.unchecked or Implementation(file.path, signature)
            if not file.implementation:
                meaning = signature
            self._imports.own[self._folder(file)] = {cmi.module: meaning}
            for cmt in cmts:
                assert isinstance(cmt, Cmt)
                trees[file] = Tree(cmt, cmi if file.interface else None, self._around(file, cmt))
        return trees

    def _restore(self, files: Sequence[File]) -> list[File]:
        """Takes what it can from the last run. Returns the files that have changed since then, or
        that see an interface which has."""
        changed = []
        for file, *_ in components(files, self._files_used):
            ready = [isinstance(e, File) and self._is_typed(e) for e in self._uses[file]]
            if file in self._outcomes or not all(ready):
                continue
            inputs, cmi, *lines = self._earlier.get(file.path, ("", ""))
            if inputs != self._inputs(file):
                changed.append(file)
                continue
            with open(self._output(file, ".cmi"), "wb") as output:
                output.write(b64decode(cmi))
            self._outcomes[file], self._printed[file] = None, lines
        return changed

    def _print(self, files: Sequence[File]) -> None:
        """Has the exporter print what was compiled in this run, and keeps that for the next."""
        if not files:
            return
        lines = iter(self._exporter.lines([path for file in files for path in self._outputs(file)]))
        for file in files:
            self._printed[file] = own = [next(lines) for _ in self._outputs(file)]
            with open(self._output(file, ".cmi"), "rb") as cmi:
                self._earlier[file.path] = [
                    self._inputs(file),
                    b64encode(cmi.read()).decode(),
                    *own,
                ]
        self._exporter.keep(self._paths, self._earlier)

    def _inputs(self, file: File) -> str:
        """A digest of all that the compiler reads for it."""
        texts = [part for name, source in _copies(file).items() for part in (name, source.text)]
        seen = [*map(self._interface_digest, self._in_sight(file))]
        return digest(json.dumps([texts, seen, self._libraries, file in self._checked]).encode())

    def _is_typed(self, file: File) -> bool:
        return file in self._outcomes and not self._outcomes[file]

    def _write(self, file: File) -> str:
        folder = os.path.join(self._scratch, f"loose{self._folder.cache_info().currsize}")
        os.mkdir(folder)
        _copy(file, folder)
        return folder

    def _find_uses(self, files: Sequence[File]) -> None:
        while files := [each for each in dict.fromkeys(files) if each not in self._uses]:
            copies = {
                file: [f"{os.path.basename(self._folder(file))}/{name}" for name in _copies(file)]
                for file in files
            }
            listed = [each for own in copies.values() for each in own]
            named = self._compiler.dependencies(listed, self._scratch)
            for file, own in copies.items():
                names = {name: None for each in own for name in named.get(each, ())}
                self._named[file] = names
                meant = [self._meaning(file, name) for name in names]
                self._uses[file] = [each for each in meant if each and each is not file]
            files = [used for file in files for used in self._files_used(file)]

    def _meaning(self, user: File, name: str) -> File | Unknown | None:
        found = self._resolve(user, name)
        if name == "Stdlib" and found:
            return Unknown("only dune can compile a file that hides `Stdlib`")
        return None if _RESERVED.fullmatch(name) else found

    def _files_used(self, file: File) -> list[File]:
        return [each for each in self._uses[file] if isinstance(each, File)]

    def _batch(self, files: Sequence[File]) -> list[File]:
        """Files that mean the same in one folder as apart, each after those that it uses."""
        batch: dict[File, None] = {}
        for file, *cycle in components(files, self._files_used):
            if not (cycle or self._outcomes.get(file)) and all(
                e in batch for e in self._uses[file]
            ):
                batch[file] = None
        by_name = {module_name(_stem(file)): file for file in batch}
        for file in batch:
            in_sight = {by_name[name] for name in self._named[file] if name in by_name}
            if not in_sight <= {file, *self._uses[file]}:
                return []
        return [*batch] if len({name.lower() for name in by_name}) == len(batch) else []

    def _type_together(self, batch: Sequence[File]) -> None:
        """Saves starting the compiler for each. It stops at the first that it rejects, which is
        left to `_compile` with all after it."""
        files = [file for file in batch if file not in self._outcomes]
        if len(files) <= 1:
            return
        folder = tempfile.mkdtemp(dir=self._scratch)
        for file in batch:
            if file in self._outcomes:
                shutil.copy(self._output(file, ".cmi"), folder)
            else:
                _copy(file, folder)
        sources = [name for file in files for name in _copies(file)]
        rejection = self._compiler.type([*_searching(self._installed), *sources], folder)
        outputs = set(os.listdir(folder)).difference(sources)
        if rejection:
            begun = {name.partition(".")[0] for name in outputs}
            files = [file for file in files if _stem(file) in begun][:-1]
        for file in files:
            self._outcomes[file] = None
            for name in outputs & {_stem(file) + each for each in (".cmi", ".cmt")}:
                os.rename(os.path.join(folder, name), os.path.join(self._folder(file), name))

    def _compile(self, file: File) -> Rejection | Unbuilt | None:
        if file not in self._outcomes:
            self._outcomes[file] = Unbuilt(f"{file.path} depends on itself")
            self._outcomes[file] = self._lacking(file) or self._type(file)
        return self._outcomes[file]

    def _type(self, file: File) -> Rejection | None:
        """An interface may put labels on a module that has none, which takes a flag."""
        arguments = [*_searching(self._load_path(file)), *_copies(file)]
        rejection = self._compiler.type(arguments, self._folder(file))
        if rejection and "does not match the interface" in rejection.message:
            return self._compiler.type(["-nolabels", *arguments], self._folder(file)) and rejection
        return rejection

    def _lacking(self, file: File) -> Unbuilt | None:
        for used in self._uses[file]:
            if isinstance(used, Unknown):
                return Unbuilt(f"OCaml cannot compile this file without a module: {used.hint}")
            if failure := self._compile(used):
                own = Unbuilt(
                    f"OCaml cannot compile this file, since it cannot compile {used.path}"
                )
                return failure if isinstance(failure, Unbuilt) else own
        return None

    def _load_path(self, file: File) -> list[str]:
        near = dict.fromkeys([*self._files_used(file), file, *self._in_sight(file)])
        return [*map(self._folder, near), *self._installed]

    def _outputs(self, file: File) -> list[str]:
        return [self._output(file, e) for e in (".cmi", ".cmt")[: 1 + (file in self._checked)]]

    def _output(self, file: File, suffix: str) -> str:
        return os.path.join(self._folder(file), _stem(file) + suffix)

    def _around(self, file: File, compiled: Cmi | Cmt) -> LoadPath:
        folders = [*self._load_path(file), self._compiler.library]
        return LoadPath(self._imports, folders, compiled.imports)


def _stamps(folder: str) -> list[object]:
    """What changes when a library is installed there."""
    found: list[object] = [folder]
    for name in [each for each in listing(folder) if each.endswith(".cmi")]:
        with suppress(OSError):
            status = os.stat(os.path.join(folder, name))
            found.append((name, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return found


def _searching(folders: Sequence[str]) -> list[str]:
    return [part for each in folders for part in ("-I", each)]


def _copy(file: File, folder: str) -> None:
    for name, source in _copies(file).items():
        with open(os.path.join(folder, name), "wb") as copy:
            copy.write(source.text.encode("latin-1"))


def _stem(file: File) -> str:
    if _RESERVED.fullmatch(name := module_name(file.path)):
        return re.sub(r"\W", "_", f"file_{name}", flags=re.ASCII)
    return os.path.basename(file.path).partition(".")[0]


def _with_own_names(file: File, compiled: Cmi | Cmt) -> Cmi | Cmt:
    """Its places are in the user's files, even where the copies had to have other names."""
    originals = {name: source.path for name, source in _copies(file).items()}
    return replaced(compiled, files=[originals.get(each, each) for each in compiled.files])


def _copies(file: File) -> dict[str, Source]:
    sources = {".mli": file.interface, ".ml": file.implementation}
    return {_stem(file) + suffix: each for suffix, each in sources.items() if each}

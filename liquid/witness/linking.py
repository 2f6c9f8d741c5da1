"""Programs of several files: what can be linked together, and what a last file calls things."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from liquid.base.graphs import reachable
from liquid.base.record import Record
from liquid.base.source import Source
from liquid.core import tree as core
from liquid.typed.scope import Module
from liquid.typed.types import PREDEFINED_TYPES, TypeDecl

_THREADS = ("Thread", "Mutex", "Condition", "Semaphore")  # OCaml 5 has only the first apart
_ARCHIVES = {"str": ("Str",), "unix": ("Unix", "UnixLabels", *_THREADS), "threads": _THREADS}
_MODULE_USE = r"\b([A-Z]\w*)\.\S|(?:\bopen!?|\binclude|=)\s+([A-Z]\w*)"


class File(Record):
    name: str  # of its module, with that of its library if clients need it
    source: Source
    module: Module
    definitions: Sequence[core.Definition]
    needs: Collection[str]  # the paths of the files that it uses

    @property
    def nameable(self) -> bool:
        """`my-tool.ml` can be linked, but no other file can mention it."""
        return re.fullmatch(r"[A-Z][\w'.]*", self.name, re.ASCII) is not None


def executables(files: Sequence[File]) -> Iterator[Sequence[File]]:
    """The whole program, unless two files are the same module, as `a/main.ml` and `b/main.ml` are.

    Then each file that no other uses is linked with just those that it needs.
    """
    if _linkable(files):
        yield files
        return
    by_path = {file.source.path: file for file in files}
    for root in files:
        if not any(root.source.path in other.needs for other in files):
            needed = set(reachable([root], lambda file: [by_path[path] for path in file.needs]))
            linked = [file for file in files if file in needed]
            if _linkable(linked):
                yield linked


def _linkable(files: Sequence[File]) -> bool:
    return len({file.name for file in files}) == len(files)


def type_names(files: Sequence[File]) -> dict[TypeDecl, str]:
    """The types that the files declare, as another file writes them."""
    return {
        decl: f"{file.name}.{decl.name}"
        for file in reversed(files)
        if file.nameable
        for decl in _declared(file.module, "")
    }


def _declared(module: Module, path: str) -> Iterator[TypeDecl]:
    for (_, name), entry in module.entries.items():
        if isinstance(entry, Module):
            yield from _declared(entry, f"{path}{name}.")
        elif isinstance(entry, TypeDecl) and entry is not PREDEFINED_TYPES.get(name):
            yield from [entry] * (entry.name == path + name)


def clashes(setup: str, files: Sequence[File]) -> bool:
    """Whether `setup` takes the name of a file for that of a library module."""
    modules = re.findall(r"\bmodule (\w+)|\b([A-Z]\w*)\.", setup)
    return not {file.name for file in files}.isdisjoint([a or b for a, b in modules])


def directives(sources: Iterable[Source]) -> list[str]:
    """What `ocaml` must load first, if the files name modules that it does not link by itself."""
    named = {a or b for source in sources for a, b in re.findall(_MODULE_USE, source.text)}
    needed = [archive for archive, modules in _ARCHIVES.items() if not named.isdisjoint(modules)]
    return [f'#directory "+{archive}";; #load "{archive}.cma";;' for archive in needed]

"""The modules that each folder holds or generates, and the folders that dune takes as one."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from liquid.base.diagnostics import InputError
from liquid.base.files import canonical, listing, module_name, read
from liquid.base.graphs import reachable
from liquid.base.record import Record, replaced
from liquid.ocaml.dune import stanzas
from liquid.ocaml.dune.files import DuneFiles
from liquid.ocaml.dune.sexp import atoms
from liquid.ocaml.dune.stanzas import Stanza, Target

TRANSLATED = (".mll", ".mly", ".re")  # each is turned into an `.ml`
_CODE = (".ml", *TRANSLATED)
_LIBRARY_SOURCES = {"Stdlib", "CamlinternalFormatBasics"}


class Provider(Record):
    """The files behind a module's name."""

    implementation: str | None = None
    interface: str | None = None
    origin: str | None = None  # with no `.ml`: the lexer, parser or dune file that makes one
    certain: bool = True  # if not, the name may mean the library's module all the same
    contested: bool = False  # it may mean a module of any other file or library instead

    @property
    def path(self) -> str:
        return self.implementation or self.origin or self.interface or ""


class Generated(Record):
    """Code that is compiled along with the checked files, but is not checked."""

    name: str | None  # of its module, if that is known
    origin: str
    text: str | None  # it has all the names that the code uses; None if they may be any
    copy_of: str | None = None  # the `.ml` file that it repeats


class Folder(Record):
    modules: dict[str, Provider]
    generated: Sequence[Generated]
    is_the_library: bool = False


class Folders:
    """Reads each folder once. Folders are given by their absolute paths."""

    def __init__(self, dune: DuneFiles) -> None:
        self._dune = dune
        self.stanzas = cache(dune.stanzas)
        self.read = cache(self._read_folder)
        self.under = cache(self._folders_under)

    def compiled_with(self, folder: str) -> list[str]:
        """Those whose files the folder's stanzas compile."""
        return self.under(folder) if self.group_of(folder)[0] == folder else [folder]

    def group_of(self, folder: str) -> tuple[str | None, bool]:
        """The folder whose `include_subdirs` covers this one, and whether that is `qualified`."""
        for outer in self._dune.above(folder):
            if mode := self._subdirs_mode(outer):
                return (None, False) if mode == "no" else (outer, mode == "qualified")
        return None, False

    def _subdirs_mode(self, folder: str) -> str | None:
        said = [each.fields for each in self.stanzas(folder) if each.kind == "include_subdirs"]
        return next(iter(atoms(tuple(said))), None)

    def _folders_under(self, root: str) -> list[str]:
        def members(folder: str) -> list[str]:
            return [each for each in self._dune.subfolders(folder) if not self._subdirs_mode(each)]

        return reachable([root], members)

    def _read_folder(self, folder: str) -> Folder:
        modules: dict[str, Provider] = {}
        generated = []
        files = [(name, os.path.join(folder, name)) for name in listing(folder)]
        suffixes = (".mli", *_CODE, *self._dune.dialects(folder))
        for name, path in files:
            stem, suffix = os.path.splitext(name)
            if suffix in suffixes and "." not in stem and os.path.isfile(path):
                module = module_name(name)
                role = {".ml": "implementation", ".mli": "interface"}.get(suffix, "origin")
                modules[module] = replaced(modules.get(module, Provider()), **{role: path})
                generated += [Generated(module, path, _text([path]))] if role == "origin" else []
        for stanza in self.stanzas(folder):
            for target in self._targets(stanza, folder):
                suffix = os.path.splitext(target.name)[1]
                if suffix not in _CODE and "%{" not in (suffix or target.name):
                    continue
                made = None if "%{" in target.name else module_name(target.name)
                provider = modules.get(made or "", Provider())
                if provider.implementation and stanzas.is_fallback(stanza):
                    continue
                code = _code_of(target, stanza, folder)
                generated.append(Generated(made, stanza.path, code, _original(target, folder)))
                if made:  # an `.ml` of that name is a promoted copy, which may be out of date
                    stale = bool(provider.implementation)
                    modules[made] = replaced(provider, origin=stanza.path, contested=stale)
        if _is_the_library(folder, modules.keys()):
            return Folder({}, generated, is_the_library=True)
        return Folder(modules, generated)

    def _targets(self, stanza: Stanza, folder: str, via: Sequence[str] = ()) -> Iterator[Target]:
        """The files that a stanza makes. `via` are the folders that copy from this one."""
        if stanza.kind not in ("copy_files", "copy_files#"):
            yield from (
                e for e in stanzas.targets(stanza) if e.name.count(".") < 2 or "%{" in e.name
            )
            return
        for glob in atoms(stanza.get("files") or stanza.fields)[:1]:
            if "%{" in glob:
                yield from (Target(f"%{{}}{each}", None) for each in stanzas.alternatives(glob))
                continue
            place, pattern = os.path.split(glob)
            source = os.path.realpath(os.path.join(folder, place))
            offered = [Target(n, [os.path.join(source, n)]) for n in listing(source)]
            for other in self.stanzas(source) if source not in via else ():
                made = self._targets(other, source, (*via, source))
                offered += [Target(each.name, None) for each in made]
            for each in offered:
                if "%{" in each.name or stanzas.matches(each.name, pattern):
                    yield each


def uncertain(modules: dict[str, Provider]) -> dict[str, Provider]:
    return {name: replaced(each, certain=False) for name, each in modules.items()}


def together(parts: Sequence[dict[str, Provider]]) -> dict[str, Provider]:
    """Merges modules that are equally near. If two have one name, it is contested."""
    modules: dict[str, Provider] = {}
    for name, provider in [item for each in parts for item in each.items()]:
        rival = modules.get(name)
        modules[name] = replaced(provider, contested=True) if rival else provider
    return modules


def _code_of(target: Target, stanza: Stanza, folder: str) -> str | None:
    if target.parts is None:
        return None
    copied = _text([os.path.join(folder, each) for each in target.parts])
    return None if copied is None else "\n".join([copied, *atoms(stanza.fields)])


def _original(target: Target, folder: str) -> str | None:
    match target.parts:
        case [path] if path.endswith(".ml"):
            return canonical(os.path.join(folder, path))
    return None


def _text(paths: Sequence[str]) -> str | None:
    try:
        readable = all(map(os.path.isfile, paths))
        return "\n".join([read(each).text for each in paths]) if readable else None
    except InputError:
        return None


def _is_the_library(folder: str, modules: Collection[str]) -> bool:
    """Whether it is OCaml's own folder, or the one within that which has Unix, Str or Thread."""
    if not {"Unix", "Str", "Thread"}.isdisjoint(modules):
        modules = [*modules, *map(module_name, listing(os.path.join(folder, os.pardir)))]
    return _LIBRARY_SOURCES.issubset(modules)

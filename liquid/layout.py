"""What the compiler would find around a file: the modules in sight, and how dune compiles it.

Whatever a verdict owes to files that are not checked is in a `Surroundings`, which is plain data,
so that the cache can be keyed on it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from liquid import inputs
from liquid.diagnostics import InputError
from liquid.dune import stanzas
from liquid.dune.files import UNREAD, DuneFiles, is_root
from liquid.dune.sexp import atoms, head
from liquid.dune.stanzas import BUILDS, Stanza, Target
from liquid.graphs import reachable
from liquid.inputs import module_name
from liquid.record import Record, replaced

_TRANSLATED = (".mll", ".mly", ".re")  # each is turned into an `.ml`
_CODE = (".ml", *_TRANSLATED)
_LIBRARY_SOURCES = {"Stdlib", "CamlinternalFormatBasics"}


class Provider(Record):
    """The files behind a module's name."""

    implementation: str | None = None
    interface: str | None = None
    origin: str | None = None  # with no `.ml`: the lexer, parser or dune file that makes one
    certain: bool = True  # if not, the name may mean the library's module all the same

    @property
    def path(self) -> str:
        return self.implementation or self.origin or self.interface or ""


class Generated(Record):
    """Code that is compiled along with the checked files, but is not checked."""

    name: str | None  # of its module, if that is known
    origin: str
    text: str | None  # it has all the names that the code uses; None if they may be any


class Surroundings(Record):
    modules: dict[str, Provider]  # which come before the library's
    generated: Sequence[Generated]
    built_by_dune: bool = False
    opened: Sequence[str] | None = ()  # by `-open`; None if only dune can tell
    doubts: Sequence[str] = ()  # the kinds of file that it is of, which are not compiled as written
    foreign_syntax: bool = False  # a preprocessor gets its text, which need not be OCaml


class _Folder(Record):
    modules: dict[str, Provider]
    generated: Sequence[Generated]


class Layout:
    """The paths that it gives are absolute."""

    def __init__(self) -> None:
        self._dune = DuneFiles()
        self._stanzas = cache(self._dune.stanzas)
        self._folder = cache(self._read_folder)
        self._in_sight = cache(self._find_modules)
        self._tree = cache(self._folders_under)
        self._libraries = cache(self._find_libraries)

    def around(self, path: str) -> Surroundings:
        folder, name = os.path.realpath(os.path.dirname(path)), module_name(path)
        root, _ = self._group_of(folder)
        group = self._tree(root) if root else [folder]
        generated = [each for member in group for each in self._folder(member).generated]
        builds = [each for each in self._stanzas(root or folder) if each.kind in BUILDS]
        own = [each for each in builds if stanzas.compiles(each, name) is not False]
        flagged = self._with_unknown_flags(folder, name, own)
        preprocessors = [how for each in own if (how := stanzas.preprocessor(each, name))]
        doubts = [
            *[f"files compiled with the flags in {shown(each.path)}" for each in flagged[:1]],
            *[f"files that go through `{' '.join(atoms(each))}`" for each in preprocessors],
            *[
                f"files under {shown(path)}, which only dune can read,"
                for path in self._unread(folder, group)
            ],
            *[
                f"files beside the unnamed modules of {shown(each.origin)}"
                for each in generated
                if not each.name
            ],
        ]
        return Surroundings(
            self._in_sight(folder, tuple(own)),
            generated,
            bool(builds),
            None if flagged else stanzas.opened(own[0]) if own else (),
            [*dict.fromkeys(doubts)],
            any(head(each) == "action" for each in preprocessors),
        )

    def interfaces_in(self, folder: str) -> list[str]:
        """The modules that have one there."""
        modules = self._folder(os.path.realpath(folder)).modules
        return [name for name, provider in modules.items() if provider.interface]

    def _find_modules(self, folder: str, builds: tuple[Stanza, ...]) -> dict[str, Provider]:
        """Nearer ones come later, and so hide the others."""
        own, (root, qualified) = self._folder(folder).modules, self._group_of(folder)
        group = self._tree(root) if root else []
        modules = self._of_libraries(builds, folder)
        for other in (
            [f for f in self._dune.above(folder) if f in group][::-1] if qualified else group
        ):
            modules |= _uncertain(self._folder(other).modules)
            inner = self._dune.subfolders(other) if qualified else ()
            modules |= {module_name(each): Provider(origin=each, certain=False) for each in inner}
        apart = [name for name in own if not all(stanzas.compiles(each, name) for each in builds)]
        return modules | own | _uncertain({name: own[name] for name in apart})

    def _with_unknown_flags(self, folder: str, module: str, own: Sequence[Stanza]) -> list[Stanza]:
        """The stanzas that may compile the module with flags whose effect is not known."""
        if not own:
            return []
        outer = [each for above in self._dune.above(folder) for each in self._stanzas(above)]
        found = [*filter(stanzas.rewrites_in_some_profile, outer + self._dune.workspace(folder))]
        sure = len(own) == 1 and stanzas.compiles(own[0], module)
        opened = {each: stanzas.opened(each) for each in own}
        return found + [
            each for each, names in opened.items() if names is None or (names and not sure)
        ]

    def _unread(self, folder: str, group: Sequence[str]) -> list[str]:
        above = self._dune.above(folder)
        folders = [*above, *group] if is_root(above[-1]) else group
        return [each.path for f in folders for each in self._stanzas(f) if each.kind == UNREAD]

    def _group_of(self, folder: str) -> tuple[str | None, bool]:
        """The folder whose `include_subdirs` takes this one in, and whether that is `qualified`."""
        for outer in self._dune.above(folder):
            if mode := self._subdirs_mode(outer):
                return (None, False) if mode == "no" else (outer, mode == "qualified")
        return None, False

    def _subdirs_mode(self, folder: str) -> str | None:
        said = [each.fields for each in self._stanzas(folder) if each.kind == "include_subdirs"]
        return next(iter(atoms(tuple(said))), None)

    def _folders_under(self, root: str) -> list[str]:
        def members(folder: str) -> list[str]:
            return [each for each in self._dune.subfolders(folder) if not self._subdirs_mode(each)]

        return reachable([root], members)

    def _read_folder(self, folder: str) -> _Folder:
        modules: dict[str, Provider] = {}
        generated = []
        files = [(name, os.path.join(folder, name)) for name in inputs.listing(folder)]
        for name, path in files:
            stem, suffix = os.path.splitext(name)
            if suffix in (".mli", *_CODE) and "." not in stem and os.path.isfile(path):
                module = module_name(name)
                role = {".ml": "implementation", ".mli": "interface"}.get(suffix, "origin")
                modules[module] = replaced(modules.get(module, Provider()), **{role: path})
                generated += [Generated(module, path, _text([path]))] if role == "origin" else []
        for stanza in self._stanzas(folder):
            for target in self._targets(stanza, folder):
                suffix = os.path.splitext(target.name)[1]
                if suffix not in _CODE and "%{" not in (suffix or target.name):
                    continue
                made = None if "%{" in target.name else module_name(target.name)
                provider = modules.get(made or "", Provider())
                if not provider.implementation:  # or else the rule promotes it
                    generated.append(Generated(made, stanza.path, _code_of(target, stanza, folder)))
                    modules |= {made: replaced(provider, origin=stanza.path)} if made else {}
        if modules.keys() >= _LIBRARY_SOURCES:  # they are the library, and so do not hide it
            modules = {
                name: modules[name] for name in sorted(modules.keys() - inputs.library_modules())
            }
        return _Folder(modules, generated)

    def _targets(self, stanza: Stanza, folder: str, via: Sequence[str] = ()) -> Iterator[Target]:
        """`via` are the folders that copy from this one."""
        if stanza.kind not in ("copy_files", "copy_files#"):
            yield from (
                e for e in stanzas.targets(stanza) if e.name.count(".") < 2 or "%{" in e.name
            )
            return
        for glob in atoms(stanza.get("files") or stanza.fields)[:1]:
            if "%{" in glob:
                yield from (Target(f"%{{}}{each}", None) for each in _alternatives(glob))
                continue
            place, pattern = os.path.split(glob)
            source = os.path.realpath(os.path.join(folder, place))
            offered = [Target(n, [os.path.join(source, n)]) for n in inputs.listing(source)]
            for other in self._stanzas(source) if source not in via else ():
                made = self._targets(other, source, (*via, source))
                offered += [Target(each.name, None) for each in made]
            patterns = _alternatives(pattern)
            for each in offered:
                if "%{" in each.name or any(fnmatchcase(each.name, p) for p in patterns):
                    yield each

    def _of_libraries(self, builds: Sequence[Stanza], folder: str) -> dict[str, Provider]:
        """The modules that the project's own libraries show to those stanzas."""
        names, root = _used_libraries(builds), self._dune.above(folder)[-1]
        libraries = self._libraries(root) if names and is_root(root) else {}

        def needs(name: str) -> list[str]:
            return _used_libraries([libraries[name][0]]) if name in libraries else []

        found: dict[str, Provider] = {}
        for stanza, home in [libraries[n] for n in reachable(names, needs) if n in libraries]:
            homes = self._tree(home) if self._group_of(home)[0] == home else [home]
            own = {m: p for each in homes for m, p in self._folder(each).modules.items()}
            own = {m: p for m, p in own.items() if stanzas.compiles(stanza, m) is not False}
            if stanza.get("wrapped") in (None, ("true",)):
                name = module_name("".join(_library_names(stanza)[:1]))
                own = {name: own.get(name, Provider(origin=stanza.path))}
            found |= _uncertain(own)
        return found

    def _find_libraries(self, root: str) -> dict[str, tuple[Stanza, str]]:
        """With their folders, by each of their names."""
        return {
            name: (stanza, folder)
            for folder in reachable([root], self._dune.subfolders)
            for stanza in self._stanzas(folder)
            if stanza.kind == "library"
            for name in _library_names(stanza)
        }


def shown(path: str) -> str:
    """As a message gives it."""
    relative = os.path.relpath(path)
    return path if relative.startswith(os.path.join("..", "..")) else relative


def _uncertain(modules: dict[str, Provider]) -> dict[str, Provider]:
    return {name: replaced(each, certain=False) for name, each in modules.items()}


def _library_names(stanza: Stanza) -> list[str]:
    return [*atoms(stanza.get("name")), *atoms(stanza.get("public_name"))]


def _used_libraries(builds: Sequence[Stanza]) -> list[str]:
    return [name for each in builds for name in atoms(each.get("libraries"))]


def _alternatives(glob: str) -> list[str]:
    """Without its `{a,b}`, which `fnmatch` does not have."""
    if not (choice := re.search(r"(?<!%)\{([^{}]*)\}", glob)):
        return [glob]
    before, after = glob[: choice.start()], glob[choice.end() :]
    return [each for part in choice[1].split(",") for each in _alternatives(before + part + after)]


def _code_of(target: Target, stanza: Stanza, folder: str) -> str | None:
    if target.parts is None:
        return None
    copied = _text([os.path.join(folder, each) for each in target.parts])
    return None if copied is None else "\n".join([copied, *atoms(stanza.fields)])


def _text(paths: Sequence[str]) -> str | None:
    try:
        readable = all(map(os.path.isfile, paths))
        return "\n".join([inputs.read(each).text for each in paths]) if readable else None
    except InputError:
        return None

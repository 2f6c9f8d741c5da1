"""What the compiler would find around a file: the visible modules, and how dune compiles it.

Whatever a verdict owes to files that are not checked is in a `Surroundings`, which is plain data,
so that the cache can be keyed on it.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import pairwise

from liquid.base.diagnostics import InputError
from liquid.base.files import canonical, listing, module_name, read
from liquid.base.graphs import reachable
from liquid.base.record import Record, replaced
from liquid.ocaml.dune import stanzas
from liquid.ocaml.dune.components import Component, is_test
from liquid.ocaml.dune.context import locate
from liquid.ocaml.dune.files import UNREAD, DuneFiles, is_root, workspace_root
from liquid.ocaml.dune.sexp import atoms, head
from liquid.ocaml.dune.stanzas import BUILDS, Stanza, Target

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


class Surroundings(Record):
    modules: dict[str, Provider]  # which come before the library's
    generated: Sequence[Generated]
    built_by_dune: bool = False
    opened: Sequence[str] | None = ()  # by `-open`; None if only dune can tell
    doubts: Sequence[str] = ()  # why it may not be compiled as written: "files that ..."
    foreign_syntax: bool = False  # a preprocessor gets its text, which need not be OCaml
    owners: Sequence[Component] = ()  # those that may compile it
    in_the_library: bool = False  # it is one of OCaml's own, which see each other as installed


class _Folder(Record):
    modules: dict[str, Provider]
    generated: Sequence[Generated]
    is_the_library: bool = False


class _Library(Record):
    stanza: Stanza
    folder: str


class Layout:
    """Finds the `Surroundings` of files. The paths that it gives are absolute."""

    def __init__(self) -> None:
        self._dune = DuneFiles()
        self._stanzas = cache(self._dune.stanzas)
        self._folder = cache(self._read_folder)
        self._in_sight = cache(self._find_modules)
        self._tree = cache(self._folders_under)
        self._libraries = cache(self._find_libraries)
        self.components = cache(self._find_components)
        self._locate = cache(locate)

    def around(self, path: str) -> Surroundings:
        folder, name = os.path.realpath(os.path.dirname(path)), module_name(path)
        root, _ = self._group_of(folder)
        group = self._tree(root) if root else [folder]
        generated = [each for member in group for each in self._folder(member).generated]
        builds = [each for each in self._stanzas(root or folder) if each.kind in BUILDS]
        own = [each for each in builds if stanzas.compiles(each, name) is not False]
        outer = self._around_builds(folder) if own else []
        flagged = [
            *filter(stanzas.rewrites_in_some_profile, outer),
            *_with_unknown_flags(name, own),
        ]
        preprocessors = [how for each in own if (how := stanzas.preprocessor(each, name))]
        doubts = [
            *[f"files compiled with the flags in {shown(each.path)}" for each in flagged[:1]],
            *[
                f"files compiled with `{flag}`, as {shown(each.path)} says,"
                for each in ([] if flagged else [*own, *outer])
                for flag in stanzas.unusual_flags(each)
            ],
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
            self.owners(canonical(path)),
            self._folder(folder).is_the_library,
        )

    def owners(self, path: str) -> list[Component]:
        folder, name = os.path.split(path)
        near = self.components(self._group_of(folder)[0] or folder) if name.count(".") == 1 else []
        return [
            each for each in near if stanzas.compiles(each.stanza, module_name(name)) is not False
        ]

    def sources(self, component: Component) -> list[str]:
        """Its `.ml` files, lexers and grammars."""
        folders = self._folders_with(component.folder)
        made = [each.origin for folder in folders for each in self._folder(folder).generated]
        translated = [each for each in made if each.endswith(TRANSLATED)]
        return [*component.files, *[e for e in translated if component in self.owners(e)]]

    def flags(self, component: Component) -> list[str]:
        """Those that may change what a run does, in some profile."""
        return [flag for each in self._settings(component) for flag in stanzas.unusual_flags(each)]

    def settings_files(self, component: Component) -> list[str]:
        """The files that say how it is built."""
        project = os.path.join(self._dune.above(component.folder)[-1], "dune-project")
        return [*dict.fromkeys([project, *[each.path for each in self._settings(component)]])]

    def _settings(self, component: Component) -> list[Stanza]:
        return [component.stanza, *self._around_builds(component.folder)]

    def in_sources(self, path: str) -> str:
        """The absolute path of the user's own file. A dune rule is given a copy of it."""
        folder, name = os.path.split(canonical(path))
        found = self._locate(folder)
        return os.path.join(found[1] if found else folder, name)

    def is_built(self, path: str) -> bool:
        """Whether dune has compiled its component. A sandbox counts only if it holds the result."""
        folder = os.path.dirname(canonical(path))
        if not (found := self._locate(folder)):
            return False
        context, source = found
        copies = context.copy_of(source) if source == folder else folder
        return any(
            os.path.isdir(os.path.join(copies, os.path.relpath(e.folder, source), e.objects))
            for e in self.owners(self.in_sources(path))
        )

    def is_test(self, path: str) -> bool:
        folder = os.path.dirname(path)
        root = self._dune.above(folder)[-1]
        return is_root(root) and is_test(self.owners(path), os.path.relpath(folder, root))

    def is_foreign(self, path: str) -> bool:
        """Whether dune is told that a folder around it is vendored, or holds only data."""
        above = self._dune.above(os.path.dirname(path))
        if is_root(above[-1]) and above[-1] != (root := workspace_root(above[-1])):
            while above[-1] != root:
                above = [*above, os.path.dirname(above[-1])]
        return is_root(above[-1]) and any(
            stanzas.is_foreign(self._stanzas(outer), os.path.basename(inner))
            for inner, outer in pairwise(above)
        )

    def _find_components(self, folder: str) -> list[Component]:
        said = self._stanzas(folder)
        builds = [each for each in said if each.kind in BUILDS]
        if (unread := next((e for e in said if e.kind == UNREAD), None)) and (at := locate(folder)):
            builds = [*builds, *stanzas.behind_objects(at[0].copy_of(folder), builds, unread.path)]
        if not builds:
            return []
        modules = [e for f in self._folders_with(folder) for e in self._folder(f).modules.items()]
        files = [(name, each.implementation) for name, each in modules if each.implementation]
        return [
            Component(
                stanza,
                folder,
                [path for name, path in files if stanzas.compiles(stanza, name) is not False],
                self._group_of(folder)[1],
            )
            for stanza in builds
        ]

    def _folders_with(self, folder: str) -> list[str]:
        """Those whose files the folder's stanzas compile."""
        return self._tree(folder) if self._group_of(folder)[0] == folder else [folder]

    def modules_in(self, folder: str) -> list[str]:
        return [*self._folder(os.path.realpath(folder)).modules]

    def _find_modules(self, folder: str, builds: tuple[Stanza, ...]) -> dict[str, Provider]:
        """The modules visible from a folder. Nearer ones are added later, and hide the others."""
        own, (root, qualified) = self._folder(folder).modules, self._group_of(folder)
        group = self._tree(root) if root else []
        near = {} if qualified else _together([self._folder(each).modules for each in group])
        for other in [f for f in self._dune.above(folder) if qualified and f in group][::-1]:
            near |= self._folder(other).modules
            near |= {module_name(e): Provider(origin=e) for e in self._dune.subfolders(other)}
        modules = self._of_libraries(builds, folder)
        for name, provider in (_uncertain(near) | own).items():
            compiled = [stanzas.compiles(each, name) for each in builds]
            if all(compiled):
                modules[name] = provider
            elif not all(each is False for each in compiled):
                modules[name] = replaced(provider, certain=False, contested=name in modules)
            else:  # it is another stanza's, and visible only through a library
                modules.setdefault(name, replaced(provider, contested=True))
        return modules

    def _around_builds(self, folder: str) -> list[Stanza]:
        """The stanzas that may have an `env` for the folder."""
        outer = [each for above in self._dune.above(folder) for each in self._stanzas(above)]
        return [each for each in outer if each.kind not in BUILDS] + self._dune.workspace(folder)

    def _unread(self, folder: str, group: Sequence[str]) -> list[str]:
        above = self._dune.above(folder)
        folders = [*above, *group] if is_root(above[-1]) else group
        return [each.path for f in folders for each in self._stanzas(f) if each.kind == UNREAD]

    def _group_of(self, folder: str) -> tuple[str | None, bool]:
        """The folder whose `include_subdirs` covers this one, and whether that is `qualified`."""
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
        files = [(name, os.path.join(folder, name)) for name in listing(folder)]
        suffixes = (".mli", *_CODE, *self._dune.dialects(folder))
        for name, path in files:
            stem, suffix = os.path.splitext(name)
            if suffix in suffixes and "." not in stem and os.path.isfile(path):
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
                if provider.implementation and stanzas.is_fallback(stanza):
                    continue
                generated.append(Generated(made, stanza.path, _code_of(target, stanza, folder)))
                if made:  # an `.ml` of that name is a promoted copy, which may be out of date
                    stale = bool(provider.implementation)
                    modules[made] = replaced(provider, origin=stanza.path, contested=stale)
        if _is_the_library(folder, modules.keys()):
            return _Folder({}, generated, is_the_library=True)
        return _Folder(modules, generated)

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
            for other in self._stanzas(source) if source not in via else ():
                made = self._targets(other, source, (*via, source))
                offered += [Target(each.name, None) for each in made]
            for each in offered:
                if "%{" in each.name or stanzas.matches(each.name, pattern):
                    yield each

    def _of_libraries(self, builds: Sequence[Stanza], folder: str) -> dict[str, Provider]:
        """The modules that the workspace's own libraries show to those stanzas."""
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
            own = _together([self._folder(each).modules for each in self._folders_with(home)])
            own = {m: p for m, p in own.items() if stanzas.compiles(stanza, m) is not False}
            if stanza.get("wrapped") in (None, ("true",)) and library not in virtual:
                name = module_name("".join(_library_names(stanza)[:1]))
                own = {name: own.get(name, Provider(origin=stanza.path))}
            found.append(_uncertain(own))
        return _together(found)

    def _find_libraries(self, root: str) -> dict[str, list[_Library]]:
        """The workspace's libraries, by each of their names."""
        found: dict[str, list[_Library]] = {}
        for folder in reachable([root, workspace_root(root)], self._dune.built_subfolders):
            for library in [_Library(e, folder) for e in self._stanzas(folder)]:
                for name in _library_names(library.stanza):
                    found.setdefault(name, []).append(library)
        return found


def shown(path: str) -> str:
    """The path as messages show it: relative, unless that climbs two folders or more."""
    relative = os.path.relpath(path)
    return path if relative.startswith(os.path.join("..", "..")) else relative


def _uncertain(modules: dict[str, Provider]) -> dict[str, Provider]:
    return {name: replaced(each, certain=False) for name, each in modules.items()}


def _together(parts: Sequence[dict[str, Provider]]) -> dict[str, Provider]:
    """Merges modules that are equally near. If two have one name, it is contested."""
    modules: dict[str, Provider] = {}
    for name, provider in [item for each in parts for item in each.items()]:
        rival = modules.get(name)
        modules[name] = replaced(provider, contested=True) if rival else provider
    return modules


def _with_unknown_flags(module: str, own: Sequence[Stanza]) -> list[Stanza]:
    """The stanzas that may compile the module with flags that give names unknown meanings."""
    sure = len(own) == 1 and stanzas.compiles(own[0], module)
    opened = {each: stanzas.opened(each) for each in own}
    return [each for each, names in opened.items() if names is None or (names and not sure)]


def _library_names(stanza: Stanza) -> list[str]:
    if stanza.kind != "library":
        return []
    return [*atoms(stanza.get("name")), *atoms(stanza.get("public_name"))]


def _used_libraries(builds: Sequence[Stanza]) -> list[str]:
    return [n for e in builds for field in ("libraries", "implements") for n in atoms(e.get(field))]


def _code_of(target: Target, stanza: Stanza, folder: str) -> str | None:
    if target.parts is None:
        return None
    copied = _text([os.path.join(folder, each) for each in target.parts])
    return None if copied is None else "\n".join([copied, *atoms(stanza.fields)])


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

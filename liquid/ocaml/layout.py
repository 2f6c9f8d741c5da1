"""What the compiler would find around a file: the visible modules, and how dune compiles it.

Whatever a verdict owes to files that are not checked is in a `Surroundings`, which is plain data,
so that the cache can be keyed on it.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from liquid.base.files import canonical, module_name, shown
from liquid.base.record import Record, replaced
from liquid.ocaml.dune import stanzas
from liquid.ocaml.dune.components import Component, is_test
from liquid.ocaml.dune.context import locate
from liquid.ocaml.dune.files import UNREAD, DuneFiles, is_root, workspace_root
from liquid.ocaml.dune.sexp import atoms, head
from liquid.ocaml.dune.stanzas import BUILDS, Stanza
from liquid.ocaml.folders import TRANSLATED, Folders, Generated, Provider, together, uncertain
from liquid.ocaml.libraries import Libraries


class Surroundings(Record):
    modules: dict[str, Provider]  # which come before the library's
    generated: Sequence[Generated]
    built_by_dune: bool = False
    opened: Sequence[str] | None = ()  # by `-open`; None if only dune can tell
    doubts: Sequence[str] = ()  # why it may not be compiled as written: "files that ..."
    foreign_syntax: bool = False  # a preprocessor gets its text, which need not be OCaml
    owners: Sequence[Component] = ()  # those that may compile it
    in_the_library: bool = False  # it is one of OCaml's own, which see each other as installed


class Layout:
    """Finds the `Surroundings` of files. The paths that it gives are absolute."""

    def __init__(self) -> None:
        self._dune = DuneFiles()
        self._folders = Folders(self._dune)
        self._libraries = Libraries(self._dune, self._folders)
        self._stanzas = self._folders.stanzas
        self._in_sight = cache(self._find_modules)
        self.components = cache(self._find_components)
        self._locate = cache(locate)

    def around(self, path: str) -> Surroundings:
        folder, name = os.path.realpath(os.path.dirname(path)), module_name(path)
        root, _ = self._folders.group_of(folder)
        group = self._folders.under(root) if root else [folder]
        generated = [each for member in group for each in self._folders.read(member).generated]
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
            self._folders.read(folder).is_the_library,
        )

    def owners(self, path: str) -> list[Component]:
        """The components that may compile the file."""
        folder, name = os.path.split(path)
        if name.count(".") != 1 or stanzas.ignore(self._stanzas(folder), name):
            return []
        near = self.components(self._folders.group_of(folder)[0] or folder)
        return [each for each in near if each.may_compile(module_name(name))]

    def originals(self, path: str) -> list[str]:
        """The file that the build copies to this path, if there is one."""
        generated = self._folders.read(os.path.dirname(path)).generated
        return [e.copy_of for e in generated if e.copy_of and e.name == module_name(path)]

    def is_made_by_rule(self, path: str) -> bool:
        """Whether a program writes the file, or a rule has promoted it into the sources."""
        made = self._folders.read(os.path.dirname(path)).generated
        made = [
            e for e in made if e.name == module_name(path) and not e.origin.endswith(TRANSLATED)
        ]
        return any(each.text is None or os.path.isfile(path) for each in made)

    def sources(self, component: Component) -> list[str]:
        """Its `.ml` files, lexers and grammars."""
        folders = self._folders.compiled_with(component.folder)
        made = [each.origin for folder in folders for each in self._folders.read(folder).generated]
        translated = [each for each in made if each.endswith(TRANSLATED)]
        return [*component.files, *[e for e in translated if component in self.owners(e)]]

    def flags(self, component: Component) -> list[str]:
        """Those that may change what a run does, in some profile."""
        return [flag for each in self._settings(component) for flag in stanzas.unusual_flags(each)]

    def settings_files(self, component: Component) -> list[str]:
        """The files that say how it is built."""
        project = os.path.join(self._dune.above(component.folder)[-1], "dune-project")
        files = [path for each in self._settings(component) for path in stanzas.written_in(each)]
        return [*dict.fromkeys([project, *files])]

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
        modules = [
            e
            for f in self._folders.compiled_with(folder)
            for e in self._folders.read(f).modules.items()
        ]
        files = [(name, each.implementation) for name, each in modules if each.implementation]
        return [
            Component(
                stanza,
                folder,
                [path for name, path in files if stanzas.compiles(stanza, name) is not False],
                self._folders.group_of(folder)[1],
            )
            for stanza in builds
        ]

    def modules_in(self, folder: str) -> list[str]:
        return [*self._folders.read(os.path.realpath(folder)).modules]

    def _find_modules(self, folder: str, builds: tuple[Stanza, ...]) -> dict[str, Provider]:
        """The modules visible from a folder. Nearer ones are added later, and hide the others."""
        own, (root, qualified) = self._folders.read(folder).modules, self._folders.group_of(folder)
        group = self._folders.under(root) if root else []
        near = {} if qualified else together([self._folders.read(each).modules for each in group])
        for other in [f for f in self._dune.above(folder) if qualified and f in group][::-1]:
            near |= self._folders.read(other).modules
            near |= {module_name(e): Provider(origin=e) for e in self._dune.subfolders(other)}
        modules = self._libraries.modules_for(builds, folder)
        for name, provider in (uncertain(near) | own).items():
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


def _with_unknown_flags(module: str, own: Sequence[Stanza]) -> list[Stanza]:
    """The stanzas that may compile the module with flags that give names unknown meanings."""
    sure = len(own) == 1 and stanzas.compiles(own[0], module)
    opened = {each: stanzas.opened(each) for each in own}
    return [each for each, names in opened.items() if names is None or (names and not sure)]

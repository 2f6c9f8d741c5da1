"""The typed trees in dune's build folder, and whether they are still those of the sources."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property

from liquid.base.diagnostics import InputError
from liquid.base.files import canonical, listing, module_name, read
from liquid.base.graphs import reachable
from liquid.base.record import Record
from liquid.base.source import Source
from liquid.ocaml.dune.components import Component
from liquid.ocaml.dune.context import Context
from liquid.ocaml.dune.modules import BuiltModule, built_modules, retyped
from liquid.ocaml.layout import Layout, shown
from liquid.ocaml.load_path import Imports, LoadPath, digest_of
from liquid.ocaml.trees import (
    UNIT,
    Cmt,
    Compiled,
    Implementation,
    Import,
    Rejection,
    Signature,
    Tree,
    Unbuilt,
    Unknown,
)

ADVICE = "run `dune build @check`, or give --build"
_MISSING = Unbuilt(f"dune has not built this file; {ADVICE}")
_STALE = Unbuilt(f"this file has changed since dune built it; {ADVICE}")
UNSAVED = Unbuilt("this file goes through a preprocessor, so it must be saved and built")
_CHANGE_RUNS = ("-unsafe", "-noassert")


class _Member(Record, frozen=False):
    """A module of one of the components that are read."""

    component: Component
    built: BuiltModule
    path: str  # of the user's file, or where that would be if the build wrote none
    origins: Sequence[str]  # the user's files that its code comes from
    fault: Unbuilt | Rejection | None = None
    behind: str | None = None  # a file that it was compiled against, and that is out of date


class Build:
    """The trees that a check of some files needs. All paths are absolute, in the source tree.

    `edits` are texts that are not saved. `spelt` gives a path as the run's reports have it.
    """

    def __init__(
        self,
        context: Context,
        imports: Imports,
        layout: Layout,
        edits: Mapping[str, Source],
        is_excluded: Callable[[str], bool],
        spelt: Callable[[str], str],
        scratch: str,
    ) -> None:
        self._context, self._imports, self._layout = context, imports, layout
        self._edits, self._is_excluded, self._scratch = edits, is_excluded, scratch
        self._spelt, self._version = spelt, imports.exporter.compiler.version
        self._members = cache(self._read_members)

    def files(self, wanted: Collection[str]) -> dict[str, Compiled]:
        """The wanted files that dune compiles, the rest of their components, and those of the
        components that they use."""
        owners = {path: self._layout.owners(path) for path in wanted}
        chosen = {each: None for own in owners.values() for each in own}
        components = [e for e in reachable(chosen, self._used) if e in chosen or self._matters(e)]
        members = [member for each in components for member in self._members(each)]
        self._settle(members)
        files: dict[str, Compiled] = {}
        for member in sorted(members, key=lambda each: each.path != self._own(each.built)):
            if member.built.has_code:
                if member.path in files:  # the build has copied it
                    member.path = self._own(member.built)
                    member.origins = ()
                files[member.path] = self._compiled(member)
            self._publish(member)
        taken = {origin for member in members for origin in member.origins}
        for component in components:
            for path in self._layout.sources(component):
                if path not in taken and (
                    path in wanted or self._layout.owners(path) == [component]
                ):
                    files[path] = Compiled(_MISSING, self._version, component)
        return files

    def _read_members(self, component: Component) -> list[_Member]:
        members = []
        for built in built_modules(self._context, component, self._imports.exporter):
            own = self._own(built)
            origins = [own] if os.path.isfile(own) else self._origins(built)
            members.append(_Member(component, built, next(iter(origins), own), origins))
        return members

    def _own(self, built: BuiltModule) -> str:
        """Where its implementation is, unless the build has made that."""
        return self._context.source_of(built.text_path)

    def _origins(self, built: BuiltModule) -> list[str]:
        """Line directives name the lexer, grammar or file that generated code was made from."""
        folder = os.path.dirname(built.text_path)
        names = built.cmt.files if built.cmt else ()
        places = [e for n in names if n for e in (n, os.path.join(folder, n))]
        paths = [canonical(self._context.source_of(each)) for each in places]
        inside = [each for each in paths if self._context.has(each) and os.path.isfile(each)]
        return [each for each in dict.fromkeys(inside) if not each.endswith(".mli")]

    def _used(self, component: Component) -> list[Component]:
        """The workspace's libraries on its load path."""
        found = []
        for folder in {e: None for m in self._members(component)[:1] for e in m.built.load_path}:
            objects = os.path.dirname(folder)
            if objects.endswith(".objs") and not os.path.isabs(folder):
                home = self._context.source_of(os.path.dirname(objects))
                beside = self._layout.components(home)
                found += [each for each in beside if each.objects == os.path.basename(objects)]
        return found

    def _matters(self, component: Component) -> bool:
        """An excluded library is like an installed one, unless it can call one that is read."""
        needed = reachable([component], self._used)
        return not all(self._is_excluded(m.path) for e in needed for m in self._members(e))

    # Whether a tree is current

    def _settle(self, members: Sequence[_Member]) -> None:
        """Finds each member's `fault`. One that lacks only a tree, or that is being edited, is
        typed here, as are those whose imports change by that."""
        by_name = {(e.built.folder, e.built.name): e for e in members}
        for each in members:  # a client sees a library with private modules by another folder
            by_name[_public_folder(each.built.folder), each.built.name] = each

        def imported(member: _Member) -> Iterator[tuple[_Member, str]]:
            for name, digests in member.built.imports:
                found = [by_name.get((folder, name)) for folder in member.built.load_path]
                used = next(filter(None, found), member)
                yield from [(used, digest) for digest in digests if used is not member]

        folders: list[str] = []  # of the interfaces that were made here
        settled: set[_Member] = set()

        def settle(member: _Member) -> None:
            if member in settled:
                return
            settled.add(member)
            uses = [*imported(member)]
            for used, _ in uses:
                settle(used)
            built, edits = member.built, self._edits_of(member)
            changed = [used for used, digest in uses if digest != digest_of(used.built.cmi)]
            member.fault = self._staleness(member, edits)
            if not member.fault and any(not each.built.retyped for each in changed):
                member.fault = _STALE
            if not member.fault and (edits or changed or (built.has_code and not built.cmt)):
                folder = os.path.join(self._scratch, str(len(folders)))
                os.mkdir(folder)
                again = retyped(
                    built, edits, folders, folder, self._context, self._imports.exporter
                )
                folders.insert(0, folder)
                if isinstance(again, BuiltModule):
                    member.built = again
                else:
                    member.fault = again if edits or changed else _MISSING

        for member in members:
            settle(member)
        for member in members:
            behind = [used.path for used, _ in imported(member) if isinstance(used.fault, Unbuilt)]
            member.behind = next(iter(behind), None)

    def _edits_of(self, member: _Member) -> dict[str, Source]:
        """By suffix, its unsaved texts that differ from what was built."""
        paths = [*member.origins, os.path.splitext(member.path)[0] + ".mli"]
        edited = [each for each in paths if each in self._edits]
        return {
            os.path.splitext(each)[1]: self._edits[each]
            for each in edited
            if self._edits[each].text != _text(self._context.copy_of(each))
        }

    def _staleness(self, member: _Member, edits: Mapping[str, Source]) -> Unbuilt | None:
        built = member.built
        if edits and not (built.is_plain and member.path == self._own(built)):
            return UNSAVED
        interface = os.path.splitext(self._own(built))[0] + ".mli"
        sources = [(each, built.input, built.cmt) for each in member.origins]
        if os.path.isfile(interface):
            if not built.cmti:
                return _STALE
            sources.append((interface, built.cmti.source or "", built.cmti))
        for path, given, tree in sources:
            if os.path.splitext(path)[1] not in edits and not self._is_current(path, given, tree):
                return _STALE
        if built.cmt and built.cmt.items is None and not edits:
            return Unbuilt(f"this file did not compile; {ADVICE}")
        if changed := self._changed_settings(member.component):
            return Unbuilt(f"{shown(changed)} has changed since dune last ran; {ADVICE}")
        if built.has_code and not member.origins:
            if self._was_deleted(member):
                return _STALE
            if changed := self._changed_input:
                return Unbuilt(f"it may be made from {shown(changed)}, which has changed; {ADVICE}")
        return None

    def _is_current(self, path: str, given: str, tree: Cmt | None) -> bool:
        """dune copies a source, may turn the copy into another file, and compiles that."""
        copy, given = self._context.copy_of(path), os.path.join(self._context.folder, given)
        try:
            with open(given, "rb") as file:
                digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
            is_later = os.stat(given).st_ctime_ns >= os.stat(copy).st_mtime_ns
        except OSError:
            return False
        text = self._edits[path].text if path in self._edits else _text(path)
        was_compiled = tree is None or tree.source_digest == digest.hexdigest()
        return text == _text(copy) and was_compiled and (is_later or given == copy)

    def _was_deleted(self, member: _Member) -> bool:
        folder = os.path.dirname(member.path)
        is_touched = (
            not os.path.isdir(folder) or os.stat(folder).st_mtime_ns > self._context.last_run
        )
        return is_touched and module_name(member.path) not in self._layout.modules_in(folder)

    def _changed_settings(self, component: Component) -> str | None:
        return next(filter(self._has_changed, self._layout.settings_files(component)), None)

    @cached_property
    def _changed_input(self) -> str | None:
        """Only dune knows what a rule reads, so that may be any file that it has copied."""

        def subfolders(folder: str) -> list[str]:
            names = listing(self._context.copy_of(folder))
            return [*filter(os.path.isdir, [os.path.join(folder, name) for name in names])]

        for folder in reachable([self._context.root], subfolders):
            for path in [os.path.join(folder, n) for n in listing(self._context.copy_of(folder))]:
                if path not in self._edits and self._has_changed(path):
                    return path
        return None

    def _has_changed(self, path: str) -> bool:
        is_new = os.path.isfile(path) and os.stat(path).st_mtime_ns > self._context.last_run
        return is_new and _text(path) != _text(self._context.copy_of(path))

    # What the front end gets

    def _compiled(self, member: _Member) -> Compiled:
        built, name = member.built, module_name(member.built.text_path)
        generated = None
        if not member.origins:
            text = _text(os.path.join(self._context.folder, built.text_path)) or ""
            generated = Source(self._spelt(member.path), text.encode("latin-1"), generated=True)
        if member.fault:
            return Compiled(member.fault, self._version, member.component, name, generated)
        assert built.cmt
        flags = {*built.arguments, *self._layout.flags(member.component)}
        doubts = [
            f"this file is compiled with `{each}`, which is not supported"
            for each in _CHANGE_RUNS
            if each in flags
        ]
        if member.behind:
            doubts.append(f"this file uses {shown(member.behind)}, which is out of date; {ADVICE}")
        has_interface = os.path.isfile(os.path.splitext(member.path)[0] + ".mli")
        is_sealed = built.cmti and (has_interface or not member.path.endswith(".ml"))
        others = [read(self._spelt(each)) for each in member.origins[1:]]
        tree = Tree(
            built.cmt, built.cmi if is_sealed else None, self._around(built), others, doubts
        )
        return Compiled(tree, self._version, member.component, name, generated)

    def _publish(self, member: _Member) -> None:
        """Makes it known to the files that have its folder on their load path."""
        built, found = member.built, None
        if isinstance(member.fault, Unbuilt):
            found = Unknown(f"{shown(member.path)} is out of date; {ADVICE}")
        signature = Signature(built.cmi, self._around(built), True, aliases=_aliases(built))
        meaning: Import = found or (
            Implementation(self._spelt(member.path), signature) if built.has_code else signature
        )
        for folder in built.folder, _public_folder(built.folder):
            own = self._imports.own.setdefault(os.path.join(self._context.folder, folder), {})
            own[built.name] = meaning

    def _around(self, built: BuiltModule) -> LoadPath:
        folders = [os.path.join(self._context.folder, each) for each in built.load_path]
        return LoadPath(self._imports, folders, built.imports, built.opened)


def _public_folder(folder: str) -> str:
    return os.path.join(os.path.dirname(folder), "public_cmi")


def _aliases(built: BuiltModule) -> dict[str, str]:
    """dune opens such a module in each file of a library, though it names them all."""
    modules = [each for each in built.cmi.items if each[0] == "module" and built.is_wrapper]
    targets = {ident.rpartition("#")[0]: type for _, _, ident, type, _ in modules}
    return {
        name: type[1]
        for name, type in targets.items()
        if type[0] == "alias" and isinstance(type[1], str) and type[1].endswith(UNIT)
    }


def _text(path: str) -> str | None:
    try:
        return read(path).text
    except InputError:
        return None

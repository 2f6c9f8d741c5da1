"""Whether each tree in dune's build folder is still that of its sources."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from liquid.base.diagnostics import InputError
from liquid.base.files import listing, module_name, read, shown
from liquid.base.graphs import reachable
from liquid.base.record import Record
from liquid.base.source import Source
from liquid.ocaml.dune.components import Component
from liquid.ocaml.dune.context import ADVICE, Context
from liquid.ocaml.dune.modules import BuiltModule, retyped
from liquid.ocaml.dune.stanzas import opened
from liquid.ocaml.exporter import Exporter
from liquid.ocaml.layout import Layout
from liquid.ocaml.load_path import digest_of
from liquid.ocaml.trees import (
    Cmt,
    Rejection,
    Unbuilt,
)

MISSING = Unbuilt(f"dune has not built this file; {ADVICE}")
_STALE = Unbuilt(f"this file has changed since dune built it; {ADVICE}")
UNSAVED = Unbuilt("this file goes through a preprocessor, so it must be saved and built")


class Member(Record, frozen=False):
    """A module of one of the components that are read."""

    component: Component
    built: BuiltModule
    own: str  # where its implementation is, unless the build has made that
    path: str  # of the user's file, or `own` if there is none
    origins: Sequence[str]  # the user's files that its code comes from
    fault: Unbuilt | Rejection | None = None
    behind: str | None = None  # a file that it was compiled against, and that is out of date


class Freshness:
    """Finds each member's `fault`. One that lacks only a tree, or that is being edited, is typed
    again in `scratch`, as are those whose imports change by that."""

    def __init__(
        self,
        members: Sequence[Member],
        context: Context,
        layout: Layout,
        exporter: Exporter,
        edits: Mapping[str, Source],
        scratch: str,
    ) -> None:
        self._members, self._context, self._layout = members, context, layout
        self._exporter, self._edits, self._scratch = exporter, edits, scratch
        self._by_name = {
            (folder, each.built.name): each for each in members for folder in each.built.folders
        }
        self._retyped: list[str] = []  # the folders of the interfaces made here, newest first
        self._judged: set[Member] = set()

    def judge(self) -> None:
        for member in self._members:
            self._judge(member)
        for member in self._members:
            stale = [e.path for e, _ in self._imported(member) if isinstance(e.fault, Unbuilt)]
            member.behind = next(iter(stale), None)

    def _imported(self, member: Member) -> Iterator[tuple[Member, str]]:
        """Each with the digest that its interface had when the member was compiled."""
        for name, digests in member.built.imports:
            found = [self._by_name.get((folder, name)) for folder in member.built.load_path]
            used = next(filter(None, found), member)
            yield from [(used, digest) for digest in digests if used is not member]

    def _judge(self, member: Member) -> None:
        if member in self._judged:
            return
        self._judged.add(member)
        uses = [*self._imported(member)]
        for used, _ in uses:
            self._judge(used)
        built, edits = member.built, self._edits_of(member)
        changed = [used for used, digest in uses if digest != digest_of(used.built.cmi)]
        member.fault = self._staleness(member, edits)
        if not member.fault and (rebuilt := [e.path for e in changed if not e.built.retyped]):
            member.fault = Unbuilt(f"this file was built before {shown(rebuilt[0])}; {ADVICE}")
        if not member.fault and (edits or changed or (built.has_code and not built.cmt)):
            folder = os.path.join(self._scratch, str(len(self._retyped)))
            os.mkdir(folder)
            again = retyped(built, edits, self._retyped, folder, self._context, self._exporter)
            self._retyped.insert(0, folder)
            if isinstance(again, BuiltModule):
                member.built = again
            else:
                member.fault = again if edits or changed else MISSING

    def _edits_of(self, member: Member) -> dict[str, Source]:
        """By suffix, its unsaved texts that differ from what was built."""
        paths = [*member.origins, os.path.splitext(member.path)[0] + ".mli"]
        edited = [each for each in paths if each in self._edits]
        return {
            os.path.splitext(each)[1]: self._edits[each]
            for each in edited
            if self._edits[each].text != text_of(self._context.copy_of(each))
        }

    def _staleness(self, member: Member, edits: Mapping[str, Source]) -> Unbuilt | None:
        built = member.built
        if built.is_wrapper:  # it has no code, and only names modules that are judged themselves
            return None
        if edits and not (built.is_plain and member.path == member.own):
            return UNSAVED
        interface = os.path.splitext(member.own)[0] + ".mli"
        sources = [(each, built.input, built.cmt) for each in member.origins]
        if os.path.isfile(interface):
            if not built.cmti:
                return _STALE
            sources.append((interface, built.cmti.source or "", built.cmti))
        elif built.cmti and built.cmi.items and self._has_lost_interface(member):
            return _STALE
        for path, given, tree in sources:
            if os.path.splitext(path)[1] not in edits and not self._is_current(path, given, tree):
                return _STALE
        if built.cmt and built.cmt.items is None and not edits:
            return Unbuilt(f"this file did not compile; {ADVICE}")
        if changed := self._changed_settings(member.component):
            return Unbuilt(f"{shown(changed)} has changed since dune last ran; {ADVICE}")
        if not set(opened(member.component.stanza) or ()) <= set(built.opened):
            return Unbuilt(f"this file was built with other flags; {ADVICE}")
        if built.has_code and (not member.origins or self._layout.is_made_by_rule(member.own)):
            if not member.origins and self._was_deleted(member):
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
        text = self._edits[path].text if path in self._edits else text_of(path)
        was_compiled = tree is None or tree.source_digest == digest.hexdigest()
        return text == text_of(copy) and was_compiled and (is_later or given == copy)

    def _was_deleted(self, member: Member) -> bool:
        folder, name = os.path.dirname(member.path), module_name(member.path)
        return self._is_touched(folder) and name not in self._layout.modules_in(folder)

    def _has_lost_interface(self, member: Member) -> bool:
        """A rule may have written the `.mli`, which only a new build can tell."""
        return member.path == member.own and self._is_touched(os.path.dirname(member.own))

    def _is_touched(self, folder: str) -> bool:
        return not os.path.isdir(folder) or os.stat(folder).st_mtime_ns > self._context.last_run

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
        return is_new and text_of(path) != text_of(self._context.copy_of(path))


def text_of(path: str) -> str | None:
    try:
        return read(path).text
    except InputError:
        return None

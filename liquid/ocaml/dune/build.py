"""The typed trees in dune's build folder, and the user's files that they come from."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache

from liquid.base.files import canonical, module_name, read, shown
from liquid.base.graphs import reachable
from liquid.base.record import replaced
from liquid.base.source import Source
from liquid.ml.skipping import words_in
from liquid.ocaml.dune.components import Component
from liquid.ocaml.dune.context import ADVICE, Context
from liquid.ocaml.dune.freshness import MISSING, Freshness, Member, text_of
from liquid.ocaml.dune.modules import BuiltModule, built_modules
from liquid.ocaml.layout import Layout
from liquid.ocaml.load_path import Imports, LoadPath
from liquid.ocaml.trees import (
    UNIT,
    Compiled,
    Implementation,
    Import,
    Signature,
    Tree,
    Unbuilt,
    Unknown,
)

_DISABLED = Unbuilt(f"{MISSING.why}; if dune leaves its stanza out here, exclude the file")
_CHANGE_RUNS = ("-unsafe", "-noassert")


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
        exporter = self._imports.exporter
        Freshness(
            members, self._context, self._layout, exporter, self._edits, self._scratch
        ).judge()
        unbuilt = self._unbuilt(components, wanted)
        files: dict[str, Compiled] = {}
        for member in sorted(members, key=lambda each: each.path != each.own):
            if member.built.has_code:
                if member.path in files:  # the build has copied it
                    member.path, member.origins = member.own, ()
                files[member.path] = self._compiled(member)
            self._publish(member)
        for path, component in unbuilt.items():
            why = _DISABLED if component.may_be_disabled else MISSING
            files[path] = Compiled(why, self._version, component)
        return files

    def _unbuilt(
        self, components: Sequence[Component], wanted: Collection[str]
    ) -> dict[str, Component]:
        """The sources that have no compiled files. Each may change the meaning of its name."""
        taken = {path for e in components for member in self._members(e) for path in member.origins}
        unbuilt = {
            path: component
            for component in components
            for path in self._layout.sources(component)
            if path not in taken and (path in wanted or self._layout.owners(path) == [component])
        }
        for path, component in unbuilt.items():
            for member in self._members(component):
                if module_name(path) in words_in(text_of(member.path) or ""):
                    member.behind = member.behind or path
        return unbuilt

    def _read_members(self, component: Component) -> list[Member]:
        members = []
        for built in built_modules(self._context, component, self._imports.exporter):
            own = self._context.source_of(built.text_path)
            origins = [own] if os.path.isfile(own) else self._origins(built)
            origins = origins or [*filter(self._is_source, self._layout.originals(own))]
            members.append(Member(component, built, own, next(iter(origins), own), origins))
        return members

    def _is_source(self, path: str) -> bool:
        return self._context.has(path) and os.path.isfile(path)

    def _origins(self, built: BuiltModule) -> list[str]:
        """Line directives name the lexer, grammar or file that generated code was made from."""
        folder = os.path.dirname(built.text_path)
        names = built.cmt.files if built.cmt else ()
        places = [e for n in names if n for e in (n, os.path.join(folder, n))]
        paths = [canonical(self._context.source_of(each)) for each in places]
        return [e for e in dict.fromkeys(paths) if self._is_source(e) and not e.endswith(".mli")]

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

    def _compiled(self, member: Member) -> Compiled:
        generated = None
        if not member.origins:
            text = text_of(os.path.join(self._context.folder, member.built.text_path)) or ""
            generated = Source(self._spelt(member.path), text.encode("latin-1"), generated=True)
        return Compiled(
            member.fault or self._tree(member),
            self._version,
            member.component,
            module_name(member.own),
            generated,
            merged=[*map(self._spelt, member.origins[1:])],
        )

    def _tree(self, member: Member) -> Tree:
        built, cmt = member.built, member.built.cmt
        assert cmt
        others = [*member.origins[1:]]
        if member.path in self._layout.originals(member.own):
            cmt = replaced(
                cmt, files=[member.path if e == built.text_path else e for e in cmt.files]
            )
        if member.path.endswith(".ml") and member.origins and built.has_places_in_output:
            others.append(os.path.join(self._context.folder, built.input))
        # dune gives an executable an empty interface, which says nothing of its entries.
        is_implicit = not built.cmi.items and not os.path.isfile(f"{member.own}i")
        sealed_by = built.cmi if built.cmti and not is_implicit else None
        sources = [read(self._spelt(each)) for each in others]
        return Tree(cmt, sealed_by, self._around(built), sources, [*self._doubts(member)])

    def _doubts(self, member: Member) -> Iterator[str]:
        flags = {*member.built.arguments, *self._layout.flags(member.component)}
        for flag in [each for each in _CHANGE_RUNS if each in flags]:
            yield f"this file is compiled with `{flag}`, which is not supported"
        if member.behind:
            yield f"this file uses {shown(member.behind)}, which is out of date; {ADVICE}"

    def _publish(self, member: Member) -> None:
        """Makes it known to the files that have its folder on their load path."""
        built, found = member.built, None
        if isinstance(member.fault, Unbuilt):
            found = Unknown(f"{shown(member.path)} is out of date; {ADVICE}")
        signature = Signature(built.cmi, self._around(built), True, aliases=_aliases(built))
        meaning: Import = found or (
            Implementation(self._spelt(member.path), signature) if built.has_code else signature
        )
        for folder in built.folders:
            own = self._imports.own.setdefault(os.path.join(self._context.folder, folder), {})
            own[built.name] = meaning

    def _around(self, built: BuiltModule) -> LoadPath:
        folders = [os.path.join(self._context.folder, each) for each in built.load_path]
        return LoadPath(self._imports, folders, built.imports, built.opened)


def _aliases(built: BuiltModule) -> dict[str, str]:
    """dune opens such a module in each file of a library, though it names them all."""
    modules = [each for each in built.cmi.items if each[0] == "module" and built.is_wrapper]
    targets = {ident.rpartition("#")[0]: type for _, _, ident, type, _ in modules}
    return {
        name: type[1]
        for name, type in targets.items()
        if type[0] == "alias" and isinstance(type[1], str) and type[1].endswith(UNIT)
    }

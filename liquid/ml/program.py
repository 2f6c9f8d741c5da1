"""Inference for whole files: the way into this layer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from liquid.diagnostics import Diagnostic
from liquid.ml import typed
from liquid.ml.annotations import Annotations
from liquid.ml.clients import hand_over_functors
from liquid.ml.library import Library
from liquid.ml.scope import (
    ELSEWHERE,
    EXCEPTION,
    MODULE,
    NEIGHBOURS,
    Entries,
    Functor,
    Module,
    Neighbours,
    Restricted,
    Scope,
    as_structure,
    qualified,
    target_of,
)
from liquid.ml.signatures import Reading, read_module_type, seal
from liquid.ml.structures import Applications, Site, Structures
from liquid.ml.typed import Binder, External
from liquid.ml.types import PREDEFINED_TYPES, Constructor, Type, TypeDecl
from liquid.record import replaced
from liquid.source import Source, Span
from liquid.syntax import tree


def infer_program(
    file: tree.File,
    side: Sequence[tree.Annotation] = (),
    interface: Sequence[tree.SignatureItem] | None = None,
) -> typed.Program:
    """Infers `foo.ml`, with the annotations of `foo.mlq` and sealed by `foo.mli`."""
    return Project().add_file(file, side, interface)[1]


class Project:
    """Files that share one library, and the binders of those that they find as modules.

    With `all_public`, a file offers clients all that it exports, as if it had an interface.
    """

    def __init__(self, all_public: bool = False) -> None:
        self._all_public = all_public
        self._library = Library()
        self._annotations = Annotations()
        self._applications: Applications = {}
        self.library_modules = self._library.modules
        self.clients_apply_functors = False  # even those that their own file applies

    def add_file(
        self,
        file: tree.File,
        side: Sequence[tree.Annotation] = (),
        interface: Sequence[tree.SignatureItem] | None = None,
        neighbours: Neighbours | None = None,
    ) -> tuple[Module, typed.Program]:
        """The file as others see it, and a program with the definitions of this file alone."""
        neighbours = neighbours or Neighbours()
        outside = self._scope(neighbours)
        annotations = self._annotations.for_another_file()
        annotations.place(file, side)
        structures = Structures(self._library, annotations, self._applications)
        unsupported: list[Diagnostic] = []
        site = Site((), [], unsupported)
        module, scope = structures.structure(file, outside, site)
        if interface is not None:
            signature = _signature(interface)
            module = as_structure(seal(module, signature, outside, (), site.skip), signature.span)
        if self.clients_apply_functors:
            module = hand_over_functors(module, structures, site)
        passed_on: list[Type] = []
        public = self._all_public or interface is not None
        exports = dict(_exports(module, structures, site, passed_on, public))
        targets = {export: target_of(value) for export, value in exports.items()}
        binders = {export: each for export, each in targets.items() if isinstance(each, Binder)}
        measures, invariants = annotations.placement.finish(scope, neighbours.measures)
        annotations.finish(scope, binders)
        distinct = {(d.span.source, d.span.start, d.message): d for d in unsupported}
        return module, typed.Program(
            tuple(site.lets),
            binders,
            tuple(distinct.values()),
            {name: value.type for name, value in exports.items()},
            measures,
            invariants,
            tuple(passed_on),
        )

    def add_interface(
        self, name: str, items: Sequence[tree.SignatureItem], neighbours: Neighbours
    ) -> Module:
        """Another library's module, of whose values only the ML types are known."""
        reading = Reading((name,), lambda error, lost: None)  # what is unsupported fails when used
        signature = _signature(items)
        module = read_module_type(signature, self._scope(neighbours), reading, {})
        return as_structure(module, signature.span)

    def _scope(self, neighbours: Neighbours) -> Scope:
        entries: Entries = {(MODULE, name): ELSEWHERE for name in neighbours.shadowed}
        return Scope(entries | {(NEIGHBOURS, ""): neighbours}, self._library.scope)


@contextmanager
def qualifying(files: Sequence[tuple[str, Module]]) -> Iterator[None]:
    """Meanwhile, the types that these files declare have the names that their clients use."""
    names = {
        decl: f"{name}.{decl.name}"
        for name, other in reversed(files)
        for path, decl in _types_in(other, ())
        if path == decl.name
    }
    old = {decl: decl.name for decl in names}
    for decl, name in names.items():
        decl.name = name
    try:
        yield
    finally:
        for decl, name in old.items():
            decl.name = name


def _types_in(module: Module, path: tree.Path) -> Iterator[tuple[str, TypeDecl]]:
    for (_, name), entry in module.entries.items():
        if isinstance(entry, TypeDecl) and entry is not PREDEFINED_TYPES.get(name):
            yield qualified(path, name), entry
        elif isinstance(entry, Module):
            yield from _types_in(entry, (*path, name))


def _signature(items: Sequence[tree.SignatureItem]) -> tree.Signature:
    return tree.Signature(tuple(items), items[0].span if items else Span(Source("", b""), 0, 0))


def _exports(
    module: Module | Functor,
    structures: Structures,
    site: Site,
    passed_on: list[Type],
    public: bool,
    awaited: tuple[int, ...] = (),
) -> Iterator[tuple[str, Binder | Restricted]]:
    """A functor that is `public`, or that its file never applies, is inferred for any client.

    `passed_on` gets the types of what else clients can use. A library value at its own type is left
    out: it can only hand back what it was given.
    """
    if isinstance(module, Functor):
        code = module.code
        if (public or not code.applied) if code.body else module.sealed:
            first = len(site.lets)
            result, awaited = structures.apply_to_unknown(module, site), (*awaited, first)
            site.lets[first:] = [replaced(each, awaited=awaited) for each in site.lets[first:]]
            yield from _exports(result, structures, site, passed_on, public, awaited)
        return
    for (namespace, name), entry in module.entries.items():
        if isinstance(entry, Module | Functor):
            yield from _exports(entry, structures, site.inside(name), passed_on, public, awaited)
        elif isinstance(entry, Binder | Restricted) and isinstance(target_of(entry), Binder):
            yield qualified(site.path, name), entry
        elif isinstance(entry, Restricted) or (isinstance(entry, External) and not entry.declared):
            passed_on.append(entry.type)
        elif namespace is EXCEPTION and isinstance(entry, Constructor):
            passed_on += entry.args  # it may be another name for one with other argument types

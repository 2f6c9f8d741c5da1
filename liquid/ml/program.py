"""Inference for whole files: the way into this layer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from liquid.diagnostics import Diagnostic
from liquid.ml import typed
from liquid.ml.annotations import Annotations
from liquid.ml.library import Library
from liquid.ml.scope import (
    FINDER,
    MODULE,
    Entries,
    Functor,
    Module,
    Restricted,
    Scope,
    as_structure,
    qualified,
    target_of,
)
from liquid.ml.signatures import Reading, read_module_type, seal
from liquid.ml.structures import Applications, Site, Structures
from liquid.ml.typed import Binder
from liquid.source import Source, Span
from liquid.syntax import tree


def infer_program(
    file: tree.File,
    side: Sequence[tree.Annotation] = (),
    interface: Sequence[tree.SignatureItem] | None = None,
) -> typed.Program:
    """Infers `foo.ml`, with the annotations of `foo.mlq` and sealed by `foo.mli`."""
    return Project().add_file("", file, side, interface)


class Project:
    """Files that see those added before them as modules, and share their binders.

    `find_module` is told the name of a module that is unknown, and may add it to the project.
    """

    def __init__(self, find_module: Callable[[str], object] | None = None) -> None:
        self._library = Library()
        self._annotations = Annotations()
        self._applications: Applications = {}
        self._find_module = find_module
        self._sought: set[str] = set()
        self._files: Entries = {(FINDER, ""): self._find}
        self._scope = Scope(self._files, self._library.scope)

    def add_file(
        self,
        name: str,
        file: tree.File,
        side: Sequence[tree.Annotation] = (),
        interface: Sequence[tree.SignatureItem] | None = None,
    ) -> typed.Program:
        """Infers the module `name`. The program holds the definitions of this file alone."""
        self._sought.add(name)
        annotations = self._annotations.for_another_file()
        annotations.place(file, side)
        structures = Structures(self._library, annotations, self._applications)
        unsupported: list[Diagnostic] = []
        site = Site((), [], unsupported)
        module, scope = structures.structure(file.items, self._scope, site)
        if interface is not None:
            signature = _signature(interface)
            module = as_structure(
                seal(module, signature, self._scope, (), site.skip), signature.span
            )
        exports = dict(_exports(module, structures, site))
        targets = {export: target_of(value) for export, value in exports.items()}
        binders = {export: each for export, each in targets.items() if isinstance(each, Binder)}
        annotations.finish(scope, binders)
        self._files[MODULE, name] = module
        distinct = {(d.span.source, d.span.start, d.message): d for d in unsupported}
        return typed.Program(
            tuple(site.lets),
            binders,
            tuple(distinct.values()),
            {name: value.type for name, value in exports.items()},
        )

    def add_interface(self, name: str, items: Sequence[tree.SignatureItem]) -> None:
        """Adds another library's module, of whose values only the ML types are known."""
        self._sought.add(name)
        reading = Reading((name,), lambda error, lost: None)  # what is unsupported fails when used
        self._files[MODULE, name] = read_module_type(_signature(items), self._scope, reading, {})

    def _find(self, name: str) -> Module | Functor | None:
        """Each name is sought once, so that files that need each other are an error, not a loop."""
        if self._find_module and name not in self._sought:
            self._sought.add(name)
            self._find_module(name)
        return self._files.get((MODULE, name))


def _signature(items: Sequence[tree.SignatureItem]) -> tree.Signature:
    return tree.Signature(tuple(items), items[0].span if items else Span(Source("", b""), 0, 0))


def _exports(
    module: Module | Functor, structures: Structures, site: Site
) -> Iterator[tuple[str, Binder | Restricted]]:
    """A functor that the program never applies is there for clients, so it is inferred for any."""
    if isinstance(module, Functor):
        code = module
        while code.sealed:
            code = code.sealed
        if code.body and not code.applied:
            yield from _exports(structures.apply_to_unknown(module, site), structures, site)
        return
    for (_, name), entry in module.entries.items():
        if isinstance(entry, Module | Functor):
            yield from _exports(entry, structures, site.inside(name))
        elif isinstance(entry, Binder | Restricted) and isinstance(target_of(entry), Binder):
            yield qualified(site.path, name), entry

"""Type inference for whole files: the entry point of this package."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from liquid.base.diagnostics import Diagnostic
from liquid.base.record import Record, replaced
from liquid.base.source import Source, Span
from liquid.ml.library import Library
from liquid.ml.matching import Reading, ignore
from liquid.ml.patterns import bind
from liquid.ml.signatures import read_module_type, seal
from liquid.ml.sites import Site
from liquid.ml.structures import Applications, Structures, types_of
from liquid.specs.annotations import Annotations
from liquid.syntax import tree
from liquid.typed import tree as typed
from liquid.typed.paths import Identity
from liquid.typed.primitives import PRIMITIVES
from liquid.typed.scope import (
    ELSEWHERE,
    EXCEPTION,
    MODULE,
    NEIGHBOURS,
    TYPES_OF,
    VALUE,
    Entries,
    Fallible,
    Functor,
    Module,
    Neighbours,
    Restricted,
    Scope,
    Skipped,
    as_structure,
    qualified,
    target_of,
)
from liquid.typed.tree import Binder, External
from liquid.typed.types import PREDEFINED_TYPES, Constructor, Type, TypeDecl, named_by


def infer_program(
    file: tree.File,
    side: Sequence[tree.Annotation] = (),
    interface: Sequence[tree.SignatureItem] | None = None,
) -> typed.Program:
    """Infers `foo.ml`, with the annotations of `foo.mlq` and sealed by `foo.mli`."""
    return Project().add_file(file, side, interface)[1]


class _File(Record):
    """The state that is needed to add definitions to a file later."""

    structures: Structures
    finish: Callable[[], tuple[tuple[typed.Measure, ...], tuple[typed.Invariant, ...]]]


class Project:
    """Files that share one library, and the binders of those that they find as modules."""

    def __init__(self) -> None:
        self._offers: dict[Module, _Exports] = {}
        self._left: set[Fallible | Skipped] = set()  # what earlier files have left to clients
        self._closed: dict[Module, _File] = {}  # those that do not offer all their functors
        self._library = Library()
        self._annotations = Annotations()
        self._for_types: Applications = {}
        self._types_of = partial(types_of, self._for_types)
        self.library_modules = self._library.modules
        self.clients_apply_functors = False  # even those that their own file applies

    def add_file(
        self,
        file: tree.File,
        side: Sequence[tree.Annotation] = (),
        interface: Sequence[tree.SignatureItem] | None = None,
        neighbours: Neighbours | None = None,
        public: bool | None = None,
        in_whole: bool = False,
    ) -> tuple[Module, typed.Program]:
        """Infers a file. Returns its module, and a program with only its own definitions.

        A `public` file offers clients all that it exports, as one with an interface does by
        default. One `in_whole` program offers only the functors and primitives that no file uses.
        """
        neighbours = neighbours or Neighbours()
        outside, earlier = self._scope(neighbours), len(self._for_types)
        annotations = self._annotations.for_another_file()
        annotations.place(file, side)
        structures = Structures(annotations)
        unsupported: list[Diagnostic] = []
        site = Site((), [], unsupported, Identity())
        module, scope = structures.structure(file, outside, site)
        covered = _covered(module, scope)
        if interface is not None:
            signature = _signature(interface)
            module = as_structure(
                seal(signature, outside, structures.reading(site, module)), signature.span
            )
        if self.clients_apply_functors:
            module = structures.clients.hand_over_functors(module, site)
        public = interface is not None if public is None else public
        finish = partial(annotations.placement.finish, scope, neighbours.measures)
        if not public:
            self._closed[module] = _File(structures, finish)
        structures.sealed += [module] if interface is not None else []
        found = _Exports(structures, public, self._left)
        exports = dict(found.of(module, site))
        self._offers[module] = found
        self._left.update(found.tracked.values())
        for offer in found.offers if in_whole else ():
            offer.code.applied = False  # so that it shows if another file applies it
        targets = {export: target_of(value) for export, value in exports.items()}
        binders = {export: each for export, each in targets.items() if isinstance(each, Binder)}
        measures, invariants = finish()
        annotations.finish(scope, binders)
        return module, typed.Program(
            tuple(site.lets),
            binders,
            _distinct(unsupported),
            {name: value.type for name, value in exports.items()},
            measures,
            invariants,
            tuple(found.passed_on),
            found.signatures(),
            {name: each.used for name, each in found.tracked.items()},
            tuple(found.kept),
            _known_outside([*self._for_types.items()][earlier:]),
            covered,
        )

    def without_taken_offers(self, module: Module, program: typed.Program) -> typed.Program:
        """Removes the exported functors and primitives that a file of a whole program uses."""
        offered = self._offers[module]
        taken = [each for each in offered.offers if each.code.applied]
        used = {name: each.used for name, each in offered.tracked.items()}
        dropped = {name for name in used if used[name]}.difference(*program.signatures)
        lets = {offered.definitions.get(name) for name in dropped}
        numbers, paths = {each.number for each in taken}, tuple([f"{e.name}." for e in taken])
        names = [n for n in program.exported if not n.startswith(paths) and n not in dropped]
        items = [e for e in program.items if numbers.isdisjoint(e.enclosing_functors[:1])]
        return replaced(
            program,
            items=tuple([each for each in items if each.bindings[0] not in lets]),
            used={name: used[name] for name in used if not name.startswith(paths)},
            exported={name: program.exported[name] for name in names},
            exported_types={name: program.exported_types[name] for name in names},
            applied_functors=(*program.applied_functors, *[each.name for each in taken]),
        )

    def with_exposed_functors(
        self,
        module: Module,
        program: typed.Program,
        functors: Sequence[Functor],
        enclosing_functors: tuple[int, ...],
    ) -> typed.Program:
        """Appends unchecked code that applies these functors to any argument."""
        if not (functors and (file := self._closed.get(module))):
            return program
        unsupported = list(program.unsupported)
        site = Site((), [], unsupported, Identity())
        file.structures.clients.expose(functors, site)
        measures, invariants = file.finish()
        lets = [replaced(each, enclosing_functors=enclosing_functors) for each in site.lets]
        return replaced(
            program,
            items=(*program.items, *lets),
            unsupported=_distinct(unsupported),
            measures=measures,
            invariants=invariants,
        )

    def library_module(self, name: str, span: Span) -> Module:
        return self._library.scope.structure((name,), span)

    def add_interface(
        self, name: str, items: Sequence[tree.SignatureItem], neighbours: Neighbours, lazily: bool
    ) -> Module:
        """Reads an `.mli` with no implementation. Its values have only their ML types."""
        reading = Reading((name,), ignore, Identity(), lazily=lazily)
        signature = _signature(items)
        module = read_module_type(signature, self._scope(neighbours), reading)
        return as_structure(module, signature.span)

    def _scope(self, neighbours: Neighbours) -> Scope:
        entries: Entries = {(MODULE, name): ELSEWHERE for name in neighbours.shadowed}
        entries |= {(TYPES_OF, ""): self._types_of, (NEIGHBOURS, ""): neighbours}
        if not neighbours.compiled:
            return Scope(entries, self._library.scope)
        entries |= {(VALUE, each.name): each for each in PRIMITIVES}
        entries[MODULE, tree.PREDEFINED] = Module(self._library.scope.entries)
        scope = Scope(entries, self._library.scope)
        scope.compiled = True
        return scope.extended({})


@contextmanager
def qualifying(files: Sequence[tuple[str, Module]]) -> Iterator[None]:
    """Temporarily gives the types of these files the qualified names that clients use."""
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


def _covered(module: Module, scope: Scope) -> tuple[str, ...]:
    meant: Entries = {}
    for layer in scope.layers():
        for key in layer.keys() & module.entries.keys():
            meant.setdefault(key, layer[key])
    own = [(key, entry) for key, entry in module.entries.items() if key[0] in (VALUE, MODULE)]
    return tuple([key[1] for key, entry in own if meant[key] is not entry])


def _known_outside(
    applications: Sequence[tuple[tuple[Functor, object], Module | Functor]],
) -> tuple[TypeDecl, ...]:
    """The types `F (X).t` of sealed functors, which all code behind the signature can build."""
    return tuple(
        [
            decl
            for (functor, _), result in applications
            if functor.sealing and isinstance(result, Module)
            for _, decl in _types_in(result, ())
        ]
    )


def _distinct(found: Sequence[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Removes duplicates, since a functor's body reports again at each application."""
    return tuple({(d.span.source, d.span.start, d.message): d for d in found}.values())


def _signature(items: Sequence[tree.SignatureItem]) -> tree.Signature:
    return tree.Signature(tuple(items), items[0].span if items else Span(Source("", b""), 0, 0))


class _Offer(Record):
    """A functor that was inferred for any client."""

    name: str
    code: Functor
    number: int  # in the `enclosing_functors` of its definitions


class _Exports:
    """Finds what clients can use of a file, and defines what has no definition of its own.

    A functor that is `public`, or that its file never applies, is inferred for any client.
    `passed_on` gets the types of what else clients can use. A library value at its own type is left
    out: it can only hand back what it was given.
    """

    def __init__(self, structures: Structures, public: bool, left: set[Fallible | Skipped]) -> None:
        self._structures, self._public, self._left = structures, public, left
        self._names: dict[object, list[str]] = defaultdict(list)
        self._applications: dict[tuple[int, ...], typed.Application] = {}  # by `enclosing_functors`
        self.tracked: dict[str, Fallible | Skipped] = {}  # see `typed.Program.used`
        self.definitions: dict[str, typed.Binding] = {}
        self.passed_on: list[Type] = []
        self.offers: list[_Offer] = []  # but for those inside another
        self.kept: list[str] = []  # the other functors

    def of(
        self, module: Module | Functor, site: Site, enclosing_functors: tuple[int, ...] = ()
    ) -> Iterator[tuple[str, Binder | Restricted]]:
        if isinstance(module, Functor):
            yield from self._of_functor(module, site, enclosing_functors)
            return
        for (namespace, name), entry in module.entries.items():
            path = qualified(site.path, name)
            if isinstance(entry, Restricted) or (isinstance(entry, Skipped) and not entry.used):
                self._names[entry].append(path)
            if isinstance(entry, Module | Functor):
                yield from self.of(entry, site.inside(name), enclosing_functors)
            elif isinstance(entry, Binder | Restricted) and isinstance(target_of(entry), Binder):
                yield path, entry
            elif isinstance(entry, Skipped) and not entry.used:
                self.tracked[path] = entry
            elif isinstance(entry, Restricted) and entry.fallible and self._may_be_entry(entry):
                # `let name = value` gives the check a place in the program.
                span = entry.fallible.span
                binder = Binder(path, entry.type, span, entry.quantified)
                use = typed.Variable(entry.target, entry.instance, entry.type, span)
                self.tracked[path], self.definitions[path] = entry.fallible, bind(binder, use)
                within = enclosing_functors, self._applications.get(enclosing_functors)
                site.lets.append(typed.Let(False, (self.definitions[path],), *within))
                yield path, binder
            elif isinstance(entry, Restricted) or (
                isinstance(entry, External) and not entry.declared
            ):
                self.passed_on.append(entry.type)
            elif namespace is EXCEPTION and isinstance(entry, Constructor):
                self.passed_on += named_by(entry)  # it may rename one with other arguments

    def signatures(self) -> tuple[frozenset[str], ...]:
        """For each sealed module, the names under which its values are exported."""
        names = [
            frozenset([name for entry in _entries_in(each) for name in self._names.get(entry, ())])
            for each in self._structures.sealed
        ]
        return tuple(filter(None, names))

    def _may_be_entry(self, value: Restricted) -> bool:
        """Even one that is used is an entry, if another value of its signature is."""
        assert value.fallible
        unused = not value.fallible.used and value.fallible not in self._left
        sealed = self._structures.sealed
        return self._public or unused or any(value in _entries_in(each) for each in sealed)

    def _of_functor(
        self, functor: Functor, site: Site, enclosing_functors: tuple[int, ...]
    ) -> Iterator[tuple[str, Binder | Restricted]]:
        code, name = functor.code, ".".join(site.path)
        if code.body and code.applied and not self._public:
            self.kept.append(name)
        elif code.body or functor.sealed:
            first = len(site.lets)
            if code.body and not enclosing_functors:
                self.offers.append(_Offer(name, code, first))
            given: list[Module | Functor] = [] if functor.param else [Module({})]
            result = self._structures.apply_to_unknown(functor, site, given.append)
            types = dict(_types_in(result, site.path)) if isinstance(result, Module) else {}
            application = typed.Application(
                name,
                self._applications.get(enclosing_functors),
                not functor.param,
                _members(given[0]) if given else None,
                {decl: path for path, decl in types.items()},
                {},
            )
            enclosing_functors = (*enclosing_functors, first)
            site.lets[first:] = [
                replaced(each, enclosing_functors=enclosing_functors, application=application)
                for each in site.lets[first:]
            ]
            self._applications[enclosing_functors] = application
            for path, value in self.of(result, site, enclosing_functors):
                if isinstance(binder := target_of(value), Binder):
                    application.values[path] = binder
                yield path, value


def _members(module: Module | Functor) -> typed.Members | None:
    if isinstance(module, Functor):
        return None
    found: list[tuple[str, TypeDecl | External | typed.Members]] = []
    for (_, name), entry in module.entries.items():
        member = _members(entry) if isinstance(entry, Module) else entry
        if not isinstance(member, TypeDecl | External | tuple):
            return None
        found += [(name, member)] * (name == tree.plain(name))
    return tuple(found)


def _entries_in(module: Module | Functor) -> Iterator[object]:
    for entry in module.entries.values() if isinstance(module, Module) else ():
        yield from _entries_in(entry) if isinstance(entry, Module) else [entry]

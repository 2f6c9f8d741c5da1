"""Which type each measure, invariant and refined variant is about.

One in a comment takes the first type that fits it: where it stands, or else further on in its
structure. One in a side file stands at the end of the program. Either may name a type that is
out of sight there, in a sealed module or a functor, if only one such declaration fits.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from liquid.base.diagnostics import InputError
from liquid.base.record import Record
from liquid.base.source import Span
from liquid.specs.reader import Abbreviation
from liquid.specs.variants import Mention, Wanted, definition, find_variant, visible_variants
from liquid.syntax import tree
from liquid.typed import tree as typed
from liquid.typed.errors import UnknownModuleError, UnsupportedError
from liquid.typed.resizable import length_field
from liquid.typed.scope import TYPE, Scope, with_enclosing_modules
from liquid.typed.types import Con, TypeDecl
from liquid.typed.walk import nodes

Item = tree.Measure | tree.Invariant | Abbreviation
Home = tree.File | tree.Structure


class Visit(Record):
    """One pass over a structure. A functor's body has one for each application."""

    pending: list[Item]
    first_type: int  # how many types the file had declared before it


class Placement:
    _file: tree.File
    _top: Visit

    def __init__(self) -> None:
        self._items: dict[Home, list[Item]] = {}  # of all files
        self._own: set[TypeDecl] = set()  # the records and variants of all files
        self._types: list[tuple[tree.TypeDecl, TypeDecl]] = []  # those of this one
        self._structures: list[tree.Structure] | None = None
        self._measures: dict[tuple[str, TypeDecl], tree.Measure] = {}
        self._invariants: dict[TypeDecl, dict[str, tree.Invariant]] = {}

    def for_another_file(self) -> Placement:
        other = Placement()
        other._items, other._own = self._items, self._own
        return other

    def add(self, item: Item, file: tree.File) -> None:
        if self._structures is None:
            self._structures = [n for n in nodes(file.items) if isinstance(n, tree.Structure)]
        around = [each for each in self._structures if _contains(each.span, _span(item))]
        self._items.setdefault(around[-1] if around else file, []).append(item)

    def declare(self, item: tree.Types, decls: Sequence[TypeDecl]) -> None:
        for syntax, decl in zip(item.decls, decls, strict=True):
            if (decl.constructors or decl.fields) and not decl.manifest:
                self._own.add(decl)
                self._types.append((syntax, decl))

    def enter(self, home: Home) -> Visit:
        visit = Visit(list(self._items.get(home, ())), len(self._types))
        for item in visit.pending:
            if isinstance(item, Abbreviation):
                item.variant = None  # that of an earlier application
        if isinstance(home, tree.File):
            self._file, self._top = home, visit
        return visit

    def reach(self, visit: Visit, place: Span, scope: Scope) -> None:
        """Resolves the annotations that stand before the place, if their types are in scope."""
        for item in list(visit.pending):
            span = _span(item)
            stands_before = span.source is place.source and span.start < place.start
            if stands_before and (decl := _visible(item, with_enclosing_modules(scope, span))):
                visit.pending.remove(item)
                self._settle(item, decl)

    def leave(self, visit: Visit, scope: Scope) -> None:
        for item in visit.pending:
            inside = with_enclosing_modules(scope, _span(item))
            try:
                decl = _visible(item, inside)
                for each in [decl] if decl else self._out_of_sight(item, visit, inside):
                    self._settle(item, each)
            except UnknownModuleError as error:
                raise InputError(str(error), error.diagnostic.span) from None
            except UnsupportedError:
                continue  # the type's definition is reported already

    def finish(
        self, scope: Scope, others: Callable[[], Sequence[typed.Measure]]
    ) -> tuple[tuple[typed.Measure, ...], tuple[typed.Invariant, ...]]:
        """Leaves the file, once the functors that it never applies have been inferred too."""
        self.leave(self._top, scope)
        if not self._measures and not self._invariants:
            return (), ()
        from liquid.specs.invariants import read_invariant
        from liquid.specs.measures import read_measures

        invariants = [read_invariant(d, [*each.values()]) for d, each in self._invariants.items()]
        return read_measures(self._measures, others()), tuple(invariants)

    def _out_of_sight(self, item: Item, visit: Visit, scope: Scope) -> list[TypeDecl]:
        """Finds the instances of the one hidden declaration that fits, or else the nearest miss."""
        types = self._types[visit.first_type :]
        if isinstance(item, tree.Invariant):
            *module, name = item.path
            found = [(s, d) for s, d in types if s.name == name and self._is_in(module, s, d)]
            if not found:
                return [scope.lookup(TYPE, item.path, item.span)]
        else:
            wanted = _wanted(item)
            near = [
                (s, d) for s, d in types if wanted.named_by(d) and self._is_in(wanted.module, s, d)
            ]
            found = [(syntax, decl) for syntax, decl in near if wanted.fits(decl)] or near[-1:]
            if not found:
                return [find_variant(wanted, scope)]
        if len(distinct := dict(found)) > 1:
            names = " or ".join(f"`{decl.name}`" for decl in distinct.values())
            raise InputError(f"this could be about {names}: name the module", _span(item))
        return [decl for _, decl in found]

    def _is_in(self, module: Sequence[str], syntax: tree.TypeDecl, decl: TypeDecl) -> bool:
        """Whether the type is in the module, which may be a functor or one of its applications."""
        written = [
            node.name
            for node in nodes(self._file.items)
            if isinstance(node, tree.Module) and _contains(node.span, syntax.span)
        ]
        paths = written, decl.name.split(".")[:-1]
        return not module or any(path[-len(module) :] == list(module) for path in paths)

    def _settle(self, item: Item, decl: TypeDecl) -> None:
        if isinstance(item, Abbreviation):
            item.variant = decl
        elif isinstance(item, tree.Measure):
            if _text(self._measures.setdefault((item.name, decl), item).span) != _text(item.span):
                message = f"the type `{decl.name}` already has a measure `{item.name}`"
                raise InputError(message, item.name_span)
        else:
            owner = self._owner(item, decl)
            self._invariants.setdefault(owner, {}).setdefault(_text(item.span), item)

    def _owner(self, invariant: tree.Invariant, named: TypeDecl) -> TypeDecl:
        """The record or variant that an invariant is about. Rejects an abbreviation."""
        decl = definition(named)
        abbreviates = named.manifest and not (named.constructors or named.fields)
        if decl in self._own and not abbreviates:
            assert decl
            return decl
        if abbreviates:
            what = "is an abbreviation"
        elif (
            decl and (decl.constructors or decl.fields) and not length_field(Con(decl, decl.params))
        ):
            what = "belongs to a library"
        else:
            what = "is abstract"
        rule = "only a record or variant of the checked files can have an invariant"
        raise InputError(f"`{'.'.join(invariant.path)}` {what}: {rule}", invariant.span)


def check_agreement(program: typed.Program, earlier: Sequence[typed.Program]) -> None:
    """Rejects a measure or an invariant that differs from an earlier file's for the same type."""
    known = {key: each for other in earlier for key, each in _declarations(other)}
    for key, mine in _declarations(program):
        if (theirs := known.get(key)) and _texts(theirs) != _texts(mine):
            message = f"the type `{mine.decl.name}` already has {key[0]}"
            raise InputError(f"{message}, in {theirs.span.source.path}", mine.span)


def _declarations(
    program: typed.Program,
) -> Iterator[tuple[tuple[str, TypeDecl], typed.Measure | typed.Invariant]]:
    yield from (((f"a measure `{each.name}`", each.decl), each) for each in program.measures)
    yield from ((("an invariant", each.decl), each) for each in program.invariants)


def _texts(declared: typed.Measure | typed.Invariant) -> list[str]:
    """The texts to compare. An invariant's own span covers only its first declaration."""
    parts = nodes(declared.predicate) if isinstance(declared, typed.Invariant) else ()
    return [_text(vars(each)["span"]) for each in (declared, *parts)]


def _text(span: Span) -> str:
    """The text of a declaration, without its layout and its first bar."""
    return "".join(span.text.split()).replace("=|", "=", 1)


def _visible(item: Item, scope: Scope) -> TypeDecl | None:
    if isinstance(item, tree.Invariant):
        try:
            return scope.lookup(TYPE, item.path, item.span)
        except (InputError, UnsupportedError):
            return None
    wanted = _wanted(item)
    return next(filter(wanted.fits, visible_variants(wanted, scope)), None)


def _wanted(item: tree.Measure | Abbreviation) -> Wanted:
    if isinstance(item, Abbreviation):
        assert isinstance(item.body, tree.TypeNodes)
        return Wanted.by_cases(item.body.cases)
    patterns = [pattern for case in item.cases for pattern in case.patterns]
    mentions = [_mention(each) for each in patterns if isinstance(each, tree.PConstruct)]
    if not mentions:
        raise InputError("a measure must name a constructor of its type", item.name_span)
    return Wanted(mentions, total=len(mentions) == len(patterns))


def _mention(pattern: tree.PConstruct) -> Mention:
    arg = pattern.arg
    arity = len(arg.items) if isinstance(arg, tree.PTuple) else int(arg is not None)
    return Mention(pattern.path, None if isinstance(arg, tree.PAny) else arity, pattern.span)


def _span(item: Item) -> Span:
    return item.body.span if isinstance(item, Abbreviation) else item.span


def _contains(outer: Span, inner: Span) -> bool:
    return outer.source is inner.source and outer.start <= inner.start < outer.end

"""Which variant an annotation means by its constructors, and whether its cases fit them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from liquid.base.diagnostics import InputError
from liquid.base.graphs import reachable
from liquid.base.record import Record
from liquid.base.source import Span
from liquid.syntax import tree
from liquid.typed.errors import UnsupportedError
from liquid.typed.members import arity_error
from liquid.typed.scope import CONSTRUCTOR, TYPE, Module, Scope
from liquid.typed.types import Arrow, Con, Constructor, Product, Type, TypeDecl, representation
from liquid.typed.unification import Mismatch, describe, unify


class Mention(Record):
    path: tree.Path
    arity: int | None  # None for `C _`
    span: Span


class Wanted(Record):
    """What an annotation says of its variant."""

    mentions: Sequence[Mention]
    total: bool = False  # it has no other constructors

    @staticmethod
    def by_cases(cases: Sequence[tree.ConstructorDecl]) -> Wanted:
        return Wanted([Mention(_path(case), _arity(case), case.span) for case in cases])

    @property
    def module(self) -> tree.Path:
        """The module that qualifies a constructor, and so all of them."""
        return max([each.path[:-1] for each in self.mentions], key=len)

    def named_by(self, decl: TypeDecl) -> bool:
        names = {constructor.name for constructor in decl.constructors or ()}
        return all(each.path[-1] in names for each in self.mentions)

    def fits(self, decl: TypeDecl) -> bool:
        cases = {case.name: case for case in decl.constructors or ()}
        if self.total and cases.keys() != {each.path[-1] for each in self.mentions}:
            return False
        return self.named_by(decl) and all(
            each.arity in (None, len(case.args), _tuple_size(case))
            for each in self.mentions
            for case in [cases[each.path[-1]]]
        )


def _tuple_size(constructor: Constructor) -> int | None:
    match [representation(arg) for arg in constructor.args]:
        case [Product(items)]:
            return len(items)
    return None


def takes_a_tuple(constructor: Constructor) -> bool:
    return _tuple_size(constructor) is not None


def definition(decl: TypeDecl) -> TypeDecl | None:
    """The declaration that the typed tree uses, behind any signature or abbreviation."""
    found = representation(Con(decl, decl.params))
    return found.decl if isinstance(found, Con) else None


def visible_variants(wanted: Wanted, scope: Scope) -> Iterator[TypeDecl]:
    """The variants with all the constructors, likeliest first, even if shadowed or sealed."""
    span = wanted.mentions[0].span
    if wanted.module:
        try:
            scope = Scope(scope.structure(wanted.module, span).entries)
        except (InputError, UnsupportedError):
            return
    for each in wanted.mentions:
        with suppress(UnsupportedError):
            found = scope.find(CONSTRUCTOR, each.path[-1], span)
            if found and wanted.named_by(owner := (found.original or found).owner):
                yield owner
    for entries in scope.layers():
        types = [entry for key, entry in entries.items() if key[0] is TYPE]
        for entry in reversed(types):
            decl = definition(entry) if isinstance(entry, TypeDecl) else None
            if decl and wanted.named_by(decl):
                yield decl


def find_variant(wanted: Wanted, scope: Scope) -> TypeDecl:
    """The first variant that fits, or else the one that best shows what is wrong with the cases."""
    visible = list(visible_variants(wanted, scope))
    if visible:
        return next(filter(wanted.fits, visible), visible[0])
    first = max(wanted.mentions, key=lambda each: len(each.path))
    for each in wanted.mentions:
        with suppress(InputError):  # but a skipped constructor makes the annotation unsupported
            scope.lookup(CONSTRUCTOR, each.path, each.span)
    found = scope.lookup(CONSTRUCTOR, first.path, first.span)
    if not found.owner.constructors:
        raise InputError(f"`{found.name}` is an exception, not a variant's constructor", first.span)
    return (found.original or found).owner


def as_seen(decl: TypeDecl, wanted: Wanted, scope: Scope) -> TypeDecl:
    """The variant as the code in this scope knows it, which may be through a signature."""
    modules = [Module(entries) for entries in scope.layers()]
    if wanted.module:
        with suppress(InputError, UnsupportedError):
            modules.append(scope.structure(wanted.module, wanted.mentions[0].span))
    for module in reachable(
        modules, lambda m: [e for e in m.entries.values() if type(e) is Module]
    ):
        for entry in module.entries.values():
            if isinstance(entry, TypeDecl):
                found = representation(Con(entry, entry.params))
                if isinstance(found, Con) and (found.decl, found.args) == (decl, entry.params):
                    return entry
    return decl


def constructor_of(decl: TypeDecl, name: str, span: Span) -> Constructor:
    for constructor in decl.constructors or ():
        if constructor.name == name:
            return constructor
    raise InputError(f"the type `{decl.name}` has no constructor `{name}`", span)


def match_cases(
    decl: TypeDecl, cases: Sequence[tree.ConstructorDecl], scope: Scope, span: Span
) -> list[tuple[Constructor, tree.ConstructorDecl]]:
    constructors = decl.constructors or ()
    if not cases[0].name:
        if len(cases) != len(constructors):
            message = f"the type `{decl.name}` has {len(constructors)} constructor(s)"
            raise InputError(f"{message}, but this describes {len(cases)}", span)
        return list(zip(constructors, cases, strict=True))
    matched: dict[Constructor, tree.ConstructorDecl] = {}
    for case in cases:
        *module, name = _path(case)
        if module:
            scope.structure(tuple(module), case.span)
        if matched.setdefault(constructor_of(decl, name, case.span), case) is not case:
            raise InputError(f"the constructor `{name}` appears twice", case.span)
    return list(matched.items())


def fields_of(case: tree.ConstructorDecl, constructor: Constructor) -> Sequence[tree.TypeExpr]:
    """The written type of each of the constructor's arguments."""
    if case.result:
        raise InputError("a refined constructor is written `C of ...`", case.span)
    if case.fields is not None:
        hint = "refine it as a whole, as in `C of {r:_ | 0 <= r.size}`"
        raise InputError(f"the fields of an inline record cannot be listed: {hint}", case.span)
    args, arity = case.args, len(constructor.args)
    if _arity(case) is None:
        return args * arity
    if len(args) > 1 and takes_a_tuple(constructor):
        return [tree.TypeTuple(args, case.span)]
    if len(args) != arity:
        raise arity_error(constructor, len(args), case.span)
    return args


def check_field(written: Type, declared: Type, span: Span) -> None:
    """Checks a field's written type, which may use the abstract name of a sealed type."""
    shown = describe(written, declared)
    for left, right in (declared, written), (_unsealed(declared), _unsealed(written)):
        with suppress(Mismatch):
            unify(left, right)
            return
    message = f"this field has type {shown[0]}, but the constructor's has type {shown[1]}"
    raise InputError(message, span)


def _unsealed(type: Type) -> Type:
    match found := representation(type):
        case Con(decl, args):
            return Con(decl, tuple(map(_unsealed, args)))
        case Product(items):
            return Product(tuple(map(_unsealed, items)))
        case Arrow(label, param, result):
            return Arrow(label, _unsealed(param), _unsealed(result))
    return found


def _path(case: tree.ConstructorDecl) -> tree.Path:
    return tuple(case.name.split("."))


def _arity(case: tree.ConstructorDecl) -> int | None:
    match case.args:
        case (tree.TypeVariable(None),):
            return None
    return 1 if case.fields else len(case.args)

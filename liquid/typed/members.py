"""Which constructor or field a name means: by the expected type if that is known, else by scope."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar as TypeParameter

from liquid.base.diagnostics import InputError
from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.syntax import tree
from liquid.typed.declarations import check_distinct
from liquid.typed.errors import UnknownModuleError, UnsupportedError, unsupported
from liquid.typed.scope import CONSTRUCTOR, EXCEPTION, FIELD, TYPE, Namespace, Scope
from liquid.typed.types import (
    CONS,
    EXN,
    PREDEFINED_EXCEPTIONS,
    PREDEFINED_TYPES,
    Con,
    Constructor,
    Doubt,
    Field,
    Type,
    TypeDecl,
    TypeVar,
    expand,
)
from liquid.typed.unification import blame, expect, fresh_instance, untypable

Member = TypeParameter("Member", Constructor, Field)


def hidden_by(expected: Type) -> Doubt | None:
    """The doubt that hides the definition of the type from inference, if there is one."""
    known = expand(expected)
    if isinstance(known, Con):
        return known.decl.doubt
    doubt = known.doubt if isinstance(known, TypeVar) else None
    return doubt if doubt and doubt.hides else None


def _is_standard(member: Constructor | Field) -> bool:
    """Whether it is like `Some` or `Not_found`, which are assumed even for a type in doubt."""
    if member.owner is EXN:
        return member is PREDEFINED_EXCEPTIONS.get(member.name)
    return member.owner is PREDEFINED_TYPES.get(member.owner.name) or member.owner.name == "result"


def _within(path: tree.Path, scope: Scope, span: Span) -> Scope:
    return Scope(scope.structure(path[:-1], span).entries) if len(path) > 1 else scope


def _named(name: str, module: Scope) -> list[Constructor | Field]:
    decls = [entry for entry in module.entries.values() if isinstance(entry, TypeDecl)]
    return [e for decl in decls for e in decl.constructors or decl.fields or () if e.name == name]


def _module_of(type: Type) -> list[str]:
    head = expand(type)
    return head.decl.name.split(".")[:-1] if isinstance(head, Con) else []


def _by_scope(
    namespace: Namespace[Member], path: tree.Path, expected: Type, scope: Scope, span: Span
) -> Member:
    """Resolves a member by scope. Gives up where OCaml may go by a type that is in doubt."""
    if len(path) > 1:
        member = scope.lookup(namespace, path, span)
        doubt, module = hidden_by(expected), _within(path, scope, span)
        if doubt and len({each.original or each for each in _named(path[-1], module)}) > 1:
            raise untypable(doubt, span)
        return member
    try:
        member = scope.lookup(namespace, path, span)
    except InputError as error:
        with suppress(InputError, UnknownModuleError):  # the library may leave the member out
            scope.lookup(namespace, (*_module_of(expected), *path), span)
        raise blame(str(error), span, expected) from None
    if (doubt := hidden_by(expected)) and not _is_standard(member):
        raise untypable(doubt, span)
    return member


def _owner(name: tree.MemberName, scope: Scope, span: Span) -> TypeDecl:
    decl = scope.lookup(TYPE, name.owner, span)
    head = expand(Con(decl, decl.params))
    for each in decl, *([head.decl] if isinstance(head, Con) else ()):
        if any(member.name == name for member in each.constructors or each.fields or ()):
            return each
    raise UnsupportedError(
        f"the definition of `{decl.name}`, which has `{name}`, is not known", span
    )


def find_constructor(path: tree.Path, expected: Type, scope: Scope, span: Span) -> Constructor:
    if isinstance(path[-1], tree.MemberName):
        cases = _owner(path[-1], scope, span).constructors or ()
        return next(each for each in cases if each.name == path[-1])
    if scope.compiled and tree.has_stamp(path[0]):
        return scope.lookup(EXCEPTION, path, span)
    known = expand(expected)
    if isinstance(known, Con):
        if known.decl is EXN or known.decl.extensible:
            if extension := _within(path, scope, span).find(EXCEPTION, path[-1], span):
                made = expand(extension.scheme.result if extension.scheme else Con(EXN))
                if isinstance(made, Con) and made.decl is not known.decl and not scope.compiled:
                    raise unsupported("constructors that another extensible type's may hide", span)
                return extension
        elif len(path) > 1:
            return _qualified_constructor(path, known.decl, scope, span)
        for constructor in known.decl.constructors or ():
            if constructor.name == path[-1]:
                return constructor
    return _by_scope(CONSTRUCTOR, path, expected, scope, span)


def _qualified_constructor(
    path: tree.Path, expected: TypeDecl, scope: Scope, span: Span
) -> Constructor:
    """Resolves `M.C`. If `M` has several of that name, the expected type picks among them."""
    latest = scope.lookup(CONSTRUCTOR, path, span)
    others = [e for e in _named(path[-1], _within(path, scope, span)) if isinstance(e, Constructor)]
    wanted = [case.original or case for case in expected.constructors or ()]
    return next((each for each in (latest, *others) if (each.original or each) in wanted), latest)


def is_list(expected: Type, scope: Scope, span: Span) -> bool:
    """Whether `::`, and so `[a; b]`, has its usual meaning."""
    if scope.compiled:
        return True
    cons = find_constructor(("::",), expected, scope, span)
    return (cons.original or cons) is CONS


def find_fields(
    paths: Sequence[tree.Path], expected: Type, scope: Scope, span: Span, complete: bool = False
) -> list[Field]:
    """The fields, all of one record. If `complete`, they are all the fields that it has."""
    names = [path[-1] for path in paths]
    if len(names) > 1:
        check_distinct([(name, span) for name in names], "field")
    known = expand(expected)
    if isinstance(names[0], tree.MemberName):
        record = _owner(names[0], scope, span)
    elif isinstance(known, Con) and _fits(known.decl, names[:1], False):
        record = known.decl
    else:
        path = max(paths, key=len)  # one qualified field qualifies them all
        record = _by_scope(FIELD, path, expected, scope, span).owner
        if not _fits(record, names, complete):
            record = _latest_record(names, complete, _within(path, scope, span)) or record
    fields = {field.name: field for field in record.fields or ()}
    for name in names:
        if name not in fields:
            raise InputError(f"the record type `{record.name}` has no field `{name}`", span)
    if complete and len(names) < len(fields):
        missing = ", ".join(f"`{name}`" for name in fields if name not in names)
        raise InputError(f"this record lacks {missing}", span)
    return [fields[name] for name in names]


def _fits(record: TypeDecl, names: Sequence[str], complete: bool) -> bool:
    present = sum([field.name in names for field in record.fields or ()])
    return present == len(names) and not (complete and present < len(record.fields or ()))


def _latest_record(names: Sequence[str], complete: bool, scope: Scope) -> TypeDecl | None:
    for entries in scope.layers():
        for (namespace, _), decl in reversed(entries.items()):
            if namespace is TYPE and isinstance(decl, TypeDecl) and _fits(decl, names, complete):
                return decl
    return None


def owner_at(owner: TypeDecl, expected: Type, level: int, span: Span, what: str) -> Con:
    """The instance of a member's owner that is the expected type."""
    known = expand(expected)
    if isinstance(known, Con) and known.decl is owner:
        return known
    instance = fresh_instance(owner, level)
    expect(instance, expected, span, what)
    return instance


def pattern_arguments(
    pattern: tree.PConstruct, constructor: Constructor, spread: bool, *expected: Type
) -> Sequence[tree.Pattern]:
    """One pattern for each argument. With `spread`, a tuple stands for several."""
    args: Sequence[tree.Pattern] = [pattern.arg] if pattern.arg else []
    if isinstance(pattern.arg, tree.PAny):
        args = [pattern.arg] * len(constructor.args)
    elif isinstance(pattern.arg, tree.PTuple) and spread:
        args = pattern.arg.items
    elif isinstance(pattern.arg, tree.PTyped) and spread:  # `C (x, y : a * b)`
        inner, type = pattern.arg.pattern, pattern.arg.type
        if not isinstance(type, tree.TypeTuple) or len(type.items) != len(constructor.args):
            raise unsupported("type names for all the arguments of a constructor", type.span)
        plain = pattern_arguments(replaced(pattern, arg=inner), constructor, spread, *expected)
        args = [tree.PTyped(p, t, p.span) for p, t in zip(plain, type.items, strict=True)]
    if len(args) != len(constructor.args):
        raise arity_error(constructor, len(args), pattern.span, *expected)
    return args


def arity_error(constructor: Constructor, given: int, span: Span, *expected: Type) -> Exception:
    wanted = len(constructor.args)
    message = f"the constructor `{constructor.name}` takes {wanted} argument(s), but is given"
    return blame(f"{message} {given}", span, *expected)


def check_public(owner: TypeDecl, span: Span) -> None:
    if owner.private:
        raise InputError(f"values of the private type `{owner.name}` are read-only", span)

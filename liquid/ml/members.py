"""Which constructor or field a name means: by the expected type if that is known, else by scope."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.diagnostics import InputError
from liquid.ml.declarations import check_distinct
from liquid.ml.scope import CONSTRUCTOR, EXCEPTION, FIELD, TYPE, Scope
from liquid.ml.types import EXN, Con, Constructor, Field, Type, TypeDecl, expand
from liquid.ml.unification import expect, fresh_instance
from liquid.source import Span
from liquid.syntax import tree


def find_constructor(path: tree.Path, expected: Type, scope: Scope, span: Span) -> Constructor:
    known = expand(expected)
    if isinstance(known, Con) and len(path) == 1:
        if known.decl is EXN and (exception := scope.find(EXCEPTION, path[0], span)):
            return exception
        for constructor in known.decl.constructors or ():
            if constructor.name == path[0]:
                return constructor
    return scope.lookup(CONSTRUCTOR, path, span)


def find_fields(
    paths: Sequence[tree.Path], expected: Type, scope: Scope, span: Span, complete: bool = False
) -> list[Field]:
    """The fields, all of one record. If `complete`, they are all the fields that it has."""
    names = [path[-1] for path in paths]
    if len(names) > 1:
        check_distinct([(name, span) for name in names], "field")
    known = expand(expected)
    if isinstance(known, Con) and _fits(known.decl, names[:1], False):
        record = known.decl
    else:
        path = max(paths, key=len)  # one qualified field qualifies them all
        record = scope.lookup(FIELD, path, span).owner
        if len(path) > 1:
            scope = Scope(scope.structure(path[:-1], span).entries)
        if not _fits(record, names, complete):
            record = _latest_record(names, complete, scope) or record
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


def arity_error(constructor: Constructor, given: int, span: Span) -> InputError:
    wanted = len(constructor.args)
    message = f"the constructor `{constructor.name}` takes {wanted} argument(s), but is given"
    return InputError(f"{message} {given}", span)


def check_public(owner: TypeDecl, span: Span) -> None:
    if owner.private:
        raise InputError(f"values of the private type `{owner.name}` are read-only", span)

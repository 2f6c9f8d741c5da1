"""Where a value has two types that inference cannot equate.

OCaml has types that we do not follow: those of objects and packed modules, and the equations that a
GADT brings. In code that the compiler has accepted, a clash at such a type is no mistake, so the
value crosses by a cast, which carries no facts. Any other clash means that inference has gone
astray, and the code is then unsupported.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from liquid.base.diagnostics import InputError
from liquid.base.record import Record
from liquid.base.source import Span
from liquid.typed import tree as typed
from liquid.typed.declarations import inline_record, is_linked
from liquid.typed.errors import UnsupportedError, unsupported
from liquid.typed.primitives import cast
from liquid.typed.scope import Scope
from liquid.typed.types import (
    EXN,
    FORMAT6,
    GENERIC,
    PREDEFINED_TYPES,
    Arrow,
    Con,
    Constructor,
    Field,
    Product,
    Row,
    Type,
    TypeVar,
    at_instance,
    expand,
    parts,
    substitute,
)
from liquid.typed.unification import clashes, expect, variables_deeper_than


def is_abstract(type: Type) -> bool:
    """Whether OCaml may know more of what the type is than its head tells."""
    if isinstance(head := expand(type), TypeVar):
        return head.rigid
    if isinstance(head, Con) and (decl := head.decl).constructors is None and not decl.fields:
        return decl is FORMAT6 or decl is not PREDEFINED_TYPES.get(decl.name)
    return False


def are_equal(actual: Type, expected: Type, scope: Scope, span: Span, what: str) -> bool:
    """Unifies the types. Returns false if a value must be cast from one to the other."""
    try:
        expect(actual, expected, span, what)
    except (InputError, UnsupportedError) as error:
        excused = isinstance(error, UnsupportedError) and error.is_harmless
        if not (scope.compiled and (may_be_equal(actual, expected) or excused)):
            raise
        return False
    return True


def may_be_equal(first: Type, second: Type) -> bool:
    """Unifies as much as it can, and tells whether OCaml may be able to equate the rest."""
    return all(_may_be_equal(*map(expand, pair)) for pair in clashes(first, second))


def _may_be_equal(left: Type, right: Type) -> bool:
    if isinstance(left, Arrow) and isinstance(right, Arrow):  # under `-nolabels`
        return True
    return any(is_abstract(each) or isinstance(each, Row | TypeVar) for each in (left, right))


@contextmanager
def held_rigid(variables: Collection[TypeVar]) -> Iterator[None]:
    for each in variables:
        each.rigid = True
    yield
    for each in variables:
        each.rigid = False


def fit(found: typed.Expr, expected: Type, scope: Scope, span: Span) -> typed.Expr:
    equal = are_equal(found.type, expected, scope, span, "expression")
    return found if equal else cast(found, expected)


def instance_of(scheme: Type, owner: Con, level: int, rigid: bool = False) -> Type:
    """The scheme of a field, with new variables. If it is to be `rigid`, those of a polymorphic
    field can stand for no particular type."""
    own = variables_deeper_than(GENERIC - 1, scheme)
    mapping: dict[TypeVar, Type] = {v: TypeVar(level, rigid=rigid and v.rigid) for v in own}
    return substitute(scheme, mapping | dict(zip(owner.decl.params, owner.args, strict=True)))


class Instance(Record):
    """The scheme of a constructor, with new variables."""

    args: tuple[Type, ...]
    result: Type
    fields: dict[Field, Type]  # those of its inline record that share its variables


def instance_of_constructor(case: Constructor, level: int) -> Instance:
    assert case.scheme
    record = inline_record(case)
    fields = {f: f.scheme for f in (record and record.fields or ()) if f.scheme and is_linked(f)}
    own = variables_deeper_than(GENERIC - 1, Product((case.scheme, *fields.values())))
    mapping: dict[TypeVar, Type] = {each: TypeVar(level) for each in own}
    return Instance(
        parts(substitute(case.scheme.param, mapping)),
        substitute(case.scheme.result, mapping),
        {f: substitute(type, mapping) for f, type in fields.items() if not _is_polymorphic(type)},
    )


def _is_polymorphic(scheme: Type) -> bool:
    return any(each.rigid for each in variables_deeper_than(GENERIC - 1, scheme))


def check_unlinked(field: Field, scope: Scope, span: Span) -> None:
    """Apart from its constructor, only the compiler knows the type of a GADT's inline field."""
    if is_linked(field) and not scope.compiled:
        raise unsupported("inline records of GADTs that are used as a whole", span)


def stored_at(case: Constructor, type: Con) -> list[Type]:
    """The types at which its arguments are kept in a value of that type."""
    return [arg if case.owner is EXN else at_instance(arg, type) for arg in case.args]

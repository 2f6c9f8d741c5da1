"""Which types may be one and the same, though inference has a `TypeDecl` for each.

Two `TypeDecl`s that are different objects can still describe one value, in two ways:

- A functor's body is inferred once for each application, yet `F (X).t` is one type to OCaml,
  however often `F` is applied to `X`. So a type is known by its declaration in the source.
- A *foreign* type, such as one of a functor's parameter, is known only by a signature. It may be
  any type of the shape that the signature shows, and any type at all if that shows none.

So never conclude "these cannot alias" from `a is not b`: ask `may_be_same`. It takes the heads of
types. Get those with `representation` to ask about values in a run, or with `expand` to ask whether
a client can pass one for the other. The relation is not transitive, since a foreign type may be
either of two that differ. Whoever makes a `TypeDecl` gives it a `span`, or else sets `foreign`.
"""

from __future__ import annotations

from collections.abc import Hashable

from liquid.typed.types import (
    FORMAT6,
    PREDEFINED_TYPES,
    Arrow,
    Con,
    Constructor,
    Field,
    Product,
    Row,
    Type,
    TypeDecl,
    TypeVar,
    at_instance,
    expand,
    parts,
    representation,
    resolve,
)


def may_be_same(first: TypeDecl, second: TypeDecl) -> bool:
    return origin(first) == origin(second) or _may_name(first, second) or _may_name(second, first)


def may_be_same_field(first: Field, second: Field) -> bool:
    """Whether a write to one may change what the other holds."""
    return first is second or (first.name == second.name and may_be_same(first.owner, second.owner))


def is_possible(case: Constructor, type: Type | None) -> bool:
    """Whether a value of the type may have that constructor. It cannot if the constructor gives a
    GADT other indices, or has an argument of a type with no values."""
    head = type and representation(type)
    if not (isinstance(head, Con) and head.decl is case.owner):
        return True
    return _has_indices(case, head) and not any(_is_empty(at_instance(a, head)) for a in case.args)


def _has_indices(case: Constructor, type: Con) -> bool:
    return not (case.scheme and any(map(are_apart, parts(resolve(case.scheme.result)), type.args)))


def _is_empty(type: Type) -> bool:
    head = expand(type)
    if not isinstance(head, Con) or head.decl.constructors is None or _is_guessed(type):
        return False
    return not any(_has_indices(case, head) for case in head.decl.constructors)


def are_apart(first: Type, second: Type) -> bool:
    """Whether no instance, and nothing that a signature hides, can make the two one type."""
    if _is_guessed(first) or _is_guessed(second):
        return False
    left, right = expand(first), expand(second)
    if isinstance(left, Row) and isinstance(right, Row):
        pairs = (left, right), (right, left)
        return any(row.closed and other.required - row.tags.keys() for row, other in pairs)
    mine, theirs = _outline(left), _outline(right)
    if mine is None or theirs is None:
        return False
    if mine != theirs:
        return True
    is_same_head = not (isinstance(left, Con) and isinstance(right, Con)) or left.decl is right.decl
    return is_same_head and any(map(are_apart, parts(left), parts(right)))


def _is_guessed(type: Type | None) -> bool:
    """Whether it is reached through a variable at which OCaml may see another type."""
    while isinstance(type, TypeVar) and not type.doubt:
        type = type.link
    return isinstance(type, TypeVar)


def _outline(head: Type) -> Hashable:
    """What every name for the type shows alike. None if another name may show anything."""
    match head:
        case Arrow():
            return "->"
        case Row():
            return "`"
        case Product(items):
            return len(items)
        case Con(decl) if decl.fields or decl.constructors is not None:
            return _shape(decl)
        case Con(decl) if decl is PREDEFINED_TYPES.get(decl.name) and decl is not FORMAT6:
            return None if decl.name == "exn" else decl
    return None


def origin(decl: TypeDecl) -> Hashable:
    """A key that is equal for types that are not foreign, just if they may be the same.

    One signature may seal many modules, so an abstract type is also known by what it hides.
    """
    hidden = decl.hidden.decl if isinstance(decl.hidden, Con) else None
    return decl.span or decl, hidden and (hidden.span or hidden)


def _may_name(foreign: TypeDecl, other: TypeDecl) -> bool:
    return foreign.foreign and _shape(foreign) in (None, _shape(other))


def _shape(decl: TypeDecl) -> Hashable:
    """What a signature must repeat of a definition, but for the types in it. None if abstract."""
    if decl.fields:
        return decl.inline, *[(field.name, field.mutable) for field in decl.fields]
    if decl.constructors is not None:
        return tuple([case.name for case in decl.constructors])
    return None

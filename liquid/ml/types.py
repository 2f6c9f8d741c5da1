"""ML types and their declarations."""

from __future__ import annotations

from liquid.record import Record

COVARIANT, CONTRAVARIANT = 1, 2  # a variance is a set of these bits; both make it invariant
INVARIANT = COVARIANT | CONTRAVARIANT


class TypeVar(Record, frozen=False):
    """Inference links variables to types; later passes see through links with `representation`."""

    level: int
    link: Type | None = None
    name: str | None = None


class Con(Record):
    decl: TypeDecl
    args: tuple[Type, ...] = ()


class Arrow(Record):
    label: str  # "", "~x" or "?x"; an optional parameter has an option type
    param: Type
    result: Type


class Product(Record):
    items: tuple[Type, ...]


class Row(Record, frozen=False):
    """A polymorphic variant. If it is closed, a value has one of `tags`."""

    tags: dict[str, Type | None]
    closed: bool


Type = TypeVar | Con | Arrow | Product | Row


class Field(Record):
    name: str
    index: int
    type: Type  # over the parameters of `owner`
    mutable: bool
    owner: TypeDecl


class Constructor(Record):
    """An inline record is a single argument of a record type. Exceptions belong to `EXN`."""

    name: str
    index: int  # its place in `owner.constructors`; 0 for an exception
    args: tuple[Type, ...]  # over the parameters of `owner`
    owner: TypeDecl


class TypeDecl(Record, frozen=False):
    """An abbreviation, a variant, a record, or else an abstract type."""

    name: str  # qualified, as a user would write it: "Buffer.t"
    params: tuple[TypeVar, ...] = ()
    variance: tuple[int, ...] = ()
    manifest: Type | None = None
    constructors: tuple[Constructor, ...] | None = None
    fields: tuple[Field, ...] | None = None
    hidden: Type | None = None  # what a signature made abstract; inference never looks at it

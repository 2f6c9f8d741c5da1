"""ML types and their declarations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from liquid.base.record import Record
from liquid.base.source import Span

COVARIANT, CONTRAVARIANT = 1, 2  # a variance is a set of these bits; both make it invariant
INVARIANT = COVARIANT | CONTRAVARIANT

WEAK = 0  # the level of a variable that the top level could not generalise
GENERIC = 1 << 30  # the level of a generalised variable


class Doubt(Record):
    """Why OCaml may see another type than inference does, so that a mismatch proves no mistake."""

    cause: str  # "`Unix.read`"
    hides: bool = True  # OCaml may know the type, and with it what a constructor or field means


class TypeVar(Record, frozen=False):
    """A type variable. Inference links it to a type, which `representation` follows."""

    level: int
    link: Type | None = None
    name: str | None = None
    doubt: Doubt | None = None  # it passes to the variables of what this one is unified with
    rigid: bool = False  # for now it stands for one unknown type, so it cannot be linked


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
    """A polymorphic variant. If it is closed, a value has one of `tags`.

    A row that may yet gain or lose tags has a variable, `rest`, which stands for the whole row:
    it is linked to what the row becomes, and is quantified and instantiated like any other.
    """

    tags: dict[str, Type | None]
    closed: bool
    required: frozenset[str] = frozenset()  # the tags that it cannot lose
    rest: TypeVar | None = None


Type = TypeVar | Con | Arrow | Product | Row


class Field(Record, frozen=False):
    name: str
    index: int
    type: Type  # over the parameters of `owner`
    mutable: bool
    owner: TypeDecl
    original: Field | None = None  # the field that this one repeats; None in a typed tree
    scheme: Type | None = None  # its declared type, if that has variables of its own


class Constructor(Record, frozen=False):
    """A variant's case, or an exception (of `EXN`). An inline record is a single argument."""

    name: str
    index: int  # its place in `owner.constructors`; 0 for an exception
    args: tuple[Type, ...]  # over the parameters of `owner`
    owner: TypeDecl
    original: Constructor | None = None  # the one that this one repeats; None in a typed tree
    own: bool = False  # an exception that a checked file declares, so no library can name it
    foreign: bool = False  # an exception known only by a signature, so it may be any other
    # The declared type of a GADT's or an extensible type's, from the tuple of its arguments. An
    # argument or a field whose type has variables of its own is stored at an opaque type.
    scheme: Arrow | None = None
    refines: bool = False  # matching it brings an equation or an existential type


class TypeDecl(Record, frozen=False):
    """An abbreviation, a variant, a record, or else an abstract type."""

    name: str  # qualified, as a user would write it: "Buffer.t"
    params: tuple[TypeVar, ...] = ()
    variance: tuple[int, ...] = ()
    manifest: Type | None = None
    constructors: tuple[Constructor, ...] | None = None
    fields: tuple[Field, ...] | None = None
    hidden: Type | None = None  # what a signature made abstract; inference never looks at it
    private: bool = False
    coerces_to: Type | None = None  # the `t` of `private t`, as it is written
    opaque: bool = False  # see `opaque`
    # Of an opaque type that is known to be an object's: some that a witness may call. Their types
    # come first in its contents.
    methods: tuple[str, ...] | None = None
    extensible: bool = False  # in a run it is `exn`
    existential: bool = False  # a pattern on a GADT has brought it
    inline: bool = False  # the record of `A of { ... }`
    nameless: bool = False  # an abbreviation that no path leads to, so it is printed expanded
    conflated: bool = False  # with a type that OCaml may tell apart, so no witness can pass one
    pathless: bool = False  # a new type in a functor's argument, which no path leads into
    span: Span | None = None  # of its declaration, which each application of a functor reads anew
    foreign: bool = False  # known only by a signature, so it may be another name for some type
    doubt: Doubt | None = None  # its definition is not known, or not supported
    # Of the `t` that a library functor yields: its argument's values, for running the program.
    argument: dict[str, object] | None = None
    depends_on: tuple[TypeDecl, ...] = ()  # if it is an `F (X).t`: the types of `X`
    # If a signature hides it: the types of the items through which clients get and give its values.
    # There are none if those are not known, and then it has no invariant.
    crossings: tuple[Type, ...] = ()


def opaque(name: str, *contents: Type, methods: tuple[str, ...] | None = None) -> Con:
    """A type that inference does not look into. All such are equal, and their values carry no
    facts. Its one argument lists the types of which a value may be found inside."""
    decl = TypeDecl(
        name, (TypeVar(GENERIC),), (COVARIANT,), opaque=True, methods=methods, foreign=True
    )
    return Con(decl, (Product(contents),))


def is_opaque(type: Type) -> bool:
    return isinstance(type, Con) and type.decl.opaque


def resolve(type: Type) -> Type:
    """Follows links at the head."""
    while True:
        if type.__class__ is TypeVar:
            link = type.link
        elif type.__class__ is Row and type.rest:
            link = type.rest.link
        else:
            return type
        if link is None:
            return type
        type = link


def expand(type: Type) -> Type:
    """Follows links and abbreviations at the head: the type as inference may see it."""
    while True:
        if isinstance(type, Con):
            if not (manifest := type.decl.manifest):
                return type
            type = at_instance(manifest, type) if type.args else manifest
        elif (head := resolve(type)) is type:
            return type
        else:
            type = head


def representation(type: Type) -> Type:
    """Follows links, abbreviations and sealed types at the head: the type as a run sees it."""
    type = resolve(type)
    while isinstance(type, Con) and (body := type.decl.manifest or type.decl.hidden):
        type = resolve(at_instance(body, type))
    return type


def result_after(type: Type, count: int) -> Type:
    """The type of a function once it has so many arguments."""
    for _ in range(count):
        arrow = representation(type)
        assert isinstance(arrow, Arrow)
        type = arrow.result
    return type


def at_instance(part: Type, instance: Con) -> Type:
    """A part of a declaration, such as a field's type, at the arguments of `instance`."""
    if not instance.args:
        return part
    return substitute(part, dict(zip(instance.decl.params, instance.args, strict=True)))


def applied(decl: TypeDecl, args: tuple[Type, ...]) -> Type:
    """Applies a type. Expands an abbreviation of a `(type a)`, which generalisation must see."""
    type, body = Con(decl, args), decl.manifest
    if not body or (isinstance(body, Con) and not body.args):
        return type
    for variable in free_variables(body):
        if variable not in decl.params:
            return at_instance(body, type)
    return type


def substitute(type: Type, mapping: dict[TypeVar, Type]) -> Type:
    while isinstance(type, TypeVar):
        if type.link is None:
            return mapping.get(type, type)
        type = type.link
    if isinstance(type, Con):
        if not type.args:
            return type
        return Con(type.decl, tuple([substitute(arg, mapping) for arg in type.args]))
    if isinstance(type, Arrow):
        return Arrow(type.label, substitute(type.param, mapping), substitute(type.result, mapping))
    if isinstance(type, Product):
        return Product(tuple([substitute(item, mapping) for item in type.items]))
    rest = resolve(substitute(type.rest, mapping)) if type.rest else None
    if rest is not None and not isinstance(rest, TypeVar):
        return rest
    tags = {tag: payload and substitute(payload, mapping) for tag, payload in type.tags.items()}
    return Row(tags, type.closed, type.required, rest)


def parts(type: Type) -> tuple[Type, ...]:
    """The types directly inside a resolved type, from left to right."""
    if isinstance(type, Con):
        return type.args
    if isinstance(type, Arrow):
        return type.param, type.result
    if isinstance(type, Product):
        return type.items
    if isinstance(type, Row):
        return tuple(part for part in (*type.tags.values(), type.rest) if part)
    return ()


def free_variables(type: Type) -> list[TypeVar]:
    """The variables, in order of first occurrence. A row's `rest` is one too."""
    found: dict[TypeVar, None] = {}
    pending = [type]
    while pending:
        type = resolve(pending.pop())
        if isinstance(type, TypeVar):
            found[type] = None
        else:
            pending += parts(type)[::-1]
    return list(found)


def definition(decl: TypeDecl) -> list[Type]:
    """The types that a client sees in a declaration: fields, arguments, or a private body."""
    found = [field.type for field in decl.fields or ()]
    found += [decl.coerces_to] if decl.coerces_to else []
    return found + [each for case in decl.constructors or () for each in named_by(case)]


def is_gadt(decl: TypeDecl) -> bool:
    return any(case.scheme for case in decl.constructors or ())


def named_by(case: Constructor) -> tuple[Type, ...]:
    """The types of its arguments, and the indices that it gives its type."""
    result = case.scheme and resolve(case.scheme.result)
    return (*case.args, *(parts(result) if result else ()))


def all_within(types: Iterable[Type], reveal: bool) -> Iterator[Type]:
    """The parts of the types, and of the definitions that they name. With `reveal`, also what
    abstract types hide."""
    pending, seen = list(types), set[object]()
    for type in pending:
        head = resolve(type)
        if head in seen:
            continue
        seen.add(head)
        yield head
        pending += parts(head)
        if isinstance(head, Con):
            decl = head.decl
            hidden = decl.hidden if reveal else None
            pending += [*definition(decl), *filter(None, (hidden, decl.manifest))]


# The predefined types. They are shared by all analyses, so nothing may change them.


def _abstract(name: str, *variance: int) -> TypeDecl:
    return TypeDecl(name, tuple(TypeVar(GENERIC) for _ in variance), variance)


def _define(decl: TypeDecl, cases: dict[str, tuple[Type, ...]]) -> tuple[Constructor, ...]:
    decl.constructors = tuple(
        Constructor(name, index, args, decl) for index, (name, args) in enumerate(cases.items())
    )
    return decl.constructors


INT = _abstract("int")
CHAR = _abstract("char")
BOOL = _abstract("bool")
UNIT = _abstract("unit")
FLOAT = _abstract("float")
STRING = _abstract("string")
BYTES = _abstract("bytes")
EXN = _abstract("exn")
INT32 = _abstract("int32")
INT64 = _abstract("int64")
NATIVEINT = _abstract("nativeint")
ARRAY = _abstract("array", INVARIANT)
LIST = _abstract("list", COVARIANT)
OPTION = _abstract("option", COVARIANT)
LAZY = _abstract("lazy_t", COVARIANT)
REF = _abstract("ref", INVARIANT)
FORMAT6 = _abstract("format6", *[INVARIANT] * 6)

FALSE, TRUE = _define(BOOL, {"false": (), "true": ()})
(NOTHING,) = _define(UNIT, {"()": ()})
NIL, CONS = _define(LIST, {"[]": (), "::": (LIST.params[0], Con(LIST, LIST.params))})
NONE, SOME = _define(OPTION, {"None": (), "Some": OPTION.params})
CONTENTS = Field("contents", 0, REF.params[0], True, REF)
REF.fields = (CONTENTS,)

PREDEFINED_TYPES = {
    decl.name: decl
    for decl in (
        *(INT, CHAR, BOOL, UNIT, FLOAT, STRING, BYTES, EXN, INT32, INT64, NATIVEINT),
        *(ARRAY, LIST, OPTION, LAZY, REF, FORMAT6),
    )
}

_MESSAGE = (Con(STRING),)
_PLACE = (Product((Con(STRING), Con(INT), Con(INT))),)
PREDEFINED_EXCEPTIONS = {
    name: Constructor(name, 0, args, EXN)
    for name, args in (
        ("Invalid_argument", _MESSAGE),
        ("Failure", _MESSAGE),
        ("Sys_error", _MESSAGE),
        ("Assert_failure", _PLACE),
        ("Match_failure", _PLACE),
        ("Undefined_recursive_module", _PLACE),
        ("Division_by_zero", ()),
        ("Not_found", ()),
        ("End_of_file", ()),
        ("Out_of_memory", ()),
        ("Stack_overflow", ()),
        ("Sys_blocked_io", ()),
    )
}


CONSTANT_TYPES = {name: Con(decl) for name, decl in PREDEFINED_TYPES.items() if not decl.params}

"""The typed tree: what inference hands to normalisation.

Modules, labels and overloaded names are gone. A program is a flat list of definitions, each
variable points at its unique binder, and each use of a polymorphic value lists its instance.
"""

from __future__ import annotations

from typing import Literal

from liquid.base.diagnostics import Diagnostic
from liquid.base.record import Record
from liquid.base.source import Span
from liquid.syntax.formulas import Formula
from liquid.typed.types import (
    Arrow,
    Constructor,
    Field,
    Product,
    Type,
    TypeDecl,
    TypeVar,
    applied,
)

# Declared refinement types, with names resolved and abbreviations expanded.


class SpecPlain(Record):
    """A part that has no refinement and no name in it."""

    type: Type


class SpecCon(Record):
    decl: TypeDecl
    args: tuple[Spec, ...]


class SpecArrow(Record):
    label: str
    param: Spec  # for `?x:t`, the option of `t`
    result: Spec


class SpecTuple(Record):
    items: tuple[Spec, ...]


class SpecNamed(Record):
    """A parameter or component that later parts may mention, however it got its name."""

    name: str
    spec: Spec


class SpecRefined(Record):
    name: str
    base: Spec
    predicate: Formula


class SpecNodes(Record):
    """A variant, each of whose nodes, at any depth, has the fields that `cases` describes.

    A field's spec adds to what `base` says, and may mention any other field of its node. Where
    the type recurs, it is said of all the nodes below. It has no refined function in it.
    """

    base: Spec
    cases: dict[Constructor, tuple[Spec, ...]]  # one spec for each of the constructor's arguments


Spec = SpecPlain | SpecCon | SpecArrow | SpecTuple | SpecNamed | SpecRefined | SpecNodes

Names = str | tuple["Names", ...]  # what the user calls a value, or its components; "" for nothing
Sort = Literal["int", "bool", "set", "element"]  # the last is a value of a type parameter


class MeasureCase(Record):
    names: tuple[Names, ...]  # one for each of the constructor's arguments
    body: Formula


class Measure(Record):
    """A total function on a variant. A case applies measures only to its constructor's arguments,
    or to immutable parts of them, so it terminates."""

    name: str
    decl: TypeDecl
    sort: Sort
    cases: dict[Constructor, MeasureCase]
    span: Span


class Invariant(Record):
    """What holds of every value of a record or variant type, which the predicate calls `name`."""

    decl: TypeDecl
    name: str
    predicate: Formula
    span: Span


class Declared(Record):
    """A `val`. Its type variables are those of the value that it describes."""

    spec: Spec
    free: dict[str, Binder]  # the program's variables that its predicates can mean
    attributes: tuple[str, ...]
    span: Span


class Binder(Record, frozen=False):
    name: str  # qualified at module level: "Ring.push"
    type: Type
    span: Span
    quantified: tuple[TypeVar, ...] = ()
    declared: Declared | None = None


class External(Record):
    """A value whose code is not checked.

    A library value has its trusted signature. Any other (an unknown `external`, a functor's
    parameter) has none: nothing is known of it but its ML type.
    """

    name: str  # without "Stdlib.": "Array.get", "+", "Map.Make.add"
    type: Type
    quantified: tuple[TypeVar, ...]
    declared: Declared | None
    primitive: str | None = None  # of an unknown `external`
    varying: bool = False  # a constant that may be another at each use
    copied_as: str | None = None  # its name in another library, whose interface includes this one's


class Constant(Record):
    """A literal, as an expression or a pattern. A format string has its format type."""

    value: int | str
    type: Type
    span: Span


# Patterns


class PAny(Record):
    pass


class PBind(Record):
    """`p as x`; a variable is `_ as x`. The sides of an or-pattern share their binders."""

    binder: Binder
    pattern: Pattern


class PRange(Record):
    low: int
    high: int


class PTuple(Record):
    items: tuple[Pattern, ...]


class PConstruct(Record):
    constructor: Constructor
    args: tuple[Pattern, ...]  # one for each of the constructor's


class PTag(Record):
    tag: str
    arg: Pattern | None
    type: Type | None = None  # of `arg`. Where a row would contain itself, it may say another.


class PRecord(Record):
    fields: tuple[tuple[Field, Pattern], ...]


class PArray(Record):
    items: tuple[Pattern, ...]


class POr(Record):
    alternatives: tuple[Pattern, ...]


class PLazy(Record):
    pattern: Pattern


class PCast(Record):
    """Matches a value of type `source` at another type that it has."""

    pattern: Pattern
    source: Type
    type: Type


Pattern = (
    PAny
    | PBind
    | Constant
    | PRange
    | PTuple
    | PConstruct
    | PTag
    | PRecord
    | PArray
    | POr
    | PLazy
    | PCast
)

# Expressions


class Variable(Record):
    """A use. `instance` has a type for each quantified variable, and none if it is monomorphic."""

    target: Binder | External
    instance: tuple[Type, ...]
    type: Type
    span: Span


class Apply(Record):
    """A call. Arguments are positional, in the function's order, and optional ones are options."""

    function: Expr
    args: tuple[Expr, ...]
    type: Type
    span: Span


class Param(Record):
    """A parameter. With a default, `type` is an option and `pattern` matches its content."""

    pattern: Pattern
    default: Expr | None
    type: Type
    span: Span
    ends_function: bool = True  # or else the next parameter is written in the same `fun` or `let`
    of_cases: bool = False  # it is that of a `function`
    aliased: bool = False  # its pattern has an `as` or an `(x : t)`


class Fun(Record):
    """`function` is a `Fun` of a variable with an empty name, around a `Match`."""

    params: tuple[Param, ...]
    body: Expr
    type: Type
    span: Span


class Arm(Record):
    pattern: Pattern
    guard: Expr | None
    body: Expr


class Match(Record):
    """`try e with handlers` is a `Match` with no `arms`."""

    scrutinee: Expr
    arms: tuple[Arm, ...]
    handlers: tuple[Arm, ...]
    type: Type
    span: Span


class Block(Record):
    items: tuple[Let, ...]
    result: Expr
    type: Type
    span: Span
    generative: bool = False  # it may declare an exception, which is a new one on each run of it


class If(Record):
    condition: Expr
    then: Expr
    otherwise: Expr
    type: Type
    span: Span


class While(Record):
    condition: Expr
    body: Expr
    type: Type
    span: Span


class For(Record):
    index: Binder
    first: Expr
    last: Expr
    upward: bool
    body: Expr
    type: Type
    span: Span


class Tuple(Record):
    items: tuple[Expr, ...]
    type: Type
    span: Span


class Construct(Record):
    constructor: Constructor
    args: tuple[Expr, ...]
    type: Type
    span: Span


class Tag(Record):
    tag: str
    arg: Expr | None
    type: Type
    span: Span


class ListLiteral(Record):
    items: tuple[Expr, ...]
    tail: Expr | None
    type: Type
    span: Span


class ArrayLiteral(Record):
    items: tuple[Expr, ...]
    type: Type
    span: Span


class RecordLiteral(Record):
    fields: tuple[tuple[Field, Expr], ...]
    base: Expr | None
    type: Type
    span: Span


class GetField(Record):
    record: Expr
    field: Field
    type: Type
    span: Span


class SetField(Record):
    record: Expr
    field: Field
    value: Expr
    type: Type
    span: Span


class Assert(Record):
    condition: Expr
    type: Type
    span: Span


class Lazy(Record):
    body: Expr
    type: Type
    span: Span


class Unchecked(Record):
    """Code that is not checked. It may do anything with `uses`, and yield any value of its type."""

    uses: tuple[Variable, ...]
    type: Type
    span: Span
    runs: bool = True  # or else it only stands for a declaration that hides them from us


class Unreachable(Record):
    """What the compiler has shown that no run gets to."""

    type: Type
    span: Span


Expr = (
    Constant
    | Variable
    | Apply
    | Fun
    | Match
    | Block
    | If
    | While
    | For
    | Tuple
    | Construct
    | Tag
    | ListLiteral
    | ArrayLiteral
    | RecordLiteral
    | GetField
    | SetField
    | Assert
    | Lazy
    | Unchecked
    | Unreachable
)


class Binding(Record):
    pattern: Pattern
    value: Expr
    span: Span


Members = tuple[tuple[str, "TypeDecl | External | Members"], ...]  # of a module, by their names


class Application(Record):
    """An exported functor, as a client applies it to any module. Only a witness needs this."""

    path: str  # within its file
    outer: Application | None  # whose result has the functor, or is the functor
    is_generative: bool
    argument: Members | None  # None unless it has only types, plain values and such modules
    types: dict[TypeDecl, str]  # of the result, by their paths in the file
    values: dict[str, Binder]  # likewise


class Let(Record):
    """`e;` is `let _ = e`. In a recursive group, each binding is a variable and a `Fun`."""

    recursive: bool
    bindings: tuple[Binding, ...]
    # If only clients run it, any number of times: a number for each functor around it.
    enclosing_functors: tuple[int, ...] = ()
    application: Application | None = None  # of the innermost


class Program(Record):
    items: tuple[Let, ...]
    exported: dict[str, Binder]  # by qualified name, in order; neither shadowed nor hidden
    unsupported: tuple[Diagnostic, ...]
    exported_types: dict[str, Type] = {}  # as a client sees them: perhaps abstract or less general
    measures: tuple[Measure, ...] = ()  # the declared ones
    invariants: tuple[Invariant, ...] = ()
    # The types at which clients can use what is exported with no code of the program behind it:
    # an exception's arguments, an `external`, or a library value that a signature has retyped.
    passed_on: tuple[Type, ...] = ()
    signatures: tuple[frozenset[str], ...] = ()  # the exported names that each one declares
    # Whether the program uses each export whose uses are not in the tree: a primitive or library
    # value that has a check, or a value that is unsupported.
    used: dict[str, bool] = {}
    applied_functors: tuple[str, ...] = ()  # exported, but inferred only for their applications
    # Each `F (X).t` whose definition is known outside `F`, within the signature that hides it.
    known_outside: tuple[TypeDecl, ...] = ()
    covered: tuple[str, ...] = ()  # its values and modules that a later `open` hides from its end


def erase(spec: Spec) -> Type:
    match spec:
        case SpecPlain():
            return spec.type
        case SpecArrow():
            return Arrow(spec.label, erase(spec.param), erase(spec.result))
        case SpecNamed(_, inner) | SpecRefined(_, inner) | SpecNodes(inner):
            return erase(inner)
        case SpecCon(decl, args):
            return applied(decl, tuple([erase(arg) for arg in args]))
        case SpecTuple(items):
            return Product(tuple([erase(item) for item in items]))

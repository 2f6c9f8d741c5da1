"""Syntax trees of programs and signatures.

Annotations use the same signature items and type expressions, with refinements added. Sequences,
`let` chains and list literals are flat, so that no pass recurses along them.
"""

from __future__ import annotations

from liquid.base.record import Record
from liquid.base.source import Span
from liquid.syntax.formulas import Formula, QualifierDecl

Path = tuple[str, ...]  # `M.N.x`; an operator is its bare symbol
Label = str  # "" for a positional argument, "~x" or "?x"


class AppliedName(str):
    """The `F(X)` at the head of a path."""

    module: ModuleExpr


class MemberName(str):
    """A constructor or a field, with the type to which the compiler has found it to belong."""

    owner: Path


def member(name: str, owner: Path) -> Path:
    named = MemberName(name)
    named.owner = owner
    return (named,)


PREDEFINED = "Stdlib#predef"  # in the compiler's trees, the module of `int` and `Not_found`


def plain(name: str) -> str:
    """The name without its stamp. In the compiler's trees, `t#12` is one particular `t`."""
    return name.rpartition("#")[0] if has_stamp(name) else name


def has_stamp(name: str) -> bool:
    return "#" in name and name[-1].isalnum()


class Unsupported(Record):
    """OCaml that parses but lies outside the checked subset, in any syntactic position."""

    what: str  # a plural noun: "objects"
    span: Span
    # For an item: stand-ins that define the same names. None if it may define any.
    like: tuple[Item | SignatureItem, ...] | None = None


class Extended(Unsupported):
    """`let%name` and its kin. It is `like` what follows the mark, and may define more."""


class Derived(Unsupported):
    """What `[@@deriving ...]` adds after the type declarations that it is `like`."""

    derivers: tuple[str, ...] = ()


class Constant(Record):
    """A character is its code, a string has one character for each byte, a float is its text."""

    type: str  # int, char, string, float, int32, int64 or nativeint
    value: int | str
    span: Span


# Type expressions


class TypeVariable(Record):
    name: str | None  # without its quote; None is `_`
    span: Span


class TypeName(Record):
    path: Path
    args: tuple[TypeExpr, ...]
    span: Span


class TypeArrow(Record):
    label: Label
    param: TypeExpr  # for `?x:t` this is `t`, not `t option`
    result: TypeExpr
    span: Span


class TypeTuple(Record):
    items: tuple[TypeExpr, ...]
    span: Span


class TypeAlias(Record):
    type: TypeExpr
    name: str
    span: Span


class TypeOpen(Record):
    """`M.(t)`"""

    module: Path
    type: TypeExpr
    span: Span


class TypeForall(Record):
    """`'a 'b. t`, or `type a b. t` if `abstract`."""

    names: tuple[str, ...]
    body: TypeExpr
    abstract: bool
    span: Span


class TypeRow(Record):
    """A polymorphic variant type. `required` is None unless it starts with `[<`."""

    tags: tuple[tuple[str, TypeExpr | None], ...]
    inherited: tuple[TypeExpr, ...]
    closed: bool
    required: tuple[str, ...] | None
    span: Span


class TypeOpaque(Record):
    """A type that inference does not look into, such as an object's. Its values may hold those of
    the `parts`, and of the types that a packed module's `signature` names."""

    name: str
    parts: tuple[TypeExpr, ...]
    signature: Path | None
    span: Span
    methods: tuple[str, ...] | None = None  # see `TypeDecl.methods`


class TypeNamed(Record):
    """In annotations only: the parameter of `x:t -> u`, or a component of `(x:t * u)`."""

    name: str
    type: TypeExpr
    span: Span


class TypeRefined(Record):
    """In annotations only: `{v:t | p}`. As a parameter or component, it is named `v` too."""

    name: str
    base: TypeExpr
    predicate: Formula
    span: Span


class TypeNodes(Record):
    """In annotations only: `(t with C of ...)`.

    In DSolve's `[[], [v: p]] t`, the cases have no names and go by position.
    """

    base: TypeExpr
    cases: tuple[ConstructorDecl, ...]
    span: Span


class TypeUnfolded(Record):
    """DSolve's `[(b: 'a) t . || e0: 'b]` or `[self: t . || e0: self]`. Cases go by position."""

    recursion: str | None
    params: tuple[str, ...]  # what the cases call each argument of `base`
    base: TypeName
    cases: tuple[ConstructorDecl, ...]
    span: Span


TypeExpr = (
    TypeVariable
    | TypeName
    | TypeArrow
    | TypeTuple
    | TypeAlias
    | TypeOpen
    | TypeForall
    | TypeRow
    | TypeOpaque
    | TypeNamed
    | TypeRefined
    | TypeNodes
    | TypeUnfolded
    | Unsupported
)

# Patterns. `()`, `true`, `false`, `[]` and `::` are constructors, here and in expressions.


class PAny(Record):
    span: Span


class PVariable(Record):
    name: str
    span: Span


class PAlias(Record):
    pattern: Pattern
    name: str
    span: Span


class PRange(Record):
    low: int
    high: int
    span: Span


class PTuple(Record):
    items: tuple[Pattern, ...]
    span: Span


class PConstruct(Record):
    path: Path
    arg: Pattern | None
    span: Span


class PTag(Record):
    tag: str
    arg: Pattern | None
    span: Span


class PType(Record):
    """`#t`"""

    path: Path
    span: Span


class PList(Record):
    items: tuple[Pattern, ...]
    span: Span


class PArray(Record):
    items: tuple[Pattern, ...]
    span: Span


class PRecord(Record):
    fields: tuple[tuple[Path, Pattern], ...]
    span: Span


class POr(Record):
    alternatives: tuple[Pattern, ...]
    span: Span


class PTyped(Record):
    pattern: Pattern
    type: TypeExpr
    span: Span


class PLazy(Record):
    pattern: Pattern
    span: Span


class PException(Record):
    pattern: Pattern
    span: Span


class POpen(Record):
    module: Path
    pattern: Pattern
    span: Span


Pattern = (
    PAny
    | PVariable
    | PAlias
    | Constant
    | PRange
    | PTuple
    | PConstruct
    | PTag
    | PType
    | PList
    | PArray
    | PRecord
    | POr
    | PTyped
    | PLazy
    | PException
    | POpen
    | Unsupported
)


def split_exceptions(pattern: Pattern) -> tuple[Pattern | None, Pattern | None]:
    """The part of a `match` arm's pattern that is for values, and the part for exceptions."""
    if isinstance(pattern, PException):
        return None, pattern.pattern
    if not isinstance(pattern, POr):
        return pattern, None
    halves = [split_exceptions(alternative) for alternative in pattern.alternatives]
    sides = [tuple(half[side] for half in halves) for side in (0, 1)]
    value, exception = (_any_of([p for p in side if p], pattern.span) for side in sides)
    return value, exception


def _any_of(patterns: list[Pattern], span: Span) -> Pattern | None:
    return POr(tuple(patterns), span) if len(patterns) > 1 else next(iter(patterns), None)


# Expressions. Operators and indexing are applications, by the names that OCaml gives them:
# `a.(i)` is `Array.get a i`, and `-x` is `( ~- ) x`.


class Variable(Record):
    path: Path
    span: Span


class Apply(Record):
    function: Expr
    args: tuple[tuple[Label, Expr], ...]
    span: Span


class Param(Record):
    label: Label
    pattern: Pattern
    default: Expr | None


class NewType(Record):
    """The parameter `(type a)`."""

    name: str
    span: Span


class Fun(Record):
    params: tuple[Param | NewType, ...]
    body: Expr
    span: Span


class Arm(Record):
    pattern: Pattern
    guard: Expr | None
    body: Expr


class Function(Record):
    arms: tuple[Arm, ...]
    span: Span
    total: bool = False  # the compiler has shown that its arms take every value


class Match(Record):
    scrutinee: Expr
    arms: tuple[Arm, ...]
    span: Span
    total: bool = False


class Refutation(Record):
    """The `.` of an arm that no value reaches, which the compiler verifies."""

    span: Span


class Try(Record):
    body: Expr
    arms: tuple[Arm, ...]
    span: Span


class Block(Record):
    """A chain of `let ... in`, `let open`, `let module`, `let exception` and `e;`."""

    items: tuple[Item, ...]
    result: Expr
    span: Span


class LetOperator(Record):
    """`let* p = e and* q = f in body`: each binding with its operator."""

    bindings: tuple[tuple[Variable, Binding], ...]
    body: Expr
    span: Span


class If(Record):
    condition: Expr
    then: Expr
    otherwise: Expr | None
    span: Span


class While(Record):
    condition: Expr
    body: Expr
    span: Span


class For(Record):
    index: Pattern
    first: Expr
    last: Expr
    upward: bool
    body: Expr
    span: Span


class Tuple(Record):
    items: tuple[Expr, ...]
    span: Span


class Construct(Record):
    path: Path
    arg: Expr | None
    span: Span


class Tag(Record):
    tag: str
    arg: Expr | None
    span: Span


class ListLiteral(Record):
    """`[a; b]`, or `a :: b :: tail`."""

    items: tuple[Expr, ...]
    tail: Expr | None
    span: Span


class ArrayLiteral(Record):
    items: tuple[Expr, ...]
    span: Span


class RecordLiteral(Record):
    fields: tuple[tuple[Path, Expr], ...]
    base: Expr | None
    span: Span


class GetField(Record):
    record: Expr
    field: Path
    span: Span


class SetField(Record):
    record: Expr
    field: Path
    value: Expr
    span: Span


class Assert(Record):
    condition: Expr
    span: Span


class Lazy(Record):
    body: Expr
    span: Span


class Typed(Record):
    expr: Expr
    type: TypeExpr
    span: Span


class Coerce(Record):
    expr: Expr
    type: TypeExpr
    span: Span


Expr = (
    Constant
    | Variable
    | Apply
    | Fun
    | Function
    | Match
    | Try
    | Block
    | LetOperator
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
    | Typed
    | Coerce
    | Refutation
    | Unsupported
)

# Declarations


class Binding(Record):
    """`let f x : t = e` binds `f` to `fun x -> (e : t)`; `let x : t = e` has a typed pattern."""

    pattern: Pattern
    value: Expr
    span: Span
    known: TypeExpr | None = None  # at module level, the type that the compiler has found


class Let(Record):
    recursive: bool
    bindings: tuple[Binding, ...]
    span: Span


class Eval(Record):
    expr: Expr
    span: Span


class FieldDecl(Record):
    name: str
    mutable: bool
    type: TypeExpr
    span: Span


class ConstructorDecl(Record):
    name: str  # in an annotation it may be qualified
    args: tuple[TypeExpr, ...]
    fields: tuple[FieldDecl, ...] | None  # an inline record
    result: TypeExpr | None  # GADT syntax
    span: Span


class TypeDecl(Record):
    name: str
    params: tuple[tuple[str, str | None], ...]  # variance ("+", "-" or "") and name
    manifest: TypeExpr | None
    constructors: tuple[ConstructorDecl, ...] | None
    fields: tuple[FieldDecl, ...] | None
    private: bool
    span: Span
    extensible: bool = False


class Types(Record):
    recursive: bool
    decls: tuple[TypeDecl, ...]
    span: Span


class ExceptionDecl(Record):
    """Also a constructor of `type t += ...`, whose `result` is then `t`."""

    constructor: ConstructorDecl
    same_as: Path | None
    span: Span


class Val(Record):
    """`val`, or `external` if it has a primitive. An annotation's name may be qualified."""

    name: str
    type: TypeExpr
    primitive: str | None
    attributes: tuple[str, ...]  # the text inside each `[@@...]`, kept in annotations only
    span: Span
    native: str | None = None  # a second primitive, for native code
    original: Path | None = None  # in a compiled interface: the value that it may be a copy of


class Module(Record):
    name: str | None
    body: ModuleExpr
    span: Span


class ModuleDecl(Record):
    name: str | None
    type: ModuleType
    span: Span


class ModuleTypeDecl(Record):
    name: str
    type: ModuleType | None
    span: Span


class Open(Record):
    module: ModuleExpr
    span: Span
    names: frozenset[str] | None = None  # all that it binds, if the compiler has told


class Include(Record):
    module: ModuleExpr
    span: Span
    names: frozenset[str] | None = None  # all that it defines, if the compiler has told


class RecursiveModules(Record):
    modules: tuple[tuple[str, Sealed], ...]
    span: Span


class RecursiveSignatures(Record):
    """`module rec` in a signature."""

    modules: tuple[tuple[str, ModuleType], ...]
    span: Span


class Pack(Record):
    """Defines the variable `name` as `(module M : S)`."""

    name: str
    module: ModuleExpr
    type: ModuleType
    span: Span


class Stamps(Record):
    """Gives what has just been defined a second name, with a stamp, which nothing can shadow."""

    names: tuple[tuple[str, str], ...]  # each with its kind, such as "type"
    span: Span


class IncludeSignature(Record):
    type: ModuleType
    span: Span


class Substitution(Record):
    """In a signature, a declaration with `:=`. Only the rest of the signature sees it."""

    item: Types | Module | ModuleTypeDecl
    span: Span


class MeasureCase(Record):
    patterns: tuple[Pattern, ...]  # the sides of an or-pattern
    body: Formula


class Measure(Record):
    name: str
    cases: tuple[MeasureCase, ...]
    name_span: Span
    span: Span


class Invariant(Record):
    """`invariant path(name) : predicate`"""

    path: Path
    name: str
    predicate: Formula
    span: Span


# In a signature, `module M = N` is a `Module` whose body is a `ModulePath`.
Item = (
    Let
    | Eval
    | Types
    | ExceptionDecl
    | Val
    | Module
    | ModuleTypeDecl
    | Open
    | Include
    | RecursiveModules
    | Pack
    | Stamps
    | Unsupported
)
SignatureItem = (
    Val
    | Types
    | ExceptionDecl
    | Module
    | ModuleDecl
    | ModuleTypeDecl
    | Open
    | IncludeSignature
    | Substitution
    | RecursiveSignatures
    | Stamps
    | Unsupported
)
Annotation = SignatureItem | QualifierDecl | Measure | Invariant

# Modules


class ModulePath(Record):
    path: Path
    span: Span


class Structure(Record):
    items: tuple[Item, ...]
    span: Span


class Functor(Record):
    name: str | None
    param: ModuleType | None  # None for `()`
    body: ModuleExpr
    span: Span


class ModuleApply(Record):
    functor: ModuleExpr
    arg: ModuleExpr | None
    span: Span


class Sealed(Record):
    module: ModuleExpr
    type: ModuleType
    span: Span


class Unpack(Record):
    """`(val e : S)`"""

    expr: Expr
    type: ModuleType
    span: Span


ModuleExpr = ModulePath | Structure | Functor | ModuleApply | Sealed | Unpack | Unsupported


class SignaturePath(Record):
    path: Path
    span: Span


class Signature(Record):
    items: tuple[SignatureItem, ...]
    span: Span


class FunctorType(Record):
    name: str | None
    param: ModuleType | None
    result: ModuleType
    span: Span


class WithType(Record):
    """`S with type M.t = ...`, or `:=` if `erased`."""

    base: ModuleType
    path: Path
    decl: TypeDecl
    erased: bool
    span: Span


class WithModule(Record):
    base: ModuleType
    path: Path
    module: Path
    erased: bool
    span: Span


class WithSignature(Record):
    """`S with module type M.T = ...`"""

    base: ModuleType
    path: Path
    type: ModuleType
    erased: bool
    span: Span


class TypeOf(Record):
    module: ModuleExpr
    span: Span


ModuleType = (
    SignaturePath
    | Signature
    | FunctorType
    | WithType
    | WithModule
    | WithSignature
    | TypeOf
    | Unsupported
)


class File(Record):
    items: tuple[Item, ...]
    annotations: tuple[Annotation, ...]  # from its `(*@ ... *)` comments, in order
    has_unsupported_syntax: bool = False  # the parser could tell already

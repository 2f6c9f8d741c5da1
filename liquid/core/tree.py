"""The core language. Patterns are compiled, and each place that can fail carries its check.

The operands of a node are evaluated in no particular order. Only `Block` sequences.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from liquid.base.record import Record
from liquid.base.source import Span
from liquid.core.measures import Measures
from liquid.logic.horn import Check
from liquid.typed import tree as typed
from liquid.typed.primitives import MEMBER
from liquid.typed.tree import Binder, Declared, External, Invariant, Names
from liquid.typed.types import BOOL, Con, Constructor, Field, Type, TypeDecl, TypeVar


class Constant(Record):
    value: int | str
    type: Type
    slack: int = 0  # a string is up to this much shorter in some versions of OCaml


class Use(Record):
    """`check` is the precondition of a library function or of a value with a `val`."""

    target: Binder | External
    instance: tuple[Type, ...]
    type: Type
    check: Check | None = None


class Lambda(Record):
    """A function, whose body runs only once it has all its arguments."""

    params: tuple[Binder, ...]
    names: tuple[Names, ...]
    body: Expr
    type: Type


class Apply(Record):
    function: Expr
    args: tuple[Expr, ...]
    type: Type
    span: Span


class Compare(Record):
    """A polymorphic comparison, `compare`, `min` or `max`."""

    operator: str
    left: Expr
    right: Expr
    operands: Type
    type: Type
    span: Span


class Let(Record):
    binder: Binder | None
    value: Expr


class LetRec(Record):
    functions: tuple[tuple[Binder, Lambda], ...]


Statement = Let | LetRec


class Block(Record):
    statements: tuple[Statement, ...]
    result: Expr
    type: Type


class Cond(Record):
    """The first branch whose condition holds. It is a `connective` if it came from && or ||."""

    branches: tuple[tuple[Expr, Expr], ...]
    otherwise: Expr
    type: Type
    connective: bool = False
    span: Span | None = None


class Label(Record):
    """A point that several paths of a match may jump to, having bound `binders`."""

    binders: tuple[Binder, ...]


class Dispatch(Record):
    body: Expr
    arms: tuple[tuple[Label, Expr], ...]
    type: Type


class Jump(Record):
    label: Label
    type: Type


class Interval(Record):
    low: int
    high: int


class Literal(Record):
    """A string or a float."""

    value: str


class Length(Record):
    value: int


class Tag(Record):
    name: str


Head = Constructor | Interval | Literal | Length | Tag


class Test(Record):
    """Whether a value has one of the heads."""

    value: Binder
    heads: tuple[Head, ...]
    type: Type = Con(BOOL)


class Payload(Record):
    """The tuple of what lies under a head that the value is known to have."""

    value: Binder
    head: Head
    type: Type


class Tuple(Record):
    """A tuple, or a record's fields in their declared order."""

    items: tuple[Expr, ...]
    type: Type


class Project(Record):
    """A component of a tuple, or an immutable field."""

    value: Expr
    index: int
    type: Type


class Read(Record):
    record: Expr
    field: Field
    type: Type
    span: Span


class Write(Record):
    record: Expr
    field: Field
    value: Expr
    type: Type
    span: Span | None = None


class Step(Record):
    """`incr` or `decr`."""

    ref: Expr
    amount: int
    type: Type
    span: Span


class Construct(Record):
    head: Constructor | Tag
    args: tuple[Expr, ...]
    type: Type


class ListLiteral(Record):
    items: tuple[Expr, ...]
    tail: Expr | None
    type: Type


class ArrayLiteral(Record):
    items: tuple[Expr, ...]
    type: Type


class Delay(Record):
    thunk: Lambda
    type: Type


class Interferes(Record):
    """Whether a guard that has failed may have written a field, or an array (None), so that the
    rest of the match may see it as it was or as it is. OCaml does not say which. If so,
    the match may look at any object here."""

    guard: Expr
    places: tuple[Field | None, ...]
    type: Type = Con(BOOL)


class Unspecified(Record):
    """A boolean that OCaml is free to choose, or a unit. What was known of mutable data before it
    says nothing of the reads after it, which OCaml may make at another time. Runs take `false`."""

    type: Type = Con(BOOL)


class While(Record):
    condition: Expr
    body: Expr
    type: Type
    span: Span | None = None


class For(Record):
    index: Binder
    first: Expr
    last: Expr
    upward: bool
    body: Expr
    type: Type


class Try(Record):
    body: Expr
    caught: Binder
    handler: Expr
    type: Type


class Raise(Record):
    exception: Expr
    type: Type


class Assert(Record):
    condition: Expr
    check: Check
    type: Type


class Fail(Record):
    """`assert false`, or a case that a match leaves out. It has no check if the compiler has shown
    that no run gets here."""

    check: Check | None
    type: Type
    case: str = ""


class Unchecked(Record):
    uses: tuple[Expr, ...]
    type: Type
    span: Span | None = None  # None for the forcing of a `lazy` pattern
    runs: bool = True  # as in a typed `Unchecked`


Basic = Constant | Use | Lambda | Apply | Compare | Block | Cond
Matching = Dispatch | Jump | Test | Payload | Interferes | Unspecified
Data = Tuple | Project | Construct | ListLiteral | ArrayLiteral | Delay
Access = Read | Write | Step
Loop = While | For
Failing = Try | Raise | Assert | Fail
Expr = Basic | Matching | Data | Access | Loop | Failing | Unchecked


class Definition(Record):
    """One module-level `let`. `uses` says, for each binder, which module-level values it mentions.

    The key None stands for the part that binds nothing, as in `let () = ...`.
    """

    statements: tuple[Statement, ...]
    uses: dict[Binder | None, list[Binder]]
    checks: Sequence[Check]
    functions: dict[Binder, Lambda]  # all that a `let` in it names, local ones too
    externals: Sequence[External]
    vals: Sequence[Declared]
    size: int  # in characters
    span: Span | None = None
    enclosing_functors: tuple[int, ...] = ()  # as in a typed `Let`
    trusts: bool = False  # it has checks in generated code, which are not among its `checks`
    application: typed.Application | None = None  # as in a typed `Let`

    @property
    def binders(self) -> list[Binder]:
        return [binder for binder in self.uses if binder]


class Sharing(Record):
    """What the code that runs in other threads, or in handlers, may do at any time.

    It may touch any array that it can reach, and these `fields`, or any if that is None.
    """

    fields: tuple[Field, ...] | None
    interrupts: bool  # it may raise an exception in the code that is running


class Program(Record):
    definitions: tuple[Definition, ...]
    local_refs: frozenset[Binder]  # refs that are only read and written, and by no closure
    compared: frozenset[TypeVar]  # type variables whose values are compared
    non_parametric: frozenset[TypeVar]  # type variables to which parametricity does not apply
    instances: tuple[tuple[TypeVar, Type], ...]  # what each type variable stands for, at each use
    measures: Measures
    invariants: dict[TypeDecl, Invariant]
    cast_types: frozenset[TypeDecl]  # types of which unchecked code may make or change values
    upheld: dict[Expr, Check]  # the constructions and writes that must keep an invariant
    # For running the program, never for proving it:
    names: tuple[str, ...] = ()  # of its module-level values; a slice has those of the whole
    orders: dict[Expr, tuple[int, ...]] = {}  # tuples that `ocaml` does not make right to left
    generative: frozenset[Expr] = frozenset()  # each run of these may declare a new exception
    # For a function whose stages differ between versions of OCaml, its form with a single stage.
    staged: dict[Lambda, Lambda] = {}
    images: dict[typed.Expr, list[Expr]] = {}  # what each expression became, if that was asked for
    sharing: Sharing | None = None  # a slice has that of the whole
    applications: tuple[typed.Application, ...] = ()  # likewise
    forged: Sequence[TypeDecl] = ()  # those that a cast or unchecked code may make or change

    @cached_property
    def checks(self) -> list[Check]:
        """All but those of `val`s, which generation finds."""
        own = [check for each in self.definitions for check in each.checks]
        return [*own, *self.upheld.values()]

    @cached_property
    def functions(self) -> dict[Binder, Lambda]:
        return {name: code for each in self.definitions for name, code in each.functions.items()}

    @cached_property
    def externals(self) -> list[External]:
        return list({value: None for each in self.definitions for value in each.externals})

    @cached_property
    def may_be_cyclic(self) -> bool:
        """Whether immutable data may contain itself. It can only do so through a table."""
        return MEMBER in self.externals

    @cached_property
    def vals(self) -> list[Declared]:
        return [val for each in self.definitions for val in each.vals]

    def callee(self, call: Apply) -> Binder | None:
        """The program's function that is called, if it gets exactly its arguments."""
        name = variable(call.function)
        function = self.functions.get(name) if name else None
        return name if function and len(function.params) == len(call.args) else None


def use(binder: Binder) -> Use:
    return Use(binder, (), binder.type)


def variable(node: Expr) -> Binder | None:
    """The variable that the expression is, if it is one of the program's."""
    return node.target if isinstance(node, Use) and isinstance(node.target, Binder) else None


def bindings(*statements: Statement) -> list[tuple[Binder | None, Expr]]:
    found: list[tuple[Binder | None, Expr]] = []
    for each in statements:
        found += [(each.binder, each.value)] if isinstance(each, Let) else each.functions
    return found


def block(statements: list[Statement], result: Expr) -> Expr:
    return Block(tuple(statements), result, result.type) if statements else result

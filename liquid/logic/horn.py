"""Horn clauses over κs, the paper's liquid type variables: all the solver knows of a program."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum, auto
from functools import reduce
from itertools import islice

from liquid.base.graphs import reachable
from liquid.base.record import Record
from liquid.base.source import Span
from liquid.logic.origins import Cursor, Origin
from liquid.logic.terms import TRUE, Term, Var, Variables, conjoin
from liquid.report import Kind

LATELY = 100  # in steps


class Context:
    """The paper's environment Γ, as formulas: a parent context, new variables and one more fact.

    Contexts form a tree, so clauses share their premises. A fact is either free of κs or
    a single application of one.
    """

    __slots__ = ("parent", "binds", "fact", "depth", "original", "cursor", "origin")

    def __init__(self, parent: Context | None, binds: tuple[Var, ...], fact: Term) -> None:
        self.parent = parent
        self.binds = binds
        self.fact = fact
        self.depth: int = parent.depth + 1 if parent else 0
        self.original: Context = self
        self.cursor: Cursor = parent.cursor if parent else Cursor()
        self.origin = self.cursor.origin

    def assume(self, fact: Term) -> Context:
        return self if fact is TRUE else Context(self, (), fact)

    def assume_all(self, facts: Sequence[Term]) -> Context:
        return reduce(Context.assume, facts, self)

    def bind(self, variables: Sequence[Var]) -> Context:
        if not variables:
            return self
        return Context(self, tuple(variables), conjoin([each.bounds for each in variables]))

    def ancestry(self, stop: Context | None = None) -> Iterator[Context]:
        """This context and those above it, short of `stop`."""
        node: Context | None = self
        while node is not stop and node is not None:
            yield node
            node = node.parent

    def has_lately(self, step: Context) -> bool:
        return any(each.original is step for each in islice(self.ancestry(), LATELY))

    def graft(self, branch: Context, fork: Context) -> Context:
        """Extends this context with the steps that `branch` has added since `fork`."""
        if self is fork:
            return branch
        grafted = self
        for node in reversed(list(branch.ancestry(fork))):
            grafted = Context(grafted, node.binds, node.fact)
            grafted.original, grafted.origin = node.original, node.origin
        return grafted

    def beyond(self, scope: Context) -> list[Context]:
        """The steps that lead here but not to `scope`, outermost first."""
        steps, shared = [], set()
        here, there = self, scope
        while here is not there:
            if here.depth >= there.depth:
                steps.append(here)
                here = here.parent or here
            else:
                shared.add(there.original)
                there = there.parent or there
        return [step for step in reversed(steps) if step.original not in shared]


class Subject(Record):
    """A value that a qualifier can speak of.

    `measures` maps what is measured to its term. A key is "int", "bool", "len", "dim1", "tag", or
    a type variable's key, which starts with a quote.
    """

    name: str
    measures: dict[str, Term]
    inward: bool = False  # a part of a node, which is worth relating only to the node's other parts


class Region:
    """One top-level definition's guards, goals and constants, from which qualifiers are mined."""

    def __init__(self, name: str = "") -> None:
        self.name = name
        self.formulas: list[Term] = []
        self.constants: dict[int, None] = {}
        self.scales: list[int] = []  # the constants by which it multiplies and divides
        self.related: list[Region] = []  # itself and those it exchanges values with, nearest first


class Role(IntEnum):
    """What a κ stands for. To break a cycle, the solver cuts it at the lowest."""

    RECURSION = auto()
    CELL = auto()
    INSTANCE = auto()
    FUNCTION = auto()
    JOIN = auto()
    CONNECTIVE = auto()
    OVERFLOW = auto()  # between an operation's result and its mathematical value


class KVar(Record, frozen=False):
    """A κ: a relation on `params` and on the variables that `scope` binds.

    Substitution never touches the variables of the scope, so applications leave them implicit.
    """

    number: int
    role: Role
    params: tuple[Var, ...]  # the value's own come first
    scope: Context
    values: Sequence[Subject]  # what it describes
    others: Sequence[Subject]  # the rest of its parameters
    ambient: Callable[[], Sequence[Subject]]  # what it can mention in its scope, nearest first
    given: tuple[KVar, ...]  # preconditions, which hold wherever this result is assumed
    region: Region
    of_elements: bool = False  # it describes what a container holds
    of_arguments: bool = False  # it describes a function's, so it is `false` if there is no call
    of_type: bool = False  # it is the invariant of all the values of a type
    declared: bool = False  # it refines a constructor's fields, and so does some `val`
    origin: Origin | None = None
    hints: Sequence[Term] = ()  # candidates that it has besides those made from qualifiers
    # Conditions on `params`. Under each, the κ has a separate copy of its candidates, so with the
    # guard `j < i` and the candidate `e = 0` its solution can say `j < i => e = 0`.
    guards: Sequence[Term] = ()

    @property
    def name(self) -> str:
        return f"k{self.number}"

    def __repr__(self) -> str:
        return self.name


class KApp(Term):
    """A κ applied to arguments: the paper's θ·κ, with θ the pending substitution."""

    __slots__ = ("kvar",)

    def __init__(self, kvar: KVar, args: Sequence[Term]) -> None:
        super().__init__(kvar.name, tuple(args), True)
        self.kvar = kvar

    @property
    def actuals(self) -> dict[Var, Term]:
        return dict(zip(self.kvar.params, self.args, strict=True))

    def with_args(self, args: Sequence[Term]) -> Term:
        return KApp(self.kvar, args)


class Check(Record):
    """A place where a run could fail."""

    kind: Kind
    span: Span
    operation: str = ""  # the library function, the value with a `val`, or "false" for an assert
    unchecked: bool = False
    handled: bool = False
    required_by: Span | None = None
    arguments: tuple[Span, ...] = ()  # of the call, as far as they are written there
    exact: bool = True  # if not, a run may pass the check although its claim is false


class Clause(Record):
    """A subtyping constraint after the paper's Split: the context implies the head."""

    context: Context
    head: KApp
    origin: Origin | None = None


class Goal(Record):
    """One conjunct of a check, on one path to it."""

    context: Context
    claim: Term
    check: Check
    case: str = ""  # for a match, the values that take this path
    # The claim again, in the words of the call: its variables are defined in the context given.
    reworded: Callable[[Context], tuple[Context, Term]] | None = None
    origin: Origin | None = None


class System:
    """The constraints of one analysis."""

    def __init__(self, variables: Variables | None = None) -> None:
        self.variables = variables or Variables()
        self.is_large = False  # if so, it is solved with fewer candidates and smaller budgets
        self.constants: set[Var] = set()  # variables that have one value throughout a run
        self.exact: dict[Var, Term] = {}  # the mathematical value of each result that has a κ
        self.root = Context(None, (), TRUE)
        self.cursor = self.root.cursor
        self.kvars: list[KVar] = []
        self.clauses: list[Clause] = []
        self.goals: list[Goal] = []

    def steps(self) -> list[Context]:
        """All that lead to a goal or a clause."""
        ends = [each.context for group in (self.goals, self.clauses) for each in group]
        return reachable(ends, lambda step: [step.parent] if step.parent else [])

    def clauses_by_head(self) -> dict[KVar, list[Clause]]:
        found = defaultdict(list)
        for clause in self.clauses:
            found[clause.head.kvar].append(clause)
        return found

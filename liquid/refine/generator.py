"""The state that all the typing rules share, and the judgments by which they call each other.

An expression is evaluated symbolically. It has one outcome for each path through it that is worth
keeping apart, and the paths are joined only where something is to be done with a single value.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Protocol

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.logic.agenda import Agenda
from liquid.logic.horn import Check, Context, Role, System
from liquid.logic.origins import Origin
from liquid.logic.terms import Term, Var, equal
from liquid.refine.analyses import Analyses
from liquid.refine.data.tracked import TrackedMeasures
from liquid.refine.demand import Demand
from liquid.refine.encoding import Encoding
from liquid.refine.rules.arithmetic import Arithmetic
from liquid.refine.state import Outcome, Setting, State, Unreachable, Writes
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Templates
from liquid.refine.types import Cell, Data, Refined, Relation, Scalar, Tuple, Value, label
from liquid.specs.lengths import Threaded
from liquid.typed import types as ml
from liquid.typed.tree import Binder, External
from liquid.typed.types import Type, TypeVar

LONGEST_TERM = 80  # in characters of SMT-LIB
# Copies of functions can multiply with each layer of calls. After so many, templates are shared.
MIN_COPIES, COPIES_PER_FUNCTION = 300, 10
_BRANCHING = (core.Block, core.Cond, core.Dispatch, core.Try)

Group = Sequence[tuple[Binder, core.Lambda]]


class Overloaded(Record):
    """A function that compares values of a variable type, which says less at `float` than at `int`.

    It is checked once for each set of such variables that some use of it makes ordered. So is one
    that is inlined at its calls: it needs a template only if it is also used in some other way.
    """

    compared: frozenset[TypeVar]
    version: Callable[[frozenset[TypeVar]], Value]


class RecordedValue(Record):
    """A value on one path through one copy of the code."""

    value: Value
    context: Context
    variables: dict[Binder, Value]  # a local ref stands for its content


RecordedValues = dict[core.Expr | Binder, list[RecordedValue]]


class Rules(Protocol):
    def synth(self, g: Generator, node: core.Expr, state: State, name: str) -> Outcome: ...

    def paths(self, g: Generator, node: core.Expr, state: State) -> list[Outcome]: ...


class Contract(Protocol):
    """What a function needs of the heap, and what it leaves there."""

    def before_call(self, args: Sequence[Value], state: State) -> Outcome: ...

    def after_call(self, start: Value, result: Value, before: State, state: State) -> State: ...


class Invariants(Protocol):
    """Those that are inferred for closed types."""

    def invariant(self, head: ml.TypeDecl | ml.Constructor) -> Relation | None: ...


class Generator:
    def __init__(
        self,
        rules: Rules,
        program: core.Program,
        encoding: Encoding,
        measures: TrackedMeasures,
        specs: dict[Binder, Check],
        analyses: Analyses,
        on_demand: bool,
    ) -> None:
        self._rules = rules
        self.program, self.encoding, self.specs = program, encoding, specs
        self.system = system = System()
        system.is_large = encoding.shallow
        self.variables, self.at = system.variables, system.cursor.at
        self.templates = Templates(system, program, encoding, measures)
        self.axioms = self.templates.axioms
        agenda = Agenda(system) if on_demand else None
        self.demand = Demand(program, agenda) if agenda else None
        self.subtyping = Subtyping(system, self.axioms, encoding, agenda)
        self.arithmetic = Arithmetic(program, system, encoding, self.templates.growth, agenda)
        self.shared, self.direct = analyses.shared, analyses.direct
        self.effects, self.value_flow = analyses.effects, analyses.value_flow
        self.exhaustible = encoding.exhaustible or analyses.handles_exhaustion
        self.unfaithful: frozenset[TypeVar] = frozenset()  # it depends on the entries too
        self.closed: Invariants | None = None
        # The environment
        self.values: dict[Binder, Value | Overloaded] = {}
        self.library: dict[External, Refined] = {}
        self.threaded: dict[External, Threaded] = {}  # those whose types have explicit lengths
        self.exceptions: dict[ml.Constructor, int] = {}
        self.arrivals: dict[core.Label, list[Outcome]] = {}
        self.per_call: dict[Binder, tuple[Group, Role, Setting]] = {}
        self.copies_left = MIN_COPIES + COPIES_PER_FUNCTION * len(program.functions)
        # The heap
        self.objects: dict[Cell, Tuple] = {}  # the record of which a shared ref is a field
        self.captured: dict[Binder, list[Binder]] = {}  # the mutable data that a function can name
        self.contracts: dict[Value, Contract] = {}
        self.owed: list[tuple[Context, Origin, Sequence[Term], Writes]] = []  # declared invariants
        # What is handed on with the constraints
        self.inferred: dict[Binder, list[tuple[State, Value]]] = defaultdict(list)
        self.bodies: dict[core.Lambda, list[Context]] = defaultdict(list)  # where each one starts
        self.declared_types: list[Refined] = []
        self.recorded: RecordedValues = {}

    def synth(self, node: core.Expr, state: State, name: str = "v") -> Outcome:
        """Γ ⊢ e : T, where T has just one value. Raises `Unreachable` if no run gets past e."""
        outcome = self._rules.synth(self, node, state, name)
        if self.encoding.watched and not isinstance(node, _BRANCHING):
            self.record(node, *outcome)
        return outcome

    def paths(self, node: core.Expr, state: State) -> list[Outcome]:
        """The same judgment, with the paths through e kept apart."""
        try:
            found = self._rules.paths(self, node, state)
        except Unreachable:
            return []
        for outcome in found if self.encoding.watched and isinstance(node, _BRANCHING) else ():
            self.record(node, *outcome)
        return found

    def bind(self, binder: Binder, value: Value, state: State) -> State:
        if binder.name:
            state, value = self.abbreviate(value, state)
            label(value, binder.name, named=True)
            state = state.seeing(binder.name, value)
        self.values[binder] = value
        self.record(binder, state, value)
        return state

    def bound(self, binder: Binder) -> Value:
        value = self.values[binder]
        assert isinstance(value, Value)
        return value

    def type_invariant(self, head: ml.TypeDecl | ml.Constructor | None) -> Relation | None:
        """Of a constructor's payload, or of a record with its cells' contents in their place."""
        return self.closed.invariant(head) if self.closed and head else None

    def plain(self, binder: Binder) -> Value | None:
        """Its value, unless it is a local ref or has several versions."""
        value = self.values.get(binder)
        return value if isinstance(value, Value) else None

    def unpack(self, type: Refined, state: State) -> Outcome:
        context, value, _ = self.subtyping.unpack(state.context, type)
        return state.at(context), value

    def arbitrary(self, type: Type, state: State) -> Outcome:
        """A value that comes from code that is not checked."""
        return self.unpack(self.templates.unrefined(state.instance(type)), state)

    def escape(self, value: Value, type: Type, state: State) -> None:
        """The value goes to code that is not checked, which may call it or write to it at will."""
        self.subtyping.check(state.context, value, self.templates.unrefined(state.instance(type)))

    def abbreviate(self, value: Value, state: State) -> Outcome:
        """Gives a variable to each term that is too involved to be copied to all its uses."""
        context = state.context

        def shorten(term: Term) -> Term:
            nonlocal context
            atoms = term.args if term.op == "+" else (term,)
            plain = not term.is_integer or all(isinstance(atom, Var) for atom in atoms)
            if plain and len(term.text) <= LONGEST_TERM:
                return term
            variable = self.variables.for_term(term)
            context = context.bind([variable]).assume(equal(variable, term))
            return variable

        def within(part: Value) -> Value:
            match part:
                case Scalar(term, generic):
                    return Scalar(shorten(term), generic)
                case Tuple(items, fields):
                    return Tuple(tuple([within(item) for item in items]), fields)
                case Data(_, measures):
                    short = {name: shorten(term) for name, term in measures.items()}
                    return part if short == measures else part.but(short)
            return part

        shortened = within(value)
        return state.at(context), shortened

    def record(self, watched: core.Expr | Binder, state: State, value: Value) -> None:
        if watched in self.encoding.watched:
            named = {b: state.refs.get(b) or self.plain(b) for b in self.encoding.watched[watched]}
            variables = {binder: each for binder, each in named.items() if each}
            found = RecordedValue(value, state.context, variables)
            self.recorded.setdefault(watched, []).append(found)

"""The inferred types of a program's module-level values."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence

from liquid.explain.signatures import Signatures, nameable
from liquid.logic.horn import Application, Clause, Subject, System, Unknown
from liquid.logic.qualifiers import Qualifier
from liquid.logic.terms import Term, Var, Variables, conjoin, constant_value, equal
from liquid.ml.typed import Binder
from liquid.refine.generate import Constraints, Inferred
from liquid.refine.types import (
    Data,
    Function,
    Refined,
    Scalar,
    Specified,
    Tuple,
    Value,
    exactly,
    subjects,
    unknowns_within,
)
from liquid.solve.essentials import essentials
from liquid.solve.solver import QUALIFIERS, Solver

MOST_NEIGHBOURS = 24


class ValueTypes:
    """Solves the constraints again, with each function's type limited to what a `val` can say.

    So a printed result follows from the printed precondition, and not from what the callers in the
    file happen to pass besides.
    """

    def __init__(
        self,
        constraints: Constraints,
        qualifiers: Sequence[Qualifier],
        solver: Callable[[Callable[[Unknown], bool]], Solver],
        files: Sequence[Sequence[Binder]],
        rungs: Collection[str],
    ) -> None:
        self._constraints = constraints
        self._qualifiers = [qualifier for qualifier in qualifiers if len(qualifier.holes) <= 2]
        kept = {unknown for binders in files for unknown in self._limit_to_the_sayable(binders)}
        self._solver = solver(kept.__contains__)
        self._solver.use_constants()
        if not {QUALIFIERS}.issuperset(rungs):
            self._solver.climb(self._solver.first_rung(constraints.system.goals), rungs)
        self._discovered = essentials(
            self._solver, [p for p in self._solver.proofs if p.rung != QUALIFIERS]
        )

    def show(self, binders: Sequence[Binder]) -> list[str]:
        """A type may mention the values before it, so they come in order of definition."""
        signatures = Signatures(self._solution, self._solver.irredundant)
        variables = self._constraints.system.variables
        earlier: list[Subject] = []
        shown = []
        for binder, inferred, names in self._in_scope(binders):
            neighbours = earlier[: -MOST_NEIGHBOURS - 1 : -1]
            general = _generalise(inferred, variables, self._solver, self._qualifiers, neighbours)
            shown.append(signatures.show(general, binder.type, inferred.context, names))
            earlier += [s for s in subjects(inferred.value, binder.name) if not _is_constant(s)]
        return shown

    def _solution(self, unknown: Unknown, _: Collection[Var]) -> list[Term]:
        return [*self._solver.solution(unknown), *self._discovered.get(unknown, ())]

    def _in_scope(
        self, binders: Sequence[Binder]
    ) -> Iterator[tuple[Binder, Inferred, dict[Var, str]]]:
        names: dict[Var, str] = {}
        for binder in binders:
            inferred = self._constraints.values[binder]
            yield binder, inferred, names
            names = dict(nameable(inferred.value, binder.name)) | names

    def _limit_to_the_sayable(self, binders: Sequence[Binder]) -> Iterator[Unknown]:
        """Yields the unknowns of the functions' types."""
        sayable: dict[Unknown, Collection[Var]] = {}

        def note(unknown: Unknown, formals: Collection[Var]) -> list[Term]:
            sayable[unknown] = formals
            return []

        rehearsal = Signatures(note, lambda facts, _: facts)
        for binder, inferred, names in self._in_scope(binders):
            function = (
                inferred.value.inferred if isinstance(inferred.value, Specified) else inferred.value
            )
            if isinstance(function, Function) and binder in self._constraints.functions:
                rehearsal.show(exactly(function), binder.type, inferred.context, names)
                for unknown in unknowns_within(function.domain):
                    _free_of(unknown, sayable.get(unknown), self._constraints.system)
                yield from unknowns_within(exactly(function))


def _free_of(unknown: Unknown, sayable: Collection[Var] | None, system: System) -> None:
    """Make its solution independent of all but the sayable variables; with none, make it true."""
    ambient = [
        s
        for s in unknown.ambient()
        if all(t.variables <= set(sayable or ()) for t in s.facets.values())
    ]
    unknown.ambient = lambda: ambient
    before = [system.variables.like(param) for param in unknown.params]
    kept = [param in (sayable or ()) for param in unknown.params]
    after = [
        old if keep else system.variables.like(old) for old, keep in zip(before, kept, strict=True)
    ]
    if sayable is None or not all(kept):
        context = unknown.scope.bind(list(dict.fromkeys([*before, *after])))
        context = context if sayable is None else context.assume(Application(unknown, before))
        system.clauses.append(Clause(context, Application(unknown, after)))


def _generalise(
    inferred: Inferred,
    variables: Variables,
    solver: Solver,
    qualifiers: Sequence[Qualifier],
    neighbours: Sequence[Subject],
) -> Refined:
    """A type for a value: its terms become binders, of which the qualifiers say what they can."""
    terms: dict[Var, Term] = {}

    def binder(term: Term, low: int | None = None) -> Var:
        variable = (
            variables.like(term) if isinstance(term, Var) else variables.fresh(term.is_bool, low)
        )
        terms[variable] = term
        return variable

    def shape(value: Value) -> Value:
        match value:
            case Scalar(term, generic):
                return Scalar(binder(term), generic)
            case Tuple(items, fields):
                return Tuple(tuple([shape(item) for item in items]), fields)
            case Data(decl, measures, slots, family):
                general: dict[str, Term] = {k: binder(term, 0) for k, term in measures.items()}
                if isinstance(tag := general.get("tag"), Var):
                    tag.cases = tuple([each.name for each in decl.constructors or ()])
                return Data(decl, general, slots, family)
        return value

    general = shape(inferred.value)
    if not terms:
        return Refined((), (), general)
    equations = [equal(variable, term) for variable, term in terms.items()]
    context = inferred.context.bind(list(terms)).assume(conjoin(equations))
    exact = [Qualifier(equation, ()) for equation in equations]
    facts = solver.implied(context, [*exact, *qualifiers], subjects(general, "v"), neighbours)
    return Refined(tuple(terms), tuple(facts), general)


def _is_constant(subject: Subject) -> bool:
    return all(constant_value(term) is not None for term in subject.facets.values())

"""Exact solutions for κs that lie on no cycle (Cosman and Jhala, Local Refinement Typing).

Such a κ holds just where one of its clauses makes it hold, so each use can be replaced by
the disjunction of their premises. The other κs, the cut, are left to the fixpoint.
"""

from __future__ import annotations

from collections.abc import Callable

from liquid.base.graphs import components
from liquid.base.record import Record
from liquid.logic.horn import Clause, Context, KApp, KVar, Role, System
from liquid.logic.terms import Term, Var, conjoin, disjoin, equal, in_order, isolate, substitute

# Sizes are in characters of SMT-LIB. A join is used once, so copying it costs little.
LARGEST_DEFINITION = 4_000
# A result with measures may be so many times larger, since no qualifier says what, for example,
# a rotation does to a height.
MEASURED_RESULT = 6
LARGEST_JOIN = 100_000
SIZE_OF_A_SOLUTION = 300
LONGEST_PATH = 400


class Premise(Record):
    """A formula in which only κs of the cut remain, applied to all their formals."""

    formula: Term
    locals: tuple[Var, ...] = ()  # existentially quantified
    reads: tuple[KVar, ...] = ()
    uses: int = 0  # how many applications it holds


class Premises:
    """Gives each step's fact with its eliminated κs expanded. A κ is decided at its first use."""

    def __init__(self, system: System, may_eliminate: Callable[[KVar], bool]) -> None:
        self._variables, self.exact = system.variables, system.exact
        self.is_large = system.is_large
        self._may_eliminate = may_eliminate
        self.clauses = system.clauses_by_head()
        self._positions = {clause: index for index, clause in enumerate(system.clauses)}
        self._definitions: dict[KVar, Premise | None] = {}  # None for the cut
        self._paths: dict[KVar, list[list[Context]]] = {}
        self._premises: dict[Context, Premise] = {}
        self._formals: dict[KVar, tuple[Var, ...]] = {}

    @property
    def eliminated(self) -> int:
        return sum(definition is not None for definition in self._definitions.values())

    def in_program_order(self, heads: list[KVar]) -> list[Clause]:
        clauses = [clause for head in heads for clause in self.clauses[head]]
        return sorted(clauses, key=self._positions.__getitem__)

    def formals(self, kvar: KVar) -> tuple[Var, ...]:
        """The parameters, then the scope's variables: elimination may have to rename those too."""
        if kvar not in self._formals:
            terms = [term for subject in kvar.ambient() for term in subject.measures.values()]
            ambient = in_order({variable for term in terms for variable in term.variables})
            self._formals[kvar] = (*kvar.params, *ambient)
        return self._formals[kvar]

    def reads(self, context: Context) -> list[KVar]:
        """The κs of the cut that its facts apply."""
        return [read for step in context.ancestry() for read in self.of(step).reads]

    def explicit(self, use: KApp) -> KApp:
        return KApp(use.kvar, (*use.args, *self.formals(use.kvar)[len(use.args) :]))

    def of(self, step: Context) -> Premise:
        step = step.original
        if step not in self._premises:
            fact = step.fact
            premise = self._expand(fact) if isinstance(fact, KApp) else Premise(fact)
            self._premises[step] = premise
        return self._premises[step]

    def _expand(self, use: KApp) -> Premise:
        kvar = use.kvar
        if kvar.role is Role.OVERFLOW:
            return Premise(use, (), (kvar,))
        if kvar not in self._definitions:
            self._decide([kvar])
        definition = self._definitions[kvar]
        if definition is None:
            return Premise(self.explicit(use), (), (kvar,), 1)
        fresh = tuple([self._variables.like(local) for local in definition.locals])
        mapping = dict(zip(kvar.params + definition.locals, use.args + fresh, strict=True))
        formula = substitute(definition.formula, mapping)
        return Premise(formula, fresh, definition.reads, definition.uses)

    def _decide(self, roots: list[KVar]) -> None:
        pending = components(roots, self._undecided_inputs)[::-1]
        while pending:
            group = [kvar for kvar in pending.pop() if kvar not in self._definitions]
            looping = [each for each in group if each in self._undecided_inputs(each)]
            if looping or len(group) > 1:
                cut = looping or [min(group, key=lambda each: (each.role, each.number))]
                self._definitions.update(dict.fromkeys(cut))
                rest = [kvar for kvar in group if kvar not in self._definitions]
                pending += components(rest, self._undecided_inputs)[::-1]
            elif group:
                self._definitions[group[0]] = self._define(group[0])

    def _undecided_inputs(self, kvar: KVar) -> list[KVar]:
        if kvar not in self._paths and kvar not in self._definitions:
            clauses = self.clauses[kvar]
            longest = max([clause.context.depth for clause in clauses], default=0)
            if kvar.role == Role.CONNECTIVE or (
                self._may_eliminate(kvar)
                and (kvar.role == Role.JOIN or longest - kvar.scope.depth <= LONGEST_PATH)
            ):
                self._paths[kvar] = [self._path(clause) for clause in clauses]
            else:
                self._definitions[kvar] = None
        if kvar in self._definitions:
            return []
        facts = [step.fact for path in self._paths[kvar] for step in path]
        inputs = dict.fromkeys([fact.kvar for fact in facts if isinstance(fact, KApp)])
        return [k for k in inputs if k not in self._definitions and k.role is not Role.OVERFLOW]

    @staticmethod
    def _path(clause: Clause) -> list[Context]:
        """What the clause assumes that is not known anyway wherever its head is used.

        Leaving out a function's precondition makes its result a summary of its body alone, which
        keeps `f x; f y` from being a cycle.
        """
        kvar = clause.head.kvar
        return [
            step
            for step in clause.context.beyond(kvar.scope)
            if not (isinstance(step.fact, KApp) and step.fact.kvar in kvar.given)
        ]

    def _define(self, kvar: KVar) -> Premise | None:
        limit = LARGEST_JOIN if kvar.role >= Role.JOIN else LARGEST_DEFINITION
        if kvar.role == Role.FUNCTION and kvar.given and not kvar.of_elements:
            limit *= MEASURED_RESULT if any(each.measure for each in kvar.params) else 1
        cases, hidden, size, uses = [], set[Var](), 0, 0
        reads: dict[KVar, None] = {}
        for clause, path in zip(self.clauses[kvar], self._paths.pop(kvar), strict=True):
            premises = [self.of(step) for step in path]
            uses += sum([premise.uses for premise in premises])
            size += sum([len(premise.formula.text) for premise in premises])
            if size + uses * SIZE_OF_A_SOLUTION > limit:
                return None
            bound = {variable for step in path for variable in step.binds}
            bound.update(*[premise.locals for premise in premises])
            hidden |= bound
            reads.update({read: None for premise in premises for read in premise.reads})
            cases.append(_case(clause.head, [premise.formula for premise in premises], bound))
        formula = disjoin(cases)
        return Premise(formula, tuple(in_order(hidden & formula.variables)), tuple(reads), uses)


def _case(head: KApp, facts: list[Term], bound: set[Var]) -> Term:
    """One disjunct of a definition: the facts and `params = args`, with locals solved away."""
    solved: dict[Var, Term] = {}
    equations = []
    for param, arg in zip(head.kvar.params, head.args, strict=True):
        equation = equal(param, arg)
        simple = len(arg.variables) == 1 and arg.variables <= bound
        if simple and arg.variables.isdisjoint(solved):
            solution = isolate(equation, arg.variables)
            if solution:
                solved[solution[0]] = solution[1]
                continue
        equations.append(equation)
    return conjoin([substitute(fact, solved) for fact in (*facts, *equations)])

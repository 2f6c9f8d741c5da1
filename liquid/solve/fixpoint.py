"""Solve and Weaken, of Liquid Types (Rondon, Kawaguchi and Jhala): the strongest solution.

Each κ starts as the conjunction of all its candidates, the paper's Inst (instantiation.py).
`Fixpoint.solve` is Solve: while some clause is invalid, it weakens the κ at the clause's head.
`weaken` is Weaken. Constraints with no κ at the head are goals, which solver.py checks afterwards.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from heapq import heappop, heappush
from itertools import takewhile

from liquid.base.graphs import components, reachable
from liquid.logic.horn import Clause, Context, KApp, KVar, Role
from liquid.logic.nonlinear import instances
from liquid.logic.sets import pointwise
from liquid.logic.terms import Substitution, Term, Var, in_order, substitute
from liquid.solve.assignment import Assignment
from liquid.solve.elimination import Premises
from liquid.solve.prover import Prover, conjunction
from liquid.solve.smt import OutOfBudget, Smt

COMPONENT_BUDGET = 40_000_000  # in Z3's units of work, of which it does a few million a second
BUDGET_PER_KVAR = 1_500_000
CONE_BUDGET, BUDGET_PER_CLAUSE = 2_000_000, 40_000
NARROW_ROUNDS = 2  # after so many counter-models to one clause, ask for ones that are far out
MARGIN = 5  # how much further out each of those is than the last

_Node = Context | KVar
# Called with each counter-model, after the candidates that it refutes are dropped.
Observer = Callable[[Mapping[Term, int]], None]


class Fixpoint:
    """The paper's assignment A, as `solution`. It solves only the κs that it is asked about.

    If arithmetic is `exact`, the κ of each operation says that it does not wrap, with no proof.
    """

    def __init__(
        self,
        smt: Smt,
        premises: Premises,
        initial: Callable[[KVar], Assignment],
        exact: bool = False,
        limits: bool = False,
    ) -> None:
        self._premises = premises
        self._exact = exact
        self._start: dict[KVar, Assignment] = {}  # a solution under stronger assumptions
        self._changed: set[KVar] = set()
        self._initial = initial
        self._limits = limits
        self._solved: set[_Node] = set()
        self.observer: Callable[[Clause, Mapping[Term, int]], None] | None = None
        self.wrapping: set[KVar] = set()  # those of the operations that may overflow
        self.abandoned: list[KVar] = []
        self.solution: dict[KVar, Assignment] = {}
        self.prover = Prover(smt, premises, lambda kvar: self.solution[kvar].reduced())

    def with_overflow(self) -> Fixpoint:
        """Goes on from this solution. A clause needs a query only if a κ that it reads changes."""
        real = Fixpoint(self.prover.smt, self._premises, self._initial, False, self._limits)
        real._start = {kvar: own for kvar, own in self.solution.items() if kvar in self._solved}
        return real

    def solve(self, roots: Iterable[_Node]) -> None:
        """Solve, for the κs that the roots depend on: one component at a time, inputs first."""
        for component in components(roots, self._inputs):
            kvars = [node for node in component if isinstance(node, KVar)]
            if kvars and kvars[0] not in self._solved:
                self._solve_within_budget(kvars, set(component))
            self._solved.update(component)

    def solved(self, kvar: KVar) -> list[Term]:
        """The conjuncts of a κ's solution, or none if it is not solved yet."""
        return self.solution[kvar].strongest() if kvar in self._solved else []

    def _inputs(self, node: _Node) -> list[_Node]:
        return [each for each in self._all_inputs(node) if each not in self._solved]

    def _all_inputs(self, node: _Node) -> list[_Node]:
        if isinstance(node, KVar):
            if self._exact and node.role is Role.OVERFLOW:
                return []
            return [clause.context for clause in self._premises.clauses[node]]
        return [node.parent, *self._premises.of(node).reads] if node.parent else []

    def _solve_within_budget(self, kvars: list[KVar], component: set[_Node]) -> None:
        """If the component's budget runs out, its κs become `true`, which is always a solution.
        If a strategy's budget runs out, `OutOfBudget` goes on to end the strategy."""
        smt = self.prover.smt
        try:
            with smt.budget(self._budget(kvars)):
                self._solve(kvars, component)
        except OutOfBudget:
            if smt.has_budget:
                raise
            self.prover.unwind()
            self.abandoned += kvars
            self._changed.update(kvars)
            for kvar in kvars:
                self.solution[kvar].abandon()

    def _budget(self, kvars: list[KVar]) -> int:
        if self._premises.is_large:
            return CONE_BUDGET + BUDGET_PER_CLAUSE * sum(
                [len(self._premises.clauses[k]) for k in kvars]
            )
        return COMPONENT_BUDGET + BUDGET_PER_KVAR * min(len(kvars), 50)

    def spent_on(self, context: Context) -> list[KVar]:
        """The κs that a context depends on, and whose budget ran out."""
        slice = set(reachable(list[_Node]([context]), self._all_inputs)) if self.abandoned else ()
        return [kvar for kvar in self.abandoned if kvar in slice]

    def _solve(self, kvars: list[KVar], component: set[_Node]) -> None:
        """The loop of Solve. When a κ is weakened, only the clauses that read it run again."""
        kvars.sort(key=lambda kvar: kvar.number)
        self.wrapping.difference_update(kvars)  # a try that ran out of budget may have left some
        for kvar in kvars:
            self.solution[kvar] = self._first_assignment(kvar)
        clauses = self._premises.in_program_order(kvars)
        self._changed.update([kvar for kvar in kvars if kvar not in self._start])
        readers: dict[KVar, list[int]] = defaultdict(list)
        assumed: dict[int, list[Assignment]] = defaultdict(list)
        for index, clause in enumerate(clauses):
            for step in takewhile(component.__contains__, clause.context.ancestry()):
                premise = self._premises.of(step)
                for kvar in premise.reads:
                    readers[kvar].append(index)
                if isinstance(premise.formula, KApp):
                    assumed[index].append(self.solution[premise.formula.kvar])
        # Sweeps, so that a clause sees all the changes that were pending before it runs again.
        queue = [(0, index) for index, clause in enumerate(clauses) if self._is_in_doubt(clause)]
        queued = {index for _, index in queue}
        while queue:
            sweep, index = heappop(queue)
            queued.remove(index)
            clause = clauses[index]
            # A loop's clauses hold with no query until something has flowed into it.
            if not any(each.is_false for each in assumed[index]) and self.weaken_clause(clause):
                for reader in readers[clause.head.kvar]:
                    if reader not in queued:
                        queued.add(reader)
                        heappush(queue, (sweep + (reader <= index), reader))

    def _is_in_doubt(self, clause: Clause) -> bool:
        kvar = clause.head.kvar
        if kvar.role is Role.OVERFLOW:
            return not self._exact
        return kvar in self._changed or self.has_changed(clause.context)

    def has_changed(self, context: Context) -> bool:
        """Whether its facts may be weaker than in the solution that this one started from."""
        return not self._start or not self._changed.isdisjoint(self._premises.reads(context))

    def _first_assignment(self, kvar: KVar) -> Assignment:
        if kvar in self._start:
            return self._start[kvar].copy()
        if kvar.role is Role.OVERFLOW:
            return Assignment.assuming(kvar.hints[:1])
        return self._initial(kvar).including(kvar.hints, kvar.guards)

    def weaken_clause(self, clause: Clause) -> bool:
        """Weaken(c, A): makes one clause valid, and says whether its head's κ changed."""
        kvar, actuals = clause.head.kvar, clause.head.actuals
        if kvar.role is Role.OVERFLOW:
            return self._may_wrap(clause)
        assignment = self.solution[kvar]
        observer = partial(self.observer, clause) if self.observer else None
        changed = weaken(self.prover, clause.context, assignment, actuals, self._limits, observer)
        if changed:
            self._change(kvar)
        return changed

    def _may_wrap(self, clause: Clause) -> bool:
        """An operation's first hint says that it is exact. The others hold in any case."""
        kvar = clause.head.kvar
        if self._exact or kvar in self.wrapping:
            return False
        if self.prover.implies(
            clause.context, substitute(kvar.hints[0], clause.head.actuals), True
        ):
            return False
        self.solution[kvar] = Assignment.assuming(kvar.hints[1:])
        self.wrapping.add(kvar)
        self._change(kvar)
        return True

    def _change(self, kvar: KVar) -> None:
        self._changed.add(kvar)
        self.prover.forget(kvar)


def weaken(
    prover: Prover,
    context: Context,
    assignment: Assignment,
    actuals: Substitution,
    limits: bool = False,
    observer: Observer | None = None,
) -> bool:
    """Weaken: drops the candidates that the context does not imply, and says whether any went.

    `actuals` is the paper's pending substitution θ. The paper makes one query for each candidate.
    Here one query asks about them all, and its counter-model drops each that is false in it.
    """
    before = assignment.reduced()
    if not before:
        return False
    smt = prover.smt

    def askable(terms: list[Term]) -> list[Term]:
        return [pointwise(term) for term in terms] if assignment.has_sets else terms

    def refutes(claims: list[Term]) -> bool | None:
        """Whether a counter-model to the claims drops something. None if Z3 gave up."""
        assumed = assignment.reduced()
        if not assumed:
            return False
        smt.send(f"(assert (not {_under(actuals, actuals, conjunction(askable(claims)))}))")
        if not (refutable := smt.satisfiable()):
            return refutable
        probes = assignment.probes()
        values = smt.values([_actual(probe, actuals) for probe in askable(probes)])
        assignment.refute(model := dict(zip(probes, values, strict=True)))
        if observer:
            observer(model)
        return assignment.reduced() != assumed or None

    prover.focus(context)
    with smt.scope():
        if limits:
            prover.limit(context, actuals.values())
        prover.explain(instances([*actuals, *assignment.nonlinear], actuals))
        rounds = 0
        while refuted := refutes(assignment.reduced()):
            # Given `v < 1`, ... `v < 9`, Z3 tends to return `v = 1`, which drops one candidate.
            # So after a few such rounds we ask for a `v` well above 9, which drops them all.
            if (rounds := rounds + 1) == NARROW_ROUNDS:
                with smt.scope():
                    margin = MARGIN
                    while refutes(assignment.loosest(margin)):
                        margin += MARGIN
        if refuted is None:
            assignment.abandon()
    return assignment.reduced() is not before


def _actual(probe: Term, actuals: Substitution) -> str:
    if isinstance(probe, Var):
        return actuals.get(probe, probe).text
    return _under(in_order(probe.variables & actuals.keys()), actuals, probe.text)


def _under(formals: Iterable[Var], actuals: Substitution, text: str) -> str:
    bindings = "".join([f"({formal.text} {actuals[formal].text})" for formal in formals])
    return f"(let ({bindings}) {text})" if bindings else text

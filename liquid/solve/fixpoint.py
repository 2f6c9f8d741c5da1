"""The strongest solution over given candidates, by weakening with counter-models."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from heapq import heappop, heappush
from itertools import takewhile

from liquid.base.graphs import components, reachable
from liquid.logic.horn import Application, Clause, Context, Unknown
from liquid.logic.nonlinear import instances
from liquid.logic.sets import pointwise
from liquid.logic.terms import Substitution, Term, Var, in_order
from liquid.solve.assignment import Beliefs
from liquid.solve.elimination import Premises
from liquid.solve.prover import Prover, conjunction
from liquid.solve.smt import OutOfBudget, Smt

COMPONENT_BUDGET = 40_000_000  # in Z3's units of work, of which it does a few million a second
BUDGET_PER_UNKNOWN = 1_500_000
NARROW_ROUNDS = 2  # after so many counter-models to one clause, ask for ones that are far out
MARGIN = 5  # by how much further each is than the last

_Node = Context | Unknown
# Told of each counter-model, once the beliefs that it refutes are gone.
Observer = Callable[[Mapping[Term, int]], None]


class Fixpoint:
    """Solves only the slice that is asked for: the unknowns on which some contexts depend."""

    def __init__(
        self,
        smt: Smt,
        premises: Premises,
        initial: Callable[[Unknown], Beliefs],
        limits: bool = False,
    ) -> None:
        self._premises = premises
        self._initial = initial
        self._limits = limits
        self._settled: set[_Node] = set()
        self.observer: Callable[[Clause, Mapping[Term, int]], None] | None = None
        self.abandoned: list[Unknown] = []
        self.solution: dict[Unknown, Beliefs] = {}
        self.prover = Prover(smt, premises, lambda unknown: self.solution[unknown].strongest())

    def settle(self, roots: Iterable[_Node]) -> None:
        """Each component is finished before any that depends on it is begun."""
        for component in components(roots, self._inputs):
            unknowns = [node for node in component if isinstance(node, Unknown)]
            if unknowns and unknowns[0] not in self._settled:
                self._solve_within_budget(unknowns, set(component))
            self._settled.update(component)

    def settled(self, unknown: Unknown) -> list[Term]:
        """Its solution, or nothing if it has none yet."""
        return self.solution[unknown].strongest() if unknown in self._settled else []

    def _inputs(self, node: _Node) -> list[_Node]:
        return [each for each in self._all_inputs(node) if each not in self._settled]

    def _all_inputs(self, node: _Node) -> list[_Node]:
        if isinstance(node, Unknown):
            return [clause.context for clause in self._premises.clauses[node]]
        return [node.parent, *self._premises.of(node).reads] if node.parent else []

    def _solve_within_budget(self, unknowns: list[Unknown], component: set[_Node]) -> None:
        """Believing nothing of them is always a solution. A rung's own budget ends the rung."""
        smt = self.prover.smt
        try:
            with smt.budget(COMPONENT_BUDGET + BUDGET_PER_UNKNOWN * min(len(unknowns), 50)):
                self._solve(unknowns, component)
        except OutOfBudget:
            if smt.has_budget:
                raise
            self.prover.unwind()
            self.abandoned += unknowns
            for unknown in unknowns:
                self.solution[unknown].abandon()

    def spent_on(self, context: Context) -> list[Unknown]:
        """The unknowns that a context depends on, and whose budget ran out."""
        slice = set(reachable(list[_Node]([context]), self._all_inputs)) if self.abandoned else ()
        return [unknown for unknown in self.abandoned if unknown in slice]

    def _solve(self, unknowns: list[Unknown], component: set[_Node]) -> None:
        unknowns.sort(key=lambda unknown: unknown.number)
        for unknown in unknowns:
            self.solution[unknown] = self._initial(unknown).including(unknown.hints)
        clauses = self._premises.in_program_order(unknowns)
        readers: dict[Unknown, list[int]] = defaultdict(list)
        assumed: dict[int, list[Beliefs]] = defaultdict(list)
        for index, clause in enumerate(clauses):
            for step in takewhile(component.__contains__, clause.context.ancestry()):
                premise = self._premises.of(step)
                for unknown in premise.reads:
                    readers[unknown].append(index)
                if isinstance(premise.formula, Application):
                    assumed[index].append(self.solution[premise.formula.unknown])
        # Sweeps, so that a clause sees all the changes that were pending before it runs again.
        queue = [(0, index) for index in range(len(clauses))]
        queued = set(range(len(clauses)))
        while queue:
            sweep, index = heappop(queue)
            queued.remove(index)
            clause = clauses[index]
            # A loop's clauses hold with no query until something has flowed into it.
            if not any(each.is_false for each in assumed[index]) and self._enforce(clause):
                for reader in readers[clause.head.unknown]:
                    if reader not in queued:
                        queued.add(reader)
                        heappush(queue, (sweep + (reader <= index), reader))

    def _enforce(self, clause: Clause) -> bool:
        unknown = clause.head.unknown
        actuals = dict(zip(unknown.params, clause.head.args, strict=True))
        beliefs = self.solution[unknown]
        observer = partial(self.observer, clause) if self.observer else None
        changed = weaken(self.prover, clause.context, beliefs, actuals, self._limits, observer)
        if changed:
            self.prover.forget(unknown)
        return changed


def weaken(
    prover: Prover,
    context: Context,
    beliefs: Beliefs,
    actuals: Substitution,
    limits: bool = False,
    observer: Observer | None = None,
) -> bool:
    """Drop what the context does not imply, and say whether there was anything."""
    before = beliefs.strongest()
    if not before:
        return False
    smt = prover.smt

    def askable(terms: list[Term]) -> list[Term]:
        return [pointwise(term) for term in terms] if beliefs.has_sets else terms

    def refutes(claims: list[Term]) -> bool | None:
        """Whether a counter-model to the claims drops something. None if Z3 gave up."""
        believed = beliefs.strongest()
        if not believed:
            return False
        smt.send(f"(assert (not {_under(actuals, actuals, conjunction(askable(claims)))}))")
        if not (refutable := smt.satisfiable()):
            return refutable
        probes = beliefs.probes()
        values = smt.values([_actual(probe, actuals) for probe in askable(probes)])
        beliefs.refute(model := dict(zip(probes, values, strict=True)))
        if observer:
            observer(model)
        return beliefs.strongest() != believed or None

    prover.focus(context)
    with smt.scope():
        if limits:
            prover.limit(context, actuals.values())
        prover.explain(instances([*actuals, *beliefs.nonlinear], actuals))
        rounds = 0
        while refuted := refutes(beliefs.strongest()):
            # Z3's models only just break a claim, so they would take a round for every bound.
            if (rounds := rounds + 1) == NARROW_ROUNDS:
                with smt.scope():
                    margin = MARGIN
                    while refutes(beliefs.loosest(margin)):
                        margin += MARGIN
        if refuted is None:
            beliefs.abandon()
    return beliefs.strongest() is not before


def _actual(probe: Term, actuals: Substitution) -> str:
    if isinstance(probe, Var):
        return actuals.get(probe, probe).text
    return _under(in_order(probe.variables & actuals.keys()), actuals, probe.text)


def _under(formals: Iterable[Var], actuals: Substitution, text: str) -> str:
    bindings = "".join([f"({formal.text} {actuals[formal].text})" for formal in formals])
    return f"(let ({bindings}) {text})" if bindings else text

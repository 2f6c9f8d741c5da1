"""The part of a solution that its proof needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from liquid.logic.horn import Context, Unknown
from liquid.logic.terms import Term, Var, conjoin, implies, substitute
from liquid.solve.prover import Prover
from liquid.solve.solver import Proof, Solver

Item = TypeVar("Item")


def essentials(solver: Solver, proofs: Sequence[Proof]) -> dict[Unknown, list[Term]]:
    solver.fixpoint.prover.unwind()
    found: dict[Unknown, list[Term]] = defaultdict(list)
    for proof in proofs:
        for unknown, needed in _needed(solver, proof).items():
            found[unknown] += [each for each in needed if each not in found[unknown]]
    return found


def _needed(solver: Solver, proof: Proof) -> dict[Unknown, list[Term]]:
    """Works back from the goals: a conjunct is needed if some goal or needed conjunct rests on it.

    Each conjunct is put behind a switch, so that a query can say which ones it may use.
    """
    switches: dict[Unknown, list[Var]] = {}
    behind: dict[Var, tuple[Unknown, Term]] = {}
    for unknown, beliefs in proof.fixpoint.solution.items():
        conjuncts = sorted(beliefs.conjuncts(), key=lambda conjunct: len(conjunct.text))
        switches[unknown] = [solver.system.variables.fresh(True) for _ in conjuncts]
        behind.update(zip(switches[unknown], [(unknown, each) for each in conjuncts], strict=True))
    prover = Prover(
        solver.smt, solver.premises, lambda k: [implies(on, behind[on][1]) for on in switches[k]]
    )
    needed: dict[Var, None] = {}
    obligations = [(goal.context, goal.claim) for goal in proof.goals]
    for context, claim in obligations:
        reads = dict.fromkeys(solver.premises.reads(context))
        available = [switch for unknown in reads for switch in switches[unknown]]
        spare = [switch for switch in available if switch not in needed]
        given = [switch for switch in available if switch in needed]
        for switch in fewest(spare, given, _suffices(prover, context, claim)):
            needed[switch] = None
            unknown, conjunct = behind[switch]
            for clause in solver.premises.clauses[unknown]:
                actuals = dict(zip(unknown.params, clause.head.args, strict=True))
                obligations.append((clause.context, substitute(conjunct, actuals)))
    prover.unwind()
    return {k: [behind[on][1] for on in own if on in needed] for k, own in switches.items()}


def _suffices(prover: Prover, context: Context, claim: Term) -> Callable[[list[Var]], bool]:
    return lambda switches: bool(prover.implies(context, implies(conjoin(switches), claim), True))


def fewest(
    spare: list[Item], given: list[Item], suffices: Callable[[list[Item]], bool]
) -> list[Item]:
    """A minimal subset of `spare` that suffices with `given`, early ones first (QuickXplain)."""
    if not spare or suffices(given):
        return []
    if len(spare) == 1:
        return spare
    early, late = spare[: len(spare) // 2], spare[len(spare) // 2 :]
    of_late = fewest(late, given + early, suffices)
    return fewest(early, given + of_late, suffices) + of_late

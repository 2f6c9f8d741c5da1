"""The part of a solution that its proof needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from liquid.logic.horn import Context, KVar
from liquid.logic.terms import Term, Var, conjoin, implies, substitute
from liquid.solve.fixpoint import Fixpoint
from liquid.solve.prover import Prover
from liquid.solve.solver import Proof, Solver

Item = TypeVar("Item")
Choices = Callable[[KVar, list[Term]], dict[Term, int]]
_Obligation = tuple[Context, Term]


def minimize(
    solver: Solver,
    proofs: Sequence[Proof],
    wanted: Sequence[tuple[KVar, Term]] = (),
    choices: Choices = lambda _, conjuncts: dict.fromkeys(conjuncts, 0),
) -> dict[KVar, list[Term]]:
    """The conjuncts that the proofs need, and those of the first strategy that are `wanted`.

    `choices` ranks a κ's conjuncts, the preferred ones lowest, and may add what they imply.
    """
    solver.fixpoint.prover.unwind()
    owed: dict[Fixpoint, list[_Obligation]] = defaultdict(list)
    found: dict[KVar, list[Term]] = defaultdict(list)
    for proof in proofs:
        owed[proof.fixpoint] += [(goal.context, goal.claim) for goal in proof.goals]
    for kvar, conjunct in wanted:
        found[kvar].append(conjunct)
        owed[solver.fixpoint] += _obligations(solver, kvar, conjunct)
    for fixpoint, obligations in owed.items():
        for kvar, needed in _needed(solver, fixpoint, obligations, choices).items():
            found[kvar] += [each for each in needed if each not in found[kvar]]
    return found


def _needed(
    solver: Solver, fixpoint: Fixpoint, obligations: list[_Obligation], choices: Choices
) -> dict[KVar, list[Term]]:
    """Works back from the goals: a conjunct is needed if some goal or needed conjunct rests on it.

    Each conjunct is put behind a switch, so that a query can say which ones it may use.
    """
    switches: dict[KVar, list[Var]] = {}
    behind: dict[Var, tuple[KVar, Term]] = {}
    ranks: dict[Var, int] = {}
    for kvar, assignment in fixpoint.solution.items():
        conjuncts = choices(kvar, sorted(assignment.conjuncts(), key=lambda each: len(each.text)))
        switches[kvar] = [solver.system.variables.fresh(True) for _ in conjuncts]
        behind.update(zip(switches[kvar], [(kvar, each) for each in conjuncts], strict=True))
        ranks.update(zip(switches[kvar], conjuncts.values(), strict=True))
    prover = Prover(
        solver.smt, solver.premises, lambda k: [implies(on, behind[on][1]) for on in switches[k]]
    )
    needed: dict[Var, None] = {}
    for context, claim in obligations:
        reads = dict.fromkeys(solver.premises.reads(context))
        available = [switch for kvar in reads for switch in switches[kvar]]
        spare = sorted([each for each in available if each not in needed], key=ranks.__getitem__)
        given = [switch for switch in available if switch in needed]
        for switch in fewest(spare, given, _suffices(prover, context, claim)):
            needed[switch] = None
            obligations += _obligations(solver, *behind[switch])
    prover.unwind()
    return {k: [behind[on][1] for on in own if on in needed] for k, own in switches.items()}


def _obligations(solver: Solver, kvar: KVar, conjunct: Term) -> Iterator[_Obligation]:
    for clause in solver.premises.clauses[kvar]:
        yield clause.context, substitute(conjunct, clause.head.actuals)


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

"""Following a claim that does not hold back through the clauses, to where it was lost."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator

from liquid.base.record import Record
from liquid.logic.horn import Clause, Context, KApp, KVar, Role
from liquid.logic.origins import Rule
from liquid.logic.terms import FALSE, Term, Var, conjoin, disjoin, equal, substitute
from liquid.solve.evidence.abduction import abduce
from liquid.solve.evidence.inquiry import Inquiry, at_head

MAX_LINKS = 8
MAX_SUSPECTS = 12


class Blame(Record):
    """A fact that would prove the claim if the κ had it, and the clauses that break the fact.

    With no culprit, every clause preserves the fact, but no candidate expresses it.
    """

    kvar: KVar
    fact: Term  # about the κ's parameters and scope
    culprits: list[tuple[Clause, Context]]  # each context assumes the fact by induction
    upheld: list[Clause]


def blamed(
    inquiry: Inquiry, context: Context, claim: Term, suspicion: Callable[[Clause], int]
) -> list[Blame]:
    """The chain from the claim back to its cause, through the culprits of most `suspicion`."""
    chain: list[Blame] = []
    changed = False
    while len(chain) < MAX_LINKS:
        blame = _blame(inquiry, context, claim, [each.kvar for each in chain])
        if blame is None or (changed and blame.fact.op in ("and", "or")):
            break  # past a change of state, a compound fact only leads to the previous iteration
        chain.append(blame)
        if not blame.culprits:
            break
        blame.culprits.sort(key=lambda culprit: -suspicion(culprit[0]))
        clause, context = blame.culprits[0]
        claim = at_head(blame.fact, clause.head)
        changed = clause.origin is not None and clause.origin.rule in (Rule.WRITE, Rule.ITERATION)
    return chain


def _blame(inquiry: Inquiry, context: Context, claim: Term, seen: Collection[KVar]) -> Blame | None:
    for step, use in [*_suspects(context, claim, seen)][:MAX_SUSPECTS]:
        if (fact := _wanted(inquiry, context, claim, step, use)) is None:
            continue
        blame = Blame(use.kvar, fact, [], [])
        for clause in inquiry.clauses(use.kvar):
            iterations = [each for _, each in _uses(clause.context) if each.kvar is use.kvar]
            inductive = clause.context.assume_all([at_head(fact, each) for each in iterations])
            if inquiry.holds(inductive, at_head(fact, clause.head)):
                blame.upheld.append(clause)
            else:
                blame.culprits.append((clause, inductive))
        if blame.culprits or not inquiry.is_eliminated(use.kvar):
            return blame
    return None


def _uses(context: Context) -> list[tuple[Context, KApp]]:
    return [(step, step.fact) for step in context.ancestry() if isinstance(step.fact, KApp)]


def _suspects(
    context: Context, claim: Term, seen: Collection[KVar]
) -> Iterator[tuple[Context, KApp]]:
    """The κs to blame. Those of the claim's own values come first, except for a loop's κ,
    which mostly inherits its facts."""
    uses = [(step, use) for step, use in _uses(context) if use.kvar not in seen]
    direct = [
        (step, use)
        for step, use in uses
        if use.kvar.role != Role.RECURSION and not claim.variables.isdisjoint(_own(use))
    ]
    yield from direct
    yield from (each for each in reversed(uses) if each not in direct and _own(each[1]))


def _own(use: KApp) -> frozenset[Var]:
    count = sum(len(subject.measures) for subject in use.kvar.values)
    return frozenset().union(*[each.variables for each in use.args[:count]])


def _plain(fact: Term, kvar: KVar, inquiry: Inquiry) -> Term:
    """Drops the disjuncts that make no difference to any of the κ's clauses."""
    for literal in sorted(fact.args if fact.op == "or" else (), key=lambda t: -len(t.text)):
        rest = disjoin([each for each in fact.args if each != literal])
        if fact.op == "or" and all(
            inquiry.holds(c.context.assume(at_head(literal, c.head)), at_head(rest, c.head))
            for c in inquiry.clauses(kvar)
        ):
            fact = rest
    return fact


def _wanted(
    inquiry: Inquiry, context: Context, claim: Term, step: Context, use: KApp
) -> Term | None:
    """A fact about the κ's values that implies the claim without making its path infeasible."""
    kvar = use.kvar
    pairs = list(zip(kvar.params, use.args, strict=True))
    formals: dict[Var, Term] = {arg: param for param, arg in pairs[::-1] if isinstance(arg, Var)}
    equations = [equal(p, arg) for p, arg in pairs if not isinstance(arg, Var) and p.is_integer]
    kept = {*formals, *inquiry.premises.formals(kvar)}
    passed = [each.fact for each in context.ancestry() if each.origin.rule == Rule.PASSED]
    known = [*inquiry.conjuncts(use), *passed]
    found = abduce(inquiry, context.assume(conjoin(equations)), claim, kept, known)
    if not found:
        return None
    fact = conjoin([_plain(substitute(each, formals), kvar, inquiry) for each in found])
    here = at_head(fact, use)
    if here.variables.isdisjoint(_own(use)):
        return None
    return fact if inquiry.is_possible((step if claim is FALSE else context).assume(here)) else None

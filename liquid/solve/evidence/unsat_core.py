"""The few facts from which a claim follows."""

from __future__ import annotations

from collections.abc import Iterator

from liquid.base.record import Record
from liquid.logic.horn import Context, KApp
from liquid.logic.origins import Rule
from liquid.logic.terms import FALSE, Term, conjuncts
from liquid.solve.evidence.inquiry import Inquiry, at_head
from liquid.solve.evidence.minimize import fewest


class Fact(Record):
    """A conjunct of a step's fact. An application stands for its κ's exact solution."""

    term: Term
    step: Context
    formal: Term | None = None  # for a candidate: the same fact over the κ's parameters


def unsat_core(inquiry: Inquiry, context: Context, claim: Term) -> list[Fact] | None:
    """A subset of the context's facts that implies the claim, and of which none can be spared.

    They come in the program's order. None if Z3 does not confirm it.
    """

    def suffices(facts: list[Fact]) -> bool:
        return inquiry.follows([each.term for each in facts], claim)

    def awkwardness(fact: Fact) -> tuple[int, ...]:
        term, step = fact.term, fact.step
        return (
            isinstance(term, KApp),
            step.origin.rule == Rule.PASSED,
            term != claim,
            isinstance(step.fact, KApp),
            fact.formal is None,
            len(term.variables - claim.variables) + len(term.text) // 40,
        )

    alive = not inquiry.holds(context, FALSE)
    facts = [f for f in _facts(inquiry, context, claim) if not alive or f.term is not FALSE]
    found = fewest(sorted(facts, key=awkwardness), [], suffices)
    return sorted(found, key=lambda each: each.step.depth) if suffices(found) else None


def _facts(inquiry: Inquiry, context: Context, claim: Term) -> Iterator[Fact]:
    for step in context.ancestry():
        if not isinstance(use := step.fact, KApp):
            yield from (Fact(each, step) for each in conjuncts(use))
            continue
        formals = inquiry.conjuncts(KApp(use.kvar, use.kvar.params))
        yield from (Fact(at_head(each, use), step, each) for each in formals)
        if inquiry.is_eliminated(use.kvar):
            yield Fact(use, step)
            # No candidate may say what is needed, but the claim itself does.
            own = not claim.variables.isdisjoint(use.variables)
            if own and inquiry.follows([use], claim):
                yield Fact(claim, step)

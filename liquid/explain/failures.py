"""Where the fact that a check needs was lost."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from liquid.base.source import Span
from liquid.explain.names import Names, reworded
from liquid.explain.places import Places
from liquid.explain.proofs import needed
from liquid.logic.horn import Clause, Context, Goal, KApp
from liquid.logic.origins import Rule
from liquid.logic.terms import FALSE, TRUE, Term, in_order, negate, subterms
from liquid.solve.evidence.blame import Blame, blamed
from liquid.solve.evidence.inquiry import Inquiry, at_head
from liquid.solve.solver import Failure, Solver

MAX_CLAIMS = 3
MAX_OTHERS = 3
LONGEST_FACT = 16  # in subterms


def where_it_was_lost(
    failures: Sequence[Failure], solver: Solver, places: Places, run: Collection[Span]
) -> Iterator[str]:
    """Says where each claim is lost. `run` has the calls of a failing run, if one was found."""

    def blame(clause: Clause) -> int:
        origin = clause.origin or clause.context.origin
        if origin.rule in (Rule.ENTRY, Rule.WRITE):
            return 1
        span = origin.span
        return 2 * any(span and (s.source, s.start) == (span.source, span.start) for s in run)

    inquiry = Inquiry(solver)
    for failure in failures[:MAX_CLAIMS]:
        goal = failure.goal
        if failure.gave_up or solver.fixpoint.spent_on(goal.context):
            yield f"{_need(goal, places)} The solver's budget ran out before it was decided."
        elif not goal.check.exact and goal.claim is FALSE:
            yield "Its precondition is more than refinements can express."
        else:
            yield _need(goal, places)
            chain = blamed(inquiry, goal.context, goal.claim, blame)
            yield from (f"  {line}" for line in _story(goal, chain, inquiry, places))
    if len(failures) > MAX_CLAIMS:
        yield f"It also fails on {len(failures) - MAX_CLAIMS} more paths or conditions."


def _need(goal: Goal, places: Places) -> str:
    calls = places.calls(goal.origin)
    subject = f"For the call {', in '.join(calls)}, it" if calls else "It"
    if goal.claim is FALSE and not goal.reworded:
        what = f"the case `{goal.case}`" if goal.case else "this point"
        return f"{subject} needs {what} to be unreachable."
    return f"{subject} needs {needed(goal, Names(reworded([goal])[0])).rstrip(',')}."


def _story(goal: Goal, chain: Sequence[Blame], inquiry: Inquiry, places: Places) -> Iterator[str]:
    context, claim = reworded([goal])[0], goal.claim
    yield from _branches(context, claim, inquiry, places)
    last = ""
    for blame in chain:
        fact = Names.of(blame.kvar, context).show(blame.fact)
        first = blame.culprits[0][0].origin if blame.culprits else None
        if first and first.rule == Rule.ENTRY and places.required_by(blame.kvar):
            yield f"That takes `{fact}`, but the entry `{first.name}` may be called with anything."
            return
        if blame.culprits and last == (last := places.clause(blame.culprits[0][0])):
            continue  # it only passes from one κ of a call to the next
        yield f"That would follow from `{fact}` in {places.meaning(blame.kvar)}."
        if not blame.culprits:
            yield "  Nothing breaks that, but no qualifier says it: try a `val` or a `qualif`."
            return
        (clause, context), *others = blame.culprits
        claim = at_head(blame.fact, clause.head)
        if clause.origin and clause.origin.rule == Rule.ENTRY:
            yield f"  It is lost at {places.clause(clause)}, which may pass anything."
            return
        names = Names(context)
        names.hint(clause.head)
        there = names.show(claim)
        wants = ", which never gives it" if claim is FALSE else f", which needs `{there}`"
        yield f"  It is lost at {places.clause(clause)}{wants * (there != fact)}."
        also = [said for other, _ in others if (said := places.clause(other)) != last]
        yield from (f"  It is also lost at {each}." for each in [*dict.fromkeys(also)][:MAX_OTHERS])
        if sites := [site for each in blame.upheld if (site := places.site(each))]:
            if len(blame.upheld) > 1:
                yield f"  It is kept by {len(blame.upheld)} others, on {places.lines(sites)}."
            else:
                yield f"  It is kept by {places.clause(blame.upheld[0])}."
    yield from _branches(context, claim, inquiry, places) if chain else ()
    yield from _root(context, claim, inquiry, places, "there" if chain else "here")


def _about(context: Context, claim: Term) -> list[Context]:
    """The steps that speak of the claim's variables, latest first."""
    steps = [s for s in context.ancestry() if not s.binds and not isinstance(s.fact, KApp)]
    return [each for each in steps if each.origin.span and each.fact.variables & claim.variables]


def _branches(context: Context, claim: Term, inquiry: Inquiry, places: Places) -> Iterator[str]:
    """Names the branch that loses the claim, among those that are `ite` terms and have no κ."""
    steps = [each for each in _about(context, claim) if each.origin.rule != Rule.LIBRARY]
    sources = {claim: ""} | {each.fact: f" in {places.source(each)}" for each in steps}
    choices = {t.args[0]: at for f, at in sources.items() for t in subterms(f) if t.op == "ite"}
    for condition, place in [*choices.items()][:MAX_OTHERS]:
        for side, outcome in (condition, "false"), (negate(condition), "true"):
            if inquiry.holds(context.assume(side), claim):
                said = Names(context).show(condition)
                yield f"It is lost only in the branch where `{said}` is {outcome}{place}."


def _root(
    context: Context, claim: Term, inquiry: Inquiry, places: Places, where: str
) -> Iterator[str]:
    """A case that the facts allow, and what they say of its values."""
    names = Names(context)
    names.show(claim)
    variables = [each for each in in_order(names.merged(claim).variables) if not each.is_set]
    with inquiry.model(context.assume(negate(claim))) as found:
        if not found or not variables:
            return
        values = ", ".join([names.valued(each, inquiry.value(each)) for each in variables])
    if inquiry.holds(context, negate(claim)):
        yield f"That is false whenever a run gets {where}, as with {values}."
    else:
        yield f"Nothing {where} rules out {values}."
    known = [s for s in _about(context, claim) if len(subterms(s.fact)) < LONGEST_FACT]
    known = [s for s in known if s.origin.rule != Rule.PASSED and names.merged(s.fact) is not TRUE]
    for step in known[:MAX_OTHERS][::-1]:
        yield f"  Known: `{names.show(step.fact)}` ({places.source(step)})."

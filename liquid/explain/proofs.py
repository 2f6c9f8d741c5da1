"""Why a check holds, and what a helper's callers were relied on for."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from liquid.driver.attempt import Attempt
from liquid.explain.names import Names, reworded
from liquid.explain.places import Places, kvars_of, listed
from liquid.logic.horn import Check, Context, Goal, KApp, KVar, Role
from liquid.logic.origins import Origin, Rule
from liquid.logic.terms import FALSE, TRUE, Term, conjoin, subterms
from liquid.refine.types import Cell, Data, Function, Refined, leaves
from liquid.solve.evidence.inquiry import Inquiry, at_head
from liquid.solve.evidence.minimize import minimize
from liquid.solve.evidence.unsat_core import Fact, unsat_core
from liquid.typed.tree import Binder

MAX_PATHS = 4
MAX_CALLERS = 6
DEEPEST = 3
LONGEST_FACT = 30  # in subterms, of an exact solution that is worth printing
WIDEST_COLUMN = 32


def why_it_holds(check: Check, attempt: Attempt, places: Places) -> Iterator[str]:
    solver = attempt.solver
    solutions = {goal: proof.fixpoint for proof in solver.proofs for goal in proof.goals}
    paths: dict[Context, list[Goal]] = {}
    for goal in solver.system.goals:
        if goal.check is check:
            paths.setdefault(goal.context, []).append(goal)
    if not paths:
        yield "No run from the entries reaches it, or nothing is asked of it there."
    passages: dict[tuple[str, ...], None] = {}
    for goals in paths.values():
        if len(passages) == MAX_PATHS:
            yield f"It is checked on {len(paths)} paths, of which these are the first."
            break
        names, lines = Names(reworded(goals)[0]), []
        if calls := places.calls(goals[0].origin):
            lines.append(f"For the call {calls[0]}:")
        for goal in [each for each in goals if each.claim is not TRUE] or goals:
            lines += _goal(goal, Inquiry(solver, solutions.get(goal)), names, places)
        passages[tuple(dict.fromkeys(lines) if len(lines) < 4 else lines)] = None
    yield from (line for lines in passages for line in lines)


def needed(goal: Goal, names: Names) -> str:
    """The claim in the words of the call, and in those of the facts if they differ."""
    context, claims = reworded([goal])
    plain, worded = names.show(goal.claim), Names(context).show(*claims)
    if worded == plain or not goal.claim.variables:
        return f"`{worded}`"
    return f"`{worded}`, that is `{plain}`,"


def _goal(goal: Goal, inquiry: Inquiry, names: Names, places: Places) -> Iterator[str]:
    dead = inquiry.holds(goal.context, FALSE)
    claim = needed(goal, names)
    if goal.claim is TRUE and not dead:
        yield f"{claim if claim != '`true`' else 'What it needs'} holds by arithmetic alone."
        return
    facts = unsat_core(inquiry, goal.context, FALSE if dead else goal.claim)
    if facts is None:
        yield f"{claim} was proved, but the solver gave up on picking out the facts."
    elif dead:
        case = f"The case `{goal.case}` cannot arise" if goal.case else "No run gets here"
        yield f"{case}, since these cannot {'all ' * (len(facts) > 1)}hold:"
    else:
        yield f"{claim} follows from:" if facts else f"{claim} holds by arithmetic alone."
    rows = [*_rows(facts or (), inquiry, names, places, 1)]
    width = max([len(said) for said, _ in rows if len(said) <= WIDEST_COLUMN], default=0)
    yield from (f"{said.ljust(width)}   {source}" for said, source in rows)


def _rows(
    facts: Sequence[Fact],
    inquiry: Inquiry,
    names: Names,
    places: Places,
    depth: int,
    via: Origin | None = None,
) -> Iterator[tuple[str, str]]:
    """A fact that has just one way in is followed further, and its own facts are put under it."""
    for fact in facts:
        if isinstance(use := fact.step.fact, KApp) and use.kvar.role is Role.OVERFLOW:
            continue  # `names` writes the operation in place of its result
        source = _source(fact, inquiry, places)
        if via and via.rule == Rule.LIBRARY and fact.step.origin is via and not fact.formal:
            source = source.replace("the result of", "the library's signature, at", 1)
        if names.merged(fact.term) is not TRUE:
            yield "  " * depth + _said(fact, inquiry, names), source
        if depth == DEEPEST or not fact.formal or not isinstance(use, KApp):
            continue
        clauses = inquiry.clauses(use.kvar)
        if len(clauses) == 1 and not places.required_by(use.kvar):
            clause, inner = clauses[0], Names(clauses[0].context)
            inner.hint(clause.head)
            reasons = unsat_core(inquiry, clause.context, at_head(fact.formal, clause.head)) or ()
            yield from _rows(reasons, inquiry, inner, places, depth + 1, clause.origin)


def _said(fact: Fact, inquiry: Inquiry, names: Names) -> str:
    if not isinstance(fact.term, KApp):
        return names.show(fact.term)
    exact = inquiry.resolved(fact.step)
    if len(subterms(exact)) <= LONGEST_FACT and not inquiry.premises.of(fact.step).locals:
        return names.show(exact)
    own = [names.show(each) for each in fact.term.args]
    return f"(the exact value{'s' * (len(own) > 1)} of {listed(own)})" if own else "(its paths)"


def _source(fact: Fact, inquiry: Inquiry, places: Places) -> str:
    source = places.source(fact.step)
    if not isinstance(fact.step.fact, KApp):
        return source
    kvar = fact.step.fact.kvar
    clauses = inquiry.clauses(kvar)
    if not clauses:
        return f"{source}, which nothing {'calls' if places.required_by(kvar) else 'gives'}"
    declared = [c for c in clauses if c.origin and c.origin.rule == Rule.VAL]
    if declared and places.required_by(kvar):
        return f"{source}, by its `val`"
    sites = [site for each in clauses if (site := places.site(each))]
    if not sites or source.endswith(f" on {places.lines(sites)}"):
        return source
    if not places.required_by(kvar):
        return f"{source}, established on {places.lines(sites)}"
    callers = "its callers on {} establish" if len(sites) > 1 else "its caller on {} establishes"
    return f"{source}, which {callers.format(places.lines(sites))}"


def reliance(
    helper: Binder, checks: Collection[Check], attempt: Attempt, places: Places
) -> Iterator[str]:
    """Proves the checks again, with the helper's precondition as a formula, and keeps of that
    what the proof needs, directly or through an invariant."""
    versions = attempt.problem.constraints.functions.get(helper, ())
    given = [k for v in versions if isinstance(v.value, Function) for k in _given(v.value.domain)]
    numbers = {kvar.number for kvar in given}  # which a κ keeps in a cone
    own = [kvar for kvar in attempt.solver.system.kvars if kvar.number in numbers]
    solver = attempt.problem.solver(own.__contains__)
    goals = [goal for goal in solver.system.goals if goal.check in checks]
    failures = solver.escalate(solver.first_strategy(goals))
    opening = f"`{helper.name}` is checked only for its callers"
    if failures:
        yield f"{opening}, and no short formula was found for what they are relied on for."
        return
    found = minimize(solver, solver.proofs)
    relied = {kvar: found[kvar] for kvar in own if found.get(kvar)}
    if not relied:
        yield f"{opening}, but its own checks need nothing of them."
    for kvar, facts in relied.items():
        if FALSE in facts:
            yield from [f"{opening}, and no run calls it."] * bool(places.required_by(kvar))
            continue
        formula = f"`{Names.of(kvar).show(*facts)}`"
        if not places.required_by(kvar):
            yield f"{opening}, which are relied on for {formula} in {places.meaning(kvar)}."
            continue
        yield f"{opening}, which are relied on for {formula}:"
        solutions = [p.fixpoint for p in solver.proofs if kvar in p.fixpoint.solution]
        yield from _callers(kvar, facts, [Inquiry(solver, each) for each in solutions], places)


def _given(type: Refined) -> Iterator[KVar]:
    """The κs of what a caller hands over: values, what they hold, and callbacks' results."""
    yield from kvars_of(type)
    for leaf in leaves(type.shape):
        if isinstance(leaf, Function | Cell):
            yield from _given(leaf.result if isinstance(leaf, Function) else leaf.content)
        for slot in leaf.slots.values() if isinstance(leaf, Data) else ():
            yield from _given(slot)


def _callers(
    kvar: KVar, facts: Sequence[Term], inquiries: Sequence[Inquiry], places: Places
) -> Iterator[str]:
    clauses = inquiries[0].clauses(kvar)
    for clause in clauses[:MAX_CALLERS]:
        claim, names = at_head(conjoin(facts), clause.head), Names(clause.context)
        inquiry = next((i for i in inquiries if i.holds(clause.context, claim)), None)
        reasons = unsat_core(inquiry, clause.context, claim) if inquiry else None
        if inquiry and reasons:
            said = listed([f"`{_said(each, inquiry, names)}`" for each in reasons])
            yield f"  {places.clause(clause)}, from {said}"
        else:
            yield f"  {places.clause(clause)}{', by arithmetic alone' * (reasons == [])}"
    if len(clauses) > MAX_CALLERS:
        yield f"  and {len(clauses) - MAX_CALLERS} more calls"

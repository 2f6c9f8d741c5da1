"""What an unproved check needed, and what was known instead."""

from __future__ import annotations

import re
from collections.abc import Sequence

from liquid.describe.limits import is_huge
from liquid.explain.names import Names, reworded
from liquid.explain.places import Wording
from liquid.logic import terms
from liquid.logic.horn import Check, Context, Goal, KApp, Subject
from liquid.logic.notation import fuse_equalities
from liquid.logic.qualifiers import Qualifier, inequalities, loosened
from liquid.logic.terms import FALSE, Linear, Term, Var, conjoin, conjuncts, in_order, subterms
from liquid.report import Kind
from liquid.solve.solver import Failure, Solver
from liquid.specs.library_files import is_built_in

MAX_FACTS = 3
MAX_NEIGHBOURS = 8
_UP_TO_A_LENGTH = re.compile(r"(?:^|(?<=[+&] ))\d+ <=(?= len| dim)")
_HEADLINES = {
    Kind.INDEX: "this index may be out of bounds",
    Kind.RANGE: "`{}` may get a range that is out of bounds",
    Kind.SIZE: "`{}` may get a bad size",
    Kind.DIVISOR: "this divisor may be zero",
    Kind.ASSERT: "this assertion may fail",
    Kind.ARGUMENT: "`{}` may get an argument that it rejects",
}


def explain(failures: Sequence[Failure], solver: Solver, within: str, seen: str) -> str:
    """`failures` are those of one check. The first path on which it fails is described.

    `within` names the definition that it is in, and `seen` is what a failing run showed, if any.
    """
    goal = failures[0].goal
    check = goal.check
    if is_built_in(check.operation):
        return f"`{check.operation}` has no signature at this type, so any call of it may fail"
    if check.kind is Kind.ARGUMENT and check.operation.endswith("printf"):
        return seen or f"`{check.operation}` may get a format with `%[` or `%_`, which it rejects"
    if check.kind is Kind.ARGUMENT and check.operation.endswith("scanf"):
        rejected = "`%a`, `%t`, `*` or a width after `-`"
        return seen or f"`{check.operation}` may get a format with {rejected}, which it rejects"
    goals = [each.goal for each in failures if each.goal.context is goal.context]
    context, claims = reworded(goals)
    names = Names(context)
    needed, headline = names.show(*claims), seen or _headline(check, goal.case)
    spent = [kvar.region.name for kvar in solver.fixpoint.spent_on(goal.context)]
    if not seen and (spent or failures[0].gave_up):
        name = spent[0] if spent else within
        place = f"`{name}`" if name else "the top level"
        return f"{headline}: need `{needed}`, but the solver's budget ran out in {place}"
    if FALSE in claims:
        return seen or f"{headline}{_when_it_is_reached(goal, names)}"
    if seen and not all(each.label for each in conjoin(claims).variables):
        return seen  # it has the annotation's names for the parts of a node
    if check.kind is Kind.INDEX:  # of the two ways to say it, the one that has the index in it
        needed = _UP_TO_A_LENGTH.sub(lambda found: f"{int(found[0][:-3]) - 1} <", needed)
    known = _known(context, claims, solver, names)
    know = f"only `{names.show(*known)}`" if known else "nothing that bears on it"
    writers = Wording(check.span.source).writers(conjoin([e.claim for e in goals]).variables)
    return "; ".join([f"{headline}: need `{needed}`, know {know}", *dict.fromkeys(writers)])


def _when_it_is_reached(goal: Goal, names: Names) -> str:
    if not goal.check.exact:
        return ": its precondition is more than refinements can express"
    if goal.check.kind is Kind.MATCH and (goal.check.unchecked or goal.case != "_"):
        return ""
    guards = _sayable(goal.context, names)[:MAX_FACTS][::-1]
    return f": it fails {f'when `{names.show(*guards)}`' if guards else 'whenever it is reached'}"


def _headline(check: Check, case: str) -> str:
    if check.kind is Kind.MATCH and check.unchecked:
        return "this match may write a part that it has tested, and then read it in its old shape"
    if check.kind is Kind.MATCH:
        return "this match may miss a case" if case == "_" else f"this match may miss `{case}`"
    if check.kind is Kind.SPEC and check.operation.startswith("type "):
        return f"this may break the invariant of `{check.operation.removeprefix('type ')}`"
    if check.kind is Kind.SPEC:
        is_name = check.span.text.strip("( )") == check.operation.rpartition(".")[2]
        if is_name and not check.arguments:
            return f"`{check.operation}` may not have its declared type here"
        return f"this use of `{check.operation}` may not fit its declared type"
    return _HEADLINES[check.kind].format(check.operation)


def _sayable(context: Context, names: Names) -> list[Term]:
    """The facts on the way here that are wholly in the user's words, latest first."""
    facts = [
        fact
        for step in context.ancestry()
        if not step.binds and not isinstance(step.fact, KApp)
        for fact in conjuncts(names.merged(step.fact))
        if all(variable.label for variable in fact.variables) and len(subterms(fact)) < 12
    ]
    return list(dict.fromkeys(facts))


def _known(context: Context, claims: list[Term], solver: Solver, names: Names) -> list[Term]:
    """For a bound, a slightly weaker one if that holds, or else what limits its variables.

    They all hold in the context, where no claim was proved, so they cannot imply one.
    """
    found: list[Term] = []
    for claim in map(names.merged, claims):
        subjects = [Subject("", {"int": variable}) for variable in in_order(claim.variables)]
        for guesses in loosened(claim, 1, 2), _related(context, claim, names):
            qualifiers = [Qualifier(guess, ()) for guess in guesses if _says_something(guess)]
            facts = solver.implied(context, qualifiers, subjects, ())
            fused = fuse_equalities(facts)  # both halves of an equation are kept
            if relevant := [f for f in facts if _bears_on(f, claim) or f not in fused]:
                found += relevant
                break
    found = sorted(dict.fromkeys(found), key=lambda fact: len(subterms(fact)))
    needed = solver.irredundant(found, solver.root.bind(in_order(conjoin(found).variables)))
    return fuse_equalities(needed)[:MAX_FACTS]


def _related(context: Context, claim: Term, names: Names) -> list[Term]:
    facts = _sayable(context, names)
    guesses = [fact for fact in facts if fact.variables & claim.variables][:MAX_NEIGHBOURS]
    named = [v for s in context.ancestry() for v in s.binds if v.named and names.merged(v) is v]
    constants = {
        f.constant * s for f in facts[:MAX_NEIGHBOURS] if isinstance(f, Linear) for s in (1, -1)
    }
    own = in_order(claim.variables)
    others = [*own, *named[:MAX_NEIGHBOURS], *map(terms.number, [0, *sorted(constants)])]
    for variable in own:
        if variable.is_bool:
            guesses += [variable, terms.negate(variable)]
        elif not variable.cases and not variable.is_set:
            for other in others:
                if other.is_integer and not (isinstance(other, Var) and other.cases):
                    for relation in terms.less, terms.at_most:
                        guesses += [relation(variable, other), relation(other, variable)]
    return guesses + inequalities(claim)


def _says_something(fact: Term) -> bool:
    """A bound at one of OCaml's limits does not, nor does comparing a place with its own past."""
    places = {each.label or each for each in fact.variables}
    return not is_huge(fact) and (len(places) > 1 or len(fact.variables) == 1)


def _bears_on(fact: Term, claim: Term) -> bool:
    """A lower bound is of no use to a claim that needs an upper one."""
    if isinstance(fact, Linear) and isinstance(claim, Linear) and claim.op == "<=":
        needs = dict(claim.parts)
        return any(needs.get(atom, 0) * coefficient > 0 for atom, coefficient in fact.parts)
    return bool(fact.variables)

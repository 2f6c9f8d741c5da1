"""What an unproved check needed, and what was known instead."""

from __future__ import annotations

import re
from collections.abc import Sequence

from liquid.logic.horn import Check, Context, KApp, Subject
from liquid.logic.notation import fuse_equalities, show_all
from liquid.logic.qualifiers import Qualifier, inequalities
from liquid.logic.terms import (
    FALSE,
    ZERO,
    Linear,
    Term,
    Var,
    at_most,
    conjuncts,
    in_order,
    less,
    negate,
    number,
    subterms,
)
from liquid.report import Kind
from liquid.solve.solver import Failure, Solver
from liquid.specs.library_files import is_built_in

MAX_FACTS = 3
MAX_NEIGHBOURS = 20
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
    check, context = goal.check, goal.context
    if is_built_in(check.operation):
        return f"`{check.operation}` has no signature at this type, so any call of it may fail"
    if check.kind is Kind.ARGUMENT and check.operation.endswith("printf"):
        return seen or f"`{check.operation}` may get a format with `%[` or `%_`, which it rejects"
    if check.kind is Kind.ARGUMENT and check.operation.endswith("scanf"):
        rejected = "`%a`, `%t`, `*` or a width after `-`"
        return seen or f"`{check.operation}` may get a format with {rejected}, which it rejects"
    claims = []
    for failure in failures:
        if failure.goal.context is goal.context:
            claim = failure.goal.claim
            if failure.goal.reworded:
                context, claim = failure.goal.reworded(context)
            claims.append(claim)
    headline = seen or _headline(check, goal.case)
    spent = [kvar.region.name for kvar in solver.fixpoint.spent_on(goal.context)]
    if not seen and (spent or failures[0].gave_up):
        name = spent[0] if spent else within
        place = f"`{name}`" if name else "the top level"
        return f"{headline}: need `{_show(claims)}`, but the solver's budget ran out in {place}"
    if FALSE in claims:
        if seen:
            return seen
        if not check.exact:
            return f"{headline}: its precondition is more than refinements can express"
        if check.kind is Kind.MATCH and (check.unchecked or goal.case != "_"):
            return headline
        guards = _guards(context)
        reached = (
            f"it fails when `{_show(guards)}`" if guards else "it fails whenever it is reached"
        )
        return f"{headline}: {reached}"
    known = _known(context, claims, solver)
    needed = _show(claims)
    if check.kind is Kind.INDEX:  # of the two ways to say it, the one that has the index in it
        needed = re.sub(r"(?<!\S)(\d+) <= (len|dim)", lambda m: f"{int(m[1]) - 1} < {m[2]}", needed)
    if known:
        return f"{headline}: need `{needed}`, know only `{_show(known)}`"
    return f"{headline}: need `{needed}`, know nothing that bears on it"


def _headline(check: Check, case: str) -> str:
    if check.kind is Kind.MATCH and check.unchecked:
        return "this match may write a part that it has tested, and then read it in its old shape"
    if check.kind is Kind.MATCH:
        return "this match may miss a case" if case == "_" else f"this match may miss `{case}`"
    if check.kind is Kind.SPEC and check.operation.startswith("type "):
        return f"this may break the invariant of `{check.operation.removeprefix('type ')}`"
    if check.kind is Kind.SPEC:
        if (
            check.span.text.strip("( )") == check.operation.rpartition(".")[2]
            and not check.arguments
        ):
            return f"`{check.operation}` may not have its declared type here"
        return f"this use of `{check.operation}` may not fit its declared type"
    return _HEADLINES[check.kind].format(check.operation)


def _show(facts: Sequence[Term]) -> str:
    """Variables that share a name, since one shadows or replaces the other, are told apart."""
    names: dict[Var, str] = {}
    for variable in reversed(in_order(frozenset().union(*[fact.variables for fact in facts]))):
        name = variable.label or "v"
        names[variable] = f"old({name})" if name in names.values() else name
    return show_all(facts, names.__getitem__)


def _sayable(context: Context) -> list[Term]:
    """The facts on the way here that are wholly in the user's words, latest first."""
    return [
        fact
        for step in context.ancestry()
        if not step.binds and not isinstance(step.fact, KApp)
        for fact in conjuncts(step.fact)
        if all(variable.label for variable in fact.variables) and len(subterms(fact)) < 12
    ]


def _guards(context: Context) -> list[Term]:
    return list(dict.fromkeys(_sayable(context)))[:MAX_FACTS][::-1]


def _known(context: Context, claims: list[Term], solver: Solver) -> list[Term]:
    """For a bound, a slightly weaker one if that holds, or else what limits its variables."""
    found: list[Term] = []
    for claim in claims:
        subjects = [Subject("", {"int": variable}) for variable in in_order(claim.variables)]
        for guesses in _near_misses(claim), _related(context, claim):
            qualifiers = [Qualifier(guess, ()) for guess in guesses]
            facts = solver.implied(context, qualifiers, subjects, ())
            if relevant := [f for f in facts if _bears_on(f, claim) or _pins(f, facts)]:
                found += relevant
                break
    found = sorted(dict.fromkeys(found), key=lambda fact: len(subterms(fact)))
    variables = in_order(frozenset().union(*[fact.variables for fact in found]))
    needed = solver.irredundant(found, solver.root.bind(variables))
    return fuse_equalities(needed)[:MAX_FACTS]


def _near_misses(claim: Term) -> list[Term]:
    if not isinstance(claim, Linear) or claim.op != "<=":
        return []
    return [Linear("<=", list(claim.parts), claim.constant + slack) for slack in (1, 2)]


def _related(context: Context, claim: Term) -> list[Term]:
    facts = _sayable(context)
    guesses = [fact for fact in facts if fact.variables & claim.variables][:MAX_NEIGHBOURS]
    named = [each for step in context.ancestry() for each in step.binds if each.named]
    constants = {
        f.constant * s for f in facts[:MAX_NEIGHBOURS] if isinstance(f, Linear) for s in (1, -1)
    }
    own = in_order(claim.variables)
    others = [*own, *named[:MAX_NEIGHBOURS], ZERO, *map(number, sorted(constants))]
    for variable in own:
        if variable.is_bool:
            guesses += [variable, negate(variable)]
        elif not variable.cases and not variable.is_set:
            for other in others:
                if other.is_integer and not (isinstance(other, Var) and other.cases):
                    for relation in less, at_most:
                        guesses += [relation(variable, other), relation(other, variable)]
    return guesses + inequalities(claim)


def _bears_on(fact: Term, claim: Term) -> bool:
    """A lower bound is of no use to a claim that needs an upper one."""
    if isinstance(fact, Linear) and isinstance(claim, Linear) and claim.op == "<=":
        needs = dict(claim.parts)
        return any(needs.get(atom, 0) * coefficient > 0 for atom, coefficient in fact.parts)
    return bool(fact.variables)


def _pins(fact: Term, facts: list[Term]) -> bool:
    """Whether it is one half of an equation."""
    if not isinstance(fact, Linear):
        return False
    return Linear("<=", [(atom, -c) for atom, c in fact.parts], -fact.constant) in facts

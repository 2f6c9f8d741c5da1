"""A system as constrained Horn clauses in standard SMT-LIB, for any Horn solver."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from liquid.logic.horn import Context, KApp, KVar, System
from liquid.logic.nonlinear import lemmas, nonlinear_terms
from liquid.logic.sets import DEFINITIONS
from liquid.logic.terms import (
    DIVISION_BY_CONSTANTS,
    FALSE,
    TRUE,
    Term,
    Var,
    Variables,
    conjuncts,
    in_order,
    negate,
)


def horn_clauses(system: System) -> str:
    """The script. It is satisfiable if some solution, over any qualifiers, proves every goal."""
    ambient = _ambient_variables(system)

    def explicit(fact: Term) -> Term:
        if isinstance(fact, KApp):
            return KApp(fact.kvar, [*fact.args, *ambient[fact.kvar]])
        return fact

    def clause(context: Context, head: Term) -> str:
        body = [explicit(step.fact) for step in context.ancestry()]
        return rule(body[::-1], explicit(head), system.variables)

    lines = ["(set-logic HORN)", DIVISION_BY_CONSTANTS.rstrip()]
    lines += [declaration(each, [*each.params, *ambient[each]]) for each in system.kvars]
    lines += [clause(each.context, each.head) for each in system.clauses]
    for goal in system.goals:
        if goal.claim is not TRUE:
            line, column = goal.check.span.source.position(goal.check.span.start)
            lines.append(f"; {goal.check.kind} at line {line}, column {column}")
            lines.append(clause(goal.context.assume(negate(goal.claim)), FALSE))
    if any("set-" in line for line in lines[1:]):
        lines.insert(1, DEFINITIONS.rstrip())
    return "\n".join([*lines, "(check-sat)", ""])


def declaration(kvar: KVar, formals: Sequence[Var]) -> str:
    return f"(declare-fun {kvar.name} ({' '.join(each.sort for each in formals)}) Bool)"


def rule(body: Sequence[Term], head: Term, supply: Variables) -> str:
    """One clause as an assertion. A Horn solver takes no uninterpreted functions, so each
    non-linear term becomes a variable, with its linear facts."""
    hard = list({term: None for each in (*body, head) for term in nonlinear_terms(each)})
    stand_ins = {term: supply.fresh() for term in hard}
    known = [lemmas(term, hard[:index]) for index, term in enumerate(hard)]

    def linear(term: Term) -> Term:
        if term in stand_ins or not nonlinear_terms(term):
            return stand_ins.get(term, term)
        return term.with_args([linear(arg) for arg in term.args])

    facts = [linear(each) for fact in (*body, *known) for each in conjuncts(fact)]
    head = linear(head)
    variables = in_order(head.variables.union(*[fact.variables for fact in facts]))
    premise = "\n         ".join([fact.text for fact in facts] + ["true"] * (2 - len(facts)))
    formula = f"(=> (and {premise})\n    {head.text})"
    if variables:
        binders = " ".join(f"({each.text} {each.sort})" for each in variables)
        formula = f"(forall ({binders})\n {formula})"
    names = {each.text: _symbol(each) for each in variables}
    return f"(assert {re.sub('x[0-9]+', lambda found: names[found[0]], formula)})"


def _symbol(variable: Var) -> str:
    """A readable name. Its number keeps it apart from keywords and from other variables."""
    word = "_".join(re.findall("[A-Za-z][A-Za-z0-9]*", variable.label)[:3]) or "v"
    return f"{word}_{variable.number}"


def _ambient_variables(system: System) -> dict[KVar, list[Var]]:
    """The variables of its scope on which each κ's clauses depend."""
    found: dict[KVar, set[Var]] = {kvar: set() for kvar in system.kvars}
    readers: dict[KVar, list[tuple[KVar, set[Var]]]] = defaultdict(list)
    for clause in system.clauses:
        kvar = clause.head.kvar
        steps = clause.context.beyond(kvar.scope)
        bound = {variable for step in steps for variable in step.binds}
        found[kvar] |= clause.head.variables.union(*[s.fact.variables for s in steps]) - bound
        for step in steps:
            if isinstance(step.fact, KApp):
                readers[step.fact.kvar].append((kvar, bound))
    changed = list(system.kvars)
    for kvar in changed:
        for reader, bound in readers[kvar]:
            if new := found[kvar] - bound - found[reader]:
                found[reader] |= new
                changed.append(reader)
    return {kvar: in_order(variables) for kvar, variables in found.items()}

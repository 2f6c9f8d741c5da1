"""A system as constrained Horn clauses in standard SMT-LIB, for any Horn solver."""

from __future__ import annotations

import re
from collections import defaultdict

from liquid.logic.horn import Application, Context, System, Unknown
from liquid.logic.terms import (
    DIVISION_BY_CONSTANTS,
    FALSE,
    NONLINEAR,
    TRUE,
    Term,
    Var,
    conjuncts,
    in_order,
    negate,
)


def horn_clauses(system: System) -> str:
    """They are satisfiable if some solution, over any qualifiers at all, proves every goal."""
    ambient = _ambient_variables(system)
    lines = ["(set-logic HORN)", DIVISION_BY_CONSTANTS.rstrip()]
    for unknown in system.unknowns:
        sorts = " ".join(each.sort for each in (*unknown.params, *ambient[unknown]))
        lines.append(f"(declare-fun {unknown.name} ({sorts}) Bool)")
    for clause in system.clauses:
        lines.append(_Clause(system, ambient).text(clause.context, clause.head))
    for goal in system.goals:
        if goal.claim is not TRUE:
            line, column = goal.check.span.source.position(goal.check.span.start)
            lines.append(f"; {goal.check.kind} at line {line}, column {column}")
            lines.append(
                _Clause(system, ambient).text(goal.context.assume(negate(goal.claim)), FALSE)
            )
    return "\n".join([*lines, "(check-sat)", ""])


class _Clause:
    def __init__(self, system: System, ambient: dict[Unknown, list[Var]]) -> None:
        self._supply = system.variables
        self._ambient = ambient
        self._stand_ins: dict[Term, Var] = {}

    def text(self, context: Context, head: Term) -> str:
        steps = list(context.ancestry())[::-1]
        body = [self._linear(fact) for step in steps for fact in conjuncts(step.fact)]
        head = self._linear(head)
        variables = in_order(head.variables.union(*[fact.variables for fact in body]))
        premise = "\n         ".join([fact.text for fact in body] + ["true"] * (2 - len(body)))
        formula = f"(=> (and {premise})\n    {head.text})"
        if variables:
            binders = " ".join(f"({each.text} {each.sort})" for each in variables)
            formula = f"(forall ({binders})\n {formula})"
        names = {each.text: _symbol(each) for each in variables}
        return f"(assert {re.sub('x[0-9]+', lambda found: names[found[0]], formula)})"

    def _linear(self, term: Term) -> Term:
        """With the scope's variables as arguments, and a new variable for each non-linear term."""
        if term.op in NONLINEAR:
            return self._stand_ins.setdefault(term, self._supply.fresh())
        args = [self._linear(arg) for arg in term.args]
        if isinstance(term, Application):
            return Application(term.unknown, [*args, *self._ambient[term.unknown]])
        return term.with_args(args) if args else term


def _symbol(variable: Var) -> str:
    """Readable, and by its number no keyword and no other variable's."""
    word = "_".join(re.findall("[A-Za-z][A-Za-z0-9]*", variable.label)[:3]) or "v"
    return f"{word}_{variable.number}"


def _ambient_variables(system: System) -> dict[Unknown, list[Var]]:
    """The variables of its scope on which each unknown's clauses depend."""
    found: dict[Unknown, set[Var]] = {unknown: set() for unknown in system.unknowns}
    readers: dict[Unknown, list[tuple[Unknown, set[Var]]]] = defaultdict(list)
    for clause in system.clauses:
        unknown = clause.head.unknown
        steps = clause.context.beyond(unknown.scope)
        bound = {variable for step in steps for variable in step.binds}
        found[unknown] |= clause.head.variables.union(*[s.fact.variables for s in steps]) - bound
        for step in steps:
            if isinstance(step.fact, Application):
                readers[step.fact.unknown].append((unknown, bound))
    changed = list(system.unknowns)
    for unknown in changed:
        for reader, bound in readers[unknown]:
            if new := found[unknown] - bound - found[reader]:
                found[reader] |= new
                changed.append(reader)
    return {unknown: in_order(variables) for unknown, variables in found.items()}

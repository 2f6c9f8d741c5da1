"""Lemmas from Z3's Horn solver, Spacer. They are only candidates: the fixpoint checks them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import z3

from liquid.base.graphs import reachable
from liquid.logic import terms
from liquid.logic.chc import declaration, rule
from liquid.logic.horn import Check, Clause, Context, Goal, KApp, KVar, Role
from liquid.logic.nonlinear import nonlinear_terms
from liquid.logic.terms import (
    DIVISION_BY_CONSTANTS,
    FALSE,
    SET_SORT,
    TRUE,
    Term,
    Var,
    Variables,
    conjoin,
    negate,
)
from liquid.solve.elimination import Premises

LARGEST_PROBLEM = 400_000  # in characters of SMT-LIB
START_WORK, STEP_WORK = 300_000, 3
_SETTINGS = {
    "engine": "spacer",
    "spacer.max_num_contexts": 16,  # or it makes a few for each κ, of some megabytes each
    # Deeper, it is unrolling a loop towards a counterexample, at a cost that `rlimit` misses.
    "spacer.max_level": 24,
    # These would give some κs no lemmas of their own.
    "xform.inline_eager": False,
    "xform.inline_linear": False,
    "xform.slice": False,
    "xform.subsumption_checker": False,
}


class _Untranslatable(Exception):
    pass


class Spacer:
    """Runs Spacer on the κs of some goals. `known` gives the facts already proved of a κ."""

    def __init__(
        self, premises: Premises, known: Callable[[KVar], Sequence[Term]], variables: Variables
    ) -> None:
        self._premises = premises
        self._known = known
        self._variables = variables
        self._is_linear = True  # or else a counterexample may break a law of products
        self.work = 0  # in the units of the other solver, whose steps are quicker
        self.false: set[Check] = set()  # the checks for which it has derived a counterexample

    def lemmas(self, goals: Sequence[Goal], budget: int) -> dict[KVar, list[Term]] | None:
        """Each κ's lemmas, or None if Spacer finds no solution within the budget."""
        premises = self._premises

        def reads(sources: Sequence[Goal | Clause]) -> list[KVar]:
            found = [kvar for each in sources for kvar in premises.reads(each.context)]
            return [kvar for kvar in found if kvar.role is not Role.OVERFLOW]

        kvars = reachable(reads(goals), lambda kvar: reads(premises.clauses[kvar]))
        lines = [DIVISION_BY_CONSTANTS, *[declaration(k, premises.formals(k)) for k in kvars]]
        clauses = premises.in_program_order(kvars)
        rules = [(each.context, TRUE, premises.explicit(each.head)) for each in clauses]
        queries = [(goal.context, negate(goal.claim), FALSE) for goal in goals]
        size = 0
        for context, condition, head in (*rules, *queries):
            lines.append(self._rule(context, condition, head))
            if (size := size + len(lines[-1])) > LARGEST_PROBLEM or SET_SORT in lines[-1]:
                return None
        solver = z3.SolverFor("HORN", ctx=z3.Context())
        settings = {f"fp.{name}": value for name, value in _SETTINGS.items()}
        solver.set(rlimit=budget, ctrl_c=False, **settings)
        solver.from_string("\n".join(lines))
        answer = solver.check()
        self.work += START_WORK + STEP_WORK * solver.statistics().get_key_value("rlimit count")
        checks = {goal.check for goal in goals}
        if answer == z3.unsat and len(checks) == 1 and self._is_linear:
            self.false |= checks
        if answer != z3.sat:
            return None
        model = solver.model()
        found = {relation.name(): model[relation] for relation in model.decls()}
        return {k: _conjuncts(found[k.name], premises.formals(k)) for k in kvars if k.name in found}

    def _rule(self, context: Context, condition: Term, head: Term) -> str:
        body = [self._informed(self._premises.of(step).formula) for step in context.ancestry()]
        self._is_linear &= not any(map(nonlinear_terms, (*body, condition, head)))
        return rule([*body[::-1], condition], head, self._variables)

    def _informed(self, formula: Term) -> Term:
        if isinstance(formula, KApp) and formula.kvar.role is Role.OVERFLOW:
            return terms.equal(*formula.args)  # a lemma that overflow breaks is only dropped
        if isinstance(formula, KApp):
            formals = self._premises.formals(formula.kvar)
            actuals = dict(zip(formals, formula.args, strict=True))
            known = [terms.substitute(fact, actuals) for fact in self._known(formula.kvar)]
            return conjoin([formula, *known])
        if formula.op in ("and", "or"):
            return formula.with_args([self._informed(arg) for arg in formula.args])
        return formula


def _conjuncts(meaning: Any, formals: Sequence[Var]) -> list[Term]:
    body = meaning.else_value() if isinstance(meaning, z3.FuncInterp) else meaning
    found: list[Term] = []
    for part in body.children() if z3.is_and(body) else [body]:
        try:
            found += terms.conjuncts(_term(part, formals))
        except _Untranslatable:
            continue
    return found


def _term(expression: Any, formals: Sequence[Var]) -> Term:
    if z3.is_var(expression):
        return formals[int(z3.get_var_index(expression))]
    if z3.is_int_value(expression):
        return terms.number(expression.as_long())
    if not z3.is_app(expression):
        raise _Untranslatable
    args = [_term(child, formals) for child in expression.children()]
    match expression.decl().name(), args:
        case "true" | "false" as name, _:
            return terms.truth(name == "true")
        case "and", _:
            return conjoin(args)
        case "or", _:
            return terms.disjoin(args)
        case "not", [only]:
            return negate(only)
        case "=>", [premise, conclusion]:
            return terms.implies(premise, conclusion)
        case "if", [condition, then, otherwise]:
            return terms.choose(condition, then, otherwise)
        case "=" | "<" | "<=" | ">" | ">=" as name, [left, right]:
            return terms.relate(name, left, right)
        case "+", _:
            return terms.weighted_sum([(arg, 1) for arg in args])
        case "-", [only]:
            return terms.subtract(terms.ZERO, only)
        case "-", [left, right]:
            return terms.subtract(left, right)
        case "*", [left, right]:
            return terms.multiply(left, right)
        case "mod", [left, right] if (terms.constant_value(right) or 0) > 0:
            rest = terms.modulo(left, right)  # SMT-LIB's is never negative
            return terms.choose(terms.less(rest, terms.ZERO), terms.add(rest, right), rest)
    raise _Untranslatable

"""The user's names for the variables of one passage."""

from __future__ import annotations

import re
from collections.abc import Sequence

from liquid.describe.limits import formula
from liquid.logic.horn import Context, Goal, KApp, KVar, Role
from liquid.logic.terms import Term, Var, conjoin, conjuncts, in_order, isolate, number, substitute
from liquid.refine.types import describe

_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]")
_OPERATOR = re.compile(r"[-+*/<>=&|^@,;:]|\.\.\.|\b(?:if|match|try|let|mod|land|lx?or|[al]s[lr])\b")


class Names:
    """Gives different values different names, so that equal text means an equal value.

    The first variable to be mentioned keeps its label. An earlier value of the same mutable place
    is `old(...)`, and any other with that label gets primes.
    """

    def __init__(self, context: Context) -> None:
        self._given: dict[Var, str] = {}
        self._hints: dict[Term, str] = {}
        for step in context.ancestry():
            if isinstance(step.fact, KApp):
                self.hint(step.fact)
        defined = _definitions(context)
        first: dict[tuple[Term, str], Var] = {}
        self._copies: dict[Var, Term] = {}
        for each in in_order([v for v in defined if isinstance(v, Var) and v.label]):
            self._copies[each] = first.setdefault((defined[each], each.label), each)
            self._hints[defined[each]] = each.label
        for use in [step.fact for step in context.ancestry()][::-1]:
            if isinstance(use, KApp) and use.kvar.role is Role.OVERFLOW:
                result, exact = use.args
                assert isinstance(result, Var)
                self._copies[result] = self.merged(exact)

    @staticmethod
    def of(kvar: KVar, user: Context | None = None) -> Names:
        """A cell's content and a join's value go by the names that they have in the `user`."""
        names = Names(kvar.scope)
        names.hint(KApp(kvar, kvar.params))
        is_one_value = kvar.role in (Role.CELL, Role.JOIN) and not kvar.of_elements
        for step in reversed([*user.ancestry()]) if user and is_one_value else ():
            if isinstance(step.fact, KApp) and step.fact.kvar is kvar:
                pairs = step.fact.actuals.items()
                names._hints |= {p: a.label for p, a in pairs if isinstance(a, Var) and a.label}
        for param in in_order(kvar.params):
            names(param)
        return names

    def hint(self, use: KApp) -> None:
        """A variable that has no name can go by that of the parameter which it is put for."""
        own = {
            term: describe(measure, re.sub(r"^e0\b", "element", subject.name) or "arg")
            for subject in (*use.kvar.values[::-1], *use.kvar.others)
            for measure, term in subject.measures.items()
        }
        for param, arg in zip(use.kvar.params, use.args, strict=False):
            if param in own:
                self._hints[arg] = own[param]

    def __call__(self, variable: Var) -> str:
        if variable not in self._given:
            name = _as_operand(variable.label or self._hints.get(variable, "value"))
            is_later = any(n == name and v.number > variable.number for v, n in self._given.items())
            if is_later and ("!" in name or "." in name):
                name = f"old({name})"
            while name in self._given.values():
                name += "'"
            self._given[variable] = name
        return self._given[variable]

    def merged(self, term: Term) -> Term:
        """The term with one variable for all the reads of a place that saw the same value."""
        return substitute(term, self._copies)

    def show(self, *terms: Term) -> str:
        """Shows a term, or the conjunction of several."""
        merged = [self.merged(each) for each in terms]
        for variable in in_order(conjoin(merged).variables)[::-1]:
            self(variable)
        return formula(merged, self._given)

    def valued(self, term: Term, value: int) -> str:
        """Shows a term with its value in a counter-model, where a true formula has the value 0."""
        said = self.show(term)
        if term.is_bool:
            return f"{_as_operand(said)} = {'false' if value else 'true'}"
        if isinstance(term, Var) and 0 <= value < len(term.cases):
            return f"{said} is {term.cases[value]}"
        return f"{said} = {self.show(number(value))}"


def reworded(goals: Sequence[Goal]) -> tuple[Context, list[Term]]:
    """The claims on one path in the words of their call, and a context that defines those words."""
    context, claims = goals[0].context, []
    for goal in goals:
        context, claim = goal.reworded(context) if goal.reworded else (context, goal.claim)
        claims.append(claim)
    return context, claims


def _as_operand(label: str) -> str:
    """Adds parentheses, unless the label is a name or an application, which need none."""
    outside, count = label, 1
    while count:
        outside, count = _BRACKETS.subn("", outside)
    return f"({label})" if _OPERATOR.search(outside) else label


def _definitions(context: Context) -> dict[Term, Term]:
    """What the context's equations define each variable as, with chains of variables followed."""
    defined: dict[Term, Term] = {}
    for step in reversed([*context.ancestry()]):
        for fact in [each for each in conjuncts(step.fact) if each.op in ("=", "iff", "same")]:
            if found := isolate(fact, in_order(fact.variables)[-1:]):
                defined.setdefault(found[0], defined.setdefault(found[1], found[1]))
    return defined

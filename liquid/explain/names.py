"""The user's names for the variables of one passage."""

from __future__ import annotations

import re
from collections.abc import Iterable

from liquid.describe.limits import formula
from liquid.logic.horn import Context, KApp, KVar
from liquid.logic.terms import Term, Var, conjuncts, in_order, isolate, number, substitute
from liquid.refine.types import describe

_FIELD = re.compile(r"^e(\d+)\b")  # how templates name a constructor's fields
_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]")
_OPERATOR = re.compile(r"[-+*/<>=&|^@,;:]|\.\.\.|\b(?:if|match|try|let|mod|land|lx?or|[al]s[lr])\b")


class Names:
    """Gives different values different names, so that equal text means an equal value.

    The first variable to be mentioned keeps its label. An earlier value of the same mutable place
    is `old(...)`, and any other with that label gets primes.
    """

    def __init__(self, context: Context) -> None:
        self._given: dict[Var, str] = {}
        self._hints: dict[Var, str] = {}
        self._copies = _copies(context)
        for step in context.ancestry():
            if isinstance(step.fact, KApp):
                self.hint(step.fact)

    @staticmethod
    def of(kvar: KVar) -> Names:
        names = Names(kvar.scope)
        names.hint(KApp(kvar, kvar.params))
        names.reserve(in_order(kvar.params))
        return names

    def hint(self, use: KApp) -> None:
        """A variable that has no name can go by that of the parameter which it is put for."""
        own = {
            term: describe(measure, _FIELD.sub(_field, subject.name) or "arg")
            for subject in (*use.kvar.values[::-1], *use.kvar.others)
            for measure, term in subject.measures.items()
        }
        for param, arg in zip(use.kvar.params, use.args, strict=False):
            if isinstance(arg, Var) and param in own:
                self._hints[arg] = own[param]

    def reserve(self, variables: Iterable[Var]) -> None:
        for variable in variables:
            self(variable)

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
        self.reserve(in_order(frozenset().union(*[each.variables for each in merged]))[::-1])
        return formula(merged, self._given)

    def valued(self, term: Term, value: int) -> str:
        """Shows a term with its value in a counter-model, where a true formula has the value 0."""
        said = self.show(term)
        if term.is_bool:
            return f"{_as_operand(said)} = {'false' if value else 'true'}"
        if isinstance(term, Var) and 0 <= value < len(term.cases):
            return f"{said} is {term.cases[value]}"
        return f"{said} = {self.show(number(value))}"


def _field(found: re.Match[str]) -> str:
    return "element" if found[1] == "0" else f"field{int(found[1]) + 1}"


def _as_operand(label: str) -> str:
    """Adds parentheses, unless the label is a name or an application, which need none."""
    outside, count = label, 1
    while count:
        outside, count = _BRACKETS.subn("", outside)
    return f"({label})" if _OPERATOR.search(outside) else label


def _copies(context: Context) -> dict[Var, Term]:
    """Maps each variable to the first that has its label and the same definition."""
    defined: dict[Term, Term] = {}
    for step in reversed([*context.ancestry()]):
        for fact in [each for each in conjuncts(step.fact) if each.op in ("=", "iff", "same")]:
            if found := isolate(fact, in_order(fact.variables)[-1:]):
                defined.setdefault(found[0], defined.setdefault(found[1], found[1]))
    first: dict[tuple[Term, str], Var] = {}
    labelled = in_order([each for each in defined if isinstance(each, Var) and each.label])
    return {each: first.setdefault((defined[each], each.label), each) for each in labelled}

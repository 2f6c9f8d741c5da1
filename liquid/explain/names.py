"""The user's names for the variables of one passage."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from liquid.logic.horn import Context, KApp, KVar, Subject
from liquid.logic.notation import show, show_all
from liquid.logic.terms import Term, Var, in_order
from liquid.refine.types import describe


class Names:
    """Variables that share a name get primes, in the order in which they are mentioned."""

    def __init__(self, *contexts: Context) -> None:
        self._given: dict[Var, str] = {}
        self._hints: dict[Var, str] = {}
        for context in contexts:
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
        own = _parameters([*use.kvar.values[::-1], *use.kvar.others])
        for param, arg in zip(use.kvar.params, use.args, strict=False):
            if isinstance(arg, Var) and param in own:
                self._hints[arg] = own[param]

    def reserve(self, variables: Iterable[Var]) -> None:
        for variable in variables:
            self(variable)

    def __call__(self, variable: Var) -> str:
        if variable not in self._given:
            name = variable.label or self._hints.get(variable, "v")
            if " " in variable.label and not variable.named and not name.startswith("len "):
                name = name if name.startswith("(") and name.endswith(")") else f"({name})"
            while name in self._given.values():
                name += "'"
            self._given[variable] = name
        return self._given[variable]

    def show(self, *facts: Term) -> str:
        self.reserve(in_order(frozenset().union(*[each.variables for each in facts]))[::-1])
        return show_all(facts, self)

    def term(self, term: Term) -> str:
        return show(term, self)

    def argument(self, term: Term) -> str:
        """Between commas, the value of a call needs no parentheses."""
        text = self.term(term)
        return text[1:-1] if isinstance(term, Var) and text[0] + text[-1] == "()" else text

    def valued(self, term: Term, value: int) -> str:
        """Shows a term with its value in a counter-model, where a true formula has the value 0."""
        if term.is_bool:
            said = self.term(term)
            return f"{said if term.op == 'var' else f'({said})'} = {'false' if value else 'true'}"
        cases = term.cases if isinstance(term, Var) else ()
        if 0 <= value < len(cases):
            return f"{self.term(term)} is {cases[value]}"
        return f"{self.term(term)} = {value}"


def _parameters(subjects: Sequence[Subject]) -> dict[Term, str]:
    return {
        term: describe(measure, re.sub(r"^e0\b", "element", subject.name) or "arg")
        for subject in subjects
        for measure, term in subject.measures.items()
    }

"""The connection to Z3. It speaks SMT-LIB text, which costs a third of what z3py's objects do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

from liquid.logic.terms import PRELUDE, Variables

# In Z3's units of work, so that the same query gives up at the same point on any machine.
QUERY_BUDGET = 3_000_000


class Smt:
    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self._declared = 0
        self._pending = [f"(set-option :reproducible-resource-limit {QUERY_BUDGET})", PRELUDE]
        self._scopes: list[int] = []  # how many variables were declared when each was opened
        self.queries = 0

    def push(self) -> None:
        self._declare()
        self._scopes.append(self._declared)
        self._pending.append("(push)")

    def pop(self, count: int = 1) -> None:
        if count:
            self._declared = self._scopes[-count]
            del self._scopes[-count:]
            self._pending.append(f"(pop {count})")

    def send(self, command: str) -> None:
        self._declare()
        self._pending.append(command)

    def satisfiable(self) -> bool | None:
        """None if Z3 gave up."""
        self.queries += 1
        return {"sat": True, "unsat": False, "unknown": None}[self._ask("(check-sat)").strip()]

    def values(self, terms: Sequence[str]) -> list[int]:
        """Their values in the last model. A formula counts as 0 if it holds, and 1 if not."""
        answer = self._ask("".join([f"(eval {term} :completion true)" for term in terms]))
        numbers = answer.replace("(- ", "-").replace(")", "")
        return list(map(int, numbers.replace("true", "0").replace("false", "1").split()))

    def _declare(self) -> None:
        if self._declared < len(self._variables.all):
            new = self._variables.all[self._declared :]
            self._pending += [f"(declare-const {each.text} {each.sort})" for each in new]
            self._declared += len(new)

    def _ask(self, command: str) -> str:
        script = "".join(self._pending) + command
        self._pending.clear()
        return self._evaluate(script)

    @cached_property
    def _evaluate(self) -> Callable[[str], str]:
        import z3  # at the first query: a file that has no checks needs none

        context = z3.Context()
        return lambda script: z3.Z3_eval_smtlib2_string(context.ref(), script)

"""The connection to Z3. It speaks SMT-LIB text, which costs a third of what z3py's objects do."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from liquid.base import clock
from liquid.logic.sets import DEFINITIONS
from liquid.logic.terms import PRELUDE, Variables

# In Z3's units of work, so that the same query gives up at the same point on any machine.
QUERY_BUDGET, CONE_QUERY_BUDGET = 3_000_000, 400_000
_OPENING = f"{PRELUDE}{DEFINITIONS}"
# Only a query has the limit. A `push` that reached it would fail, and leave the stack out of step.
_LIMIT = "(set-option :reproducible-resource-limit {})"
# The queries are many, small and linear. These make the harder ones four times as fast.
_SETTINGS = {
    "smt.arith.solver": 2,
    "smt.arith.propagation_mode": 0,
    "smt.arith.propagate_eqs": False,
}


class OutOfBudget(Exception):
    pass


class Smt:
    """Past `last_resort`, a reading of the monotonic clock, every query raises `OutOfTime`."""

    def __init__(
        self, variables: Variables, last_resort: float = math.inf, is_large: bool = False
    ) -> None:
        self._query_budget = CONE_QUERY_BUDGET if is_large else QUERY_BUDGET
        self._last_resort = last_resort
        self._variables = variables
        self._declared = 0
        self._pending = list[str]()
        self._scopes: list[int] = []  # how many variables were declared when each was opened
        self.unwind_user: Callable[[], None] = lambda: None  # closes the scopes of the last prover
        self.queries = 0
        self._sent = 0
        self._deadline: int | None = None

    @contextmanager
    def budget(self, work: int) -> Iterator[None]:
        """Queries raise `OutOfBudget` once so much work is done. Open scopes are the caller's."""
        if self._deadline is not None:  # the outer budget stands
            yield
            return
        self._deadline = self.work() + work
        try:
            yield
        finally:
            self._deadline = None

    @property
    def has_budget(self) -> bool:
        return self._deadline is not None

    def work(self) -> int:
        """Z3's units of work so far, plus an estimate for parsing, which Z3 does not count."""
        return self._sent // 4 + int(self._ask("(get-info :rlimit)").split()[1].rstrip(")"))

    def close(self) -> None:
        """Free Z3's memory now: the next context is made six times as fast in it."""
        vars(self).pop("_evaluate", None)

    def push(self) -> None:
        self._declare()
        self.open()

    def open(self) -> None:
        """Opens a scope without declaring pending variables first, so `pop` removes those too."""
        self._scopes.append(self._declared)
        self._pending.append("(push)")

    @contextmanager
    def scope(self) -> Iterator[None]:
        self.push()
        try:
            yield
        finally:
            self.pop()

    def pop(self, count: int = 1) -> None:
        if count:
            self._declared = self._scopes[-count]
            del self._scopes[-count:]
            self._pending.append(f"(pop {count})")

    def send(self, command: str) -> None:
        self._declare()
        self._pending.append(command)

    def satisfiable(self) -> bool | None:
        """Whether the assertions have a model, or None if Z3 gave up."""
        self.queries += 1
        clock.check(self._last_resort)
        if self._deadline and self.queries % 8 == 0 and self.work() > self._deadline:
            raise OutOfBudget
        answer = self._ask(f"{_LIMIT.format(self._query_budget)}(check-sat){_LIMIT.format(0)}")
        return {"sat": True, "unsat": False, "unknown": None}[answer.strip()]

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
        self._sent += len(script)
        return self._evaluate(script)

    @cached_property
    def _evaluate(self) -> Callable[[str], str]:
        import z3  # at the first query: a file that has no checks needs none

        # These are process-wide, but a solver reads them when it is made, so they can be put back.
        before = {name: z3.get_param(name) for name in _SETTINGS}
        z3.set_param(**_SETTINGS)
        context = z3.Context()
        z3.Z3_eval_smtlib2_string(context.ref(), f"{_OPENING}(push)(check-sat)")
        # This one is read at each query. Without it Z3 would swallow Ctrl-C and answer `unknown`.
        z3.set_param(**before, ctrl_c=False)
        return lambda script: z3.Z3_eval_smtlib2_string(context.ref(), script)

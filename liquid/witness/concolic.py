"""Asking Z3 for inputs that follow a run up to some condition, and then break it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence

from liquid.logic import terms
from liquid.logic.horn import Check
from liquid.logic.terms import Term, Var
from liquid.solve.smt import Smt
from liquid.witness.choices import Literals, Symbols
from liquid.witness.integers import DEFINITIONS, between
from liquid.witness.trials import Trial

QUERY_BUDGET = 40_000  # in Z3's units of work
QUERY_STEPS = 100  # what a query costs, in the interpreter's steps
ORDINARY = 1 << 40  # bounds an input, where wrap-around is not modelled
_ITERATIONS_IN_A_RUN = 3  # at one place, that are tried


class Explorer:
    """Holds the path conditions that are yet to be negated. Those of checks come first, then
    branches that no run has taken, then the rest, round-robin by place."""

    def __init__(self, wrapping: bool) -> None:
        self.symbols = Symbols(wrapping)
        self._smt = Smt(self.symbols.variables)
        self._smt.send(f"(set-option :reproducible-resource-limit {QUERY_BUDGET})" + DEFINITIONS)
        self._pending: dict[tuple[Hashable, Check | None], list[tuple[Trial, int]]] = {}
        self._taken: set[Hashable] = set()
        self._tries: Counter[Hashable] = Counter()
        self._asked: set[frozenset[Term]] = set()

    def close(self) -> None:
        self._smt.close()

    @property
    def spent(self) -> int:
        return QUERY_STEPS * self._smt.queries + len(self._asked)

    def learn(self, trial: Trial) -> None:
        iterations: dict[tuple[Hashable, Check | None], list[int]] = {}
        for index, condition in enumerate(trial.path):
            if condition.place is not None:
                iterations.setdefault((condition.place, condition.check), []).append(index)
                self._taken.add(condition.place)
        for kind, indices in iterations.items():
            chosen = dict.fromkeys([*indices[: _ITERATIONS_IN_A_RUN - 1], indices[-1]])
            self._pending.setdefault(kind, []).extend([(trial, index) for index in chosen])

    def suggestions(
        self, open: Collection[Check], wrap_only: Collection[Check], max_tries: int
    ) -> Iterator[tuple[dict[str, int] | None, Literals]]:
        """Yields new choices for each query, or None if it has no model, with the literals that
        they index. `open` may shrink meanwhile. The
        `wrap_only` checks are known to hold over unbounded integers."""
        while ranked := [
            (rank, order, kind)
            for order, (kind, waiting) in enumerate(self._pending.items())
            if waiting and (rank := self._rank(*kind, open)) < max_tries
        ]:
            kind = min(ranked)[2]
            trial, index = self._pending[kind].pop(0)
            before = [*trial.met, *[condition.fact for condition in trial.path[:index]]]
            facts = _slice(before, terms.negate(trial.path[index].fact))
            if frozenset(facts) in self._asked or (kind[1] in wrap_only and _ideal(facts, kind[1])):
                continue
            self._asked.add(frozenset(facts))
            self._tries[kind] += 1
            model = self.solve(facts)
            yield (model and trial.choices | model), trial.literals

    def _rank(self, place: Hashable, check: Check | None, open: Collection[Check]) -> float:
        tries = self._tries[place, check]
        if check in open:
            return tries / 2
        if not isinstance(place, tuple):  # a library call's condition, which some handler may see
            return tries + 2 if check is None or check.handled else float("inf")
        return tries + (2 if (place[0], not place[1]) in self._taken else 0.25)

    def solve(self, facts: list[Term]) -> dict[str, int] | None:
        smt = self._smt
        variables = terms.in_order(frozenset[Var]().union(*[fact.variables for fact in facts]))
        bounds = [variable.bounds for variable in variables]
        if not self.symbols.wrapping:
            bounds += [between(-ORDINARY, variable, ORDINARY) for variable in variables]
        smt.push()
        smt.send(f"(assert {terms.conjoin([*bounds, *facts]).text})")
        values = smt.values([each.text for each in variables]) if smt.satisfiable() else None
        smt.pop()
        if values is None:
            return None
        return {self.symbols.keys[each]: x for each, x in zip(variables, values, strict=True)}


def _slice(before: Sequence[Term], goal: Term) -> list[Term]:
    """Returns the goal and the facts that share variables with it, directly or not."""
    facts, variables = [goal], set(goal.variables)
    rest = list(before)
    while related := [fact for fact in rest if not variables.isdisjoint(fact.variables)]:
        rest = [fact for fact in rest if variables.isdisjoint(fact.variables)]
        facts += related
        variables.update(*[fact.variables for fact in related])
    return facts


def _ideal(facts: Sequence[Term], check: Check | None) -> bool:
    """Whether the facts mean the same on a real machine as over unbounded integers."""
    limited = check is not None and check.operation.startswith("Random.")
    return not limited and not any("(wrap" in fact.text for fact in facts)

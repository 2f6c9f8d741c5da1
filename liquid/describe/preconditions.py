"""Weakening what functions assume, until it is no more than their printed types say."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from liquid.describe.signatures import Use, as_function, is_function
from liquid.logic.horn import Application, Clause, System, Unknown
from liquid.logic.terms import FALSE, Term, Var, conjoin, substitute
from liquid.refine.types import Cell, Data, Refined, Value, facts_within, leaves

Solution = Callable[[Unknown], list[Term]]


class Uses:
    """Where each unknown is printed."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._uses: dict[Unknown, list[Use]] = defaultdict(list)

    def note(self, use: Use) -> list[Term]:
        self._uses[use.fact.unknown].append(use)
        return []

    def limit(self, assumed: Iterable[Application]) -> None:
        """An unknown that stands in several places can say only what each of them can."""
        sayable: dict[Unknown, frozenset[Var] | None] = {}
        for fact in assumed:
            own = [use.named for use in self._uses.get(fact.unknown, ()) if use.stands_for(fact)]
            here = frozenset().union(*own) if own else None
            before = sayable.get(fact.unknown, here)
            sayable[fact.unknown] = None if here is None or before is None else here & before
        for unknown, variables in sayable.items():
            _free_of(unknown, variables, self._system)

    def have_extras(self, solution: Solution) -> bool:
        return any(self._extras(unknown, solution(unknown)) for unknown in self._uses)

    def ranked(self, unknown: Unknown, conjuncts: list[Term]) -> dict[Term, int]:
        """A proof is to rest on extras only if it must, and on `false` last of all."""
        extras = self._extras(unknown, conjuncts)
        return {each: 2 if each is FALSE else int(each in extras) for each in conjuncts}

    def as_promised(self, unknown: Unknown, orders: Sequence[tuple[Unknown, Term]]) -> list[Term]:
        """Those of the orders that are said of the same part of a like node."""
        parts = {use.lower for use in self._uses.get(unknown, ()) if use.lower}
        return [
            substitute(order, dict(zip(other.params, unknown.params, strict=True)))
            for other, order in orders
            if len(other.params) == len(unknown.params)
            and any(use.lower in parts for use in self._uses[other])
        ]

    def give_up_extras(self, solution: Solution, needed: Mapping[Unknown, list[Term]]) -> bool:
        """Let callers pass values without the extras that are not needed. False if none were."""
        clauses = []
        for unknown, uses in self._uses.items():
            conjuncts = solution(unknown) if any(use.given for use in uses) else []
            extras, wanted = self._extras(unknown, conjuncts), needed.get(unknown, [])
            if any(each not in wanted for each in extras):
                kept = [*[each for each in conjuncts if each not in extras], *wanted]
                fresh = {each: self._system.variables.like(each) for each in unknown.params}
                context = unknown.scope.bind(list(fresh.values()))
                context = context.assume(substitute(conjoin(kept), fresh))
                clauses.append(Clause(context, Application(unknown, list(fresh.values()))))
        self._system.clauses += clauses
        return bool(clauses)

    def _extras(self, unknown: Unknown, conjuncts: list[Term]) -> list[Term]:
        uses = self._uses.get(unknown, ())
        sayable = [each for each in conjuncts if any(each.variables <= u.named for u in uses)]
        return [each for each in sayable if not any(use.is_usual(each) for use in uses)]


def assumed_within(value: Value) -> Iterator[tuple[Application, bool]]:
    """The unknown facts of the functions in a value, and whether each is part of a domain."""
    for leaf in leaves(value):
        nested: Iterable[Refined] = ()
        if is_function(leaf):
            function = as_function(leaf)
            for type, assumed in (function.domain, True), (function.result, False):
                yield from ((f, assumed) for f in facts_within(type) if isinstance(f, Application))
            nested = [function.result]
        elif isinstance(leaf, Data | Cell):
            nested = leaf.slots.values() if isinstance(leaf, Data) else [leaf.content]
        for type in nested:
            yield from assumed_within(type.shape)


def _free_of(unknown: Unknown, sayable: Collection[Var] | None, system: System) -> None:
    """Make its solution independent of all but the sayable variables; with none, make it true."""
    ambient = [
        s
        for s in unknown.ambient()
        if all(t.variables <= set(sayable or ()) for t in s.facets.values())
    ]
    unknown.ambient = lambda: ambient
    before = [system.variables.like(param) for param in unknown.params]
    kept = [param in (sayable or ()) for param in unknown.params]
    after = [
        old if keep else system.variables.like(old) for old, keep in zip(before, kept, strict=True)
    ]
    if sayable is None or not all(kept):
        context = unknown.scope.bind(list(dict.fromkeys([*before, *after])))
        context = context if sayable is None else context.assume(Application(unknown, before))
        system.clauses.append(Clause(context, Application(unknown, after)))

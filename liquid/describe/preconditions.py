"""Weakening what functions assume, until it is no more than their printed types say."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from liquid.describe.signatures import Use, as_function, is_function
from liquid.logic.horn import Clause, KApp, KVar, System
from liquid.logic.terms import FALSE, Term, Var, conjoin, substitute
from liquid.refine.types import Cell, Data, Refined, Value, facts_within, leaves

Solution = Callable[[KVar], list[Term]]


class Uses:
    """Where each κ is printed."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._uses: dict[KVar, list[Use]] = defaultdict(list)

    def note(self, use: Use) -> list[Term]:
        self._uses[use.fact.kvar].append(use)
        return []

    def limit(self, assumed: Iterable[KApp]) -> None:
        """Limits each κ to the variables that can be named in every place where it stands."""
        sayable: dict[KVar, frozenset[Var] | None] = {}
        for fact in assumed:
            own = [use.named for use in self._uses.get(fact.kvar, ()) if use.stands_for(fact)]
            here = frozenset().union(*own) if own else None
            before = sayable.get(fact.kvar, here)
            sayable[fact.kvar] = None if here is None or before is None else here & before
        for kvar, variables in sayable.items():
            _free_of(kvar, variables, self._system)

    def have_extras(self, solution: Solution) -> bool:
        return any(self._extras(kvar, solution(kvar)) for kvar in self._uses)

    def ranked(self, kvar: KVar, conjuncts: list[Term]) -> dict[Term, int]:
        """A proof is to rest on extras only if it must, and on `false` last of all."""
        extras = self._extras(kvar, conjuncts)
        return {each: 2 if each is FALSE else int(each in extras) for each in conjuncts}

    def as_promised(self, kvar: KVar, orders: Sequence[tuple[KVar, Term]]) -> list[Term]:
        """Those of the orders that are said of the same part of a like node."""
        parts = {use.lower for use in self._uses.get(kvar, ()) if use.lower}
        return [
            substitute(order, dict(zip(other.params, kvar.params, strict=True)))
            for other, order in orders
            if len(other.params) == len(kvar.params)
            and any(use.lower in parts for use in self._uses[other])
        ]

    def give_up_extras(self, solution: Solution, needed: Mapping[KVar, list[Term]]) -> bool:
        """Let callers pass values without the extras that are not needed. False if none were."""
        clauses = []
        for kvar, uses in self._uses.items():
            conjuncts = solution(kvar) if any(use.given for use in uses) else []
            extras, wanted = self._extras(kvar, conjuncts), needed.get(kvar, [])
            if any(each not in wanted for each in extras):
                kept = [*[each for each in conjuncts if each not in extras], *wanted]
                fresh = {each: self._system.variables.like(each) for each in kvar.params}
                context = kvar.scope.bind(list(fresh.values()))
                context = context.assume(substitute(conjoin(kept), fresh))
                clauses.append(Clause(context, KApp(kvar, list(fresh.values()))))
        self._system.clauses += clauses
        return bool(clauses)

    def _extras(self, kvar: KVar, conjuncts: list[Term]) -> list[Term]:
        uses = self._uses.get(kvar, ())
        sayable = [each for each in conjuncts if any(each.variables <= u.named for u in uses)]
        return [each for each in sayable if not any(use.is_usual(each) for use in uses)]


def assumed_within(value: Value) -> Iterator[tuple[KApp, bool]]:
    """The κ applications in the functions in a value, and whether each is part of a domain."""
    for leaf in leaves(value):
        nested: Iterable[Refined] = ()
        if is_function(leaf):
            function = as_function(leaf)
            for type, assumed in (function.domain, True), (function.result, False):
                yield from ((f, assumed) for f in facts_within(type) if isinstance(f, KApp))
            nested = [function.result]
        elif isinstance(leaf, Data | Cell):
            nested = leaf.slots.values() if isinstance(leaf, Data) else [leaf.content]
        for type in nested:
            yield from assumed_within(type.shape)


def _free_of(kvar: KVar, sayable: Collection[Var] | None, system: System) -> None:
    """Make its solution independent of all but the sayable variables; with none, make it true."""
    named = set(sayable or ())
    ambient = [s for s in kvar.ambient() if all(t.variables <= named for t in s.measures.values())]
    kvar.ambient = lambda: ambient
    before = [system.variables.like(param) for param in kvar.params]
    kept = [param in named for param in kvar.params]
    after = [
        old if keep else system.variables.like(old) for old, keep in zip(before, kept, strict=True)
    ]
    if sayable is None or not all(kept):
        context = kvar.scope.bind(list(dict.fromkeys([*before, *after])))
        context = context if sayable is None else context.assume(KApp(kvar, before))
        system.clauses.append(Clause(context, KApp(kvar, after)))

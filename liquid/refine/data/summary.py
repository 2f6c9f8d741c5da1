"""One value that stands for each of many constant ones, such as the rows of a table."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from liquid.logic.horn import Context
from liquid.logic.terms import ZERO, Term, Var, Variables, conjoin, constant_value, equal, negate
from liquid.refine.types import Data, Refined, Scalar, Tuple, Value, exactly


class Summary:
    """Where the values have different constants, it has a variable over their range."""

    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self._ranges: list[Var] = []
        self._facts: list[Term] = []

    def define(self, context: Context) -> Context:
        return context.bind(self._ranges).assume(conjoin(self._facts))

    def of(self, values: Sequence[Value]) -> Value | None:
        """None unless they are all constants."""
        first = values[0]
        if all(each is first for each in values):
            return first
        if isinstance(first, Scalar):
            term = self._range([each.term for each in values if isinstance(each, Scalar)])
            return Scalar(term) if term else None
        if isinstance(first, Tuple):
            rows = [each.items for each in values if isinstance(each, Tuple)]
            parts = [part for column in zip(*rows, strict=True) if (part := self.of(column))]
            return Tuple(tuple(parts), first.fields) if len(parts) == len(first.items) else None
        datas = [each for each in values if isinstance(each, Data)]
        return self._data(datas) if len(datas) == len(values) else None

    def _data(self, values: Sequence[Data]) -> Data | None:
        first = values[0]
        measures: dict[str, Term] = {}
        for name in first.measures:
            if not (term := self._range([each.measures[name] for each in values])):
                return None
            measures[name] = term
        slots: dict[Hashable, Refined] = {}
        for key in {key: None for each in values for key in each.slots}:
            held = [each.slots[key] for each in values if key in each.slots]
            if not all(s.exact for s in held) or not (payload := self.of([s.shape for s in held])):
                return None
            slots[key] = exactly(payload)
        outermost = any(each.outermost for each in values)
        return Data(first.decl, measures, slots, first.family, outermost=outermost)

    def _range(self, terms: Sequence[Term]) -> Term | None:
        if terms[0].is_bool:
            self._ranges.append(self._variables.fresh(True))
            return self._ranges[-1]
        constants = [value for term in terms if (value := constant_value(term)) is not None]
        if len(constants) < len(terms):
            return None
        self._ranges.append(self._variables.fresh(False, min(constants), max(constants)))
        if 0 not in constants:
            self._facts.append(negate(equal(self._ranges[-1], ZERO)))
        return self._ranges[-1]

"""Recursive functions that add up their own results, as one for the size of a tree does.

No operand of `size l + size r` is small. But if no result is ever used twice, then the whole is a
sum of constants and lengths, with no more terms than the run takes steps.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.core.signatures import library_function
from liquid.refine.rules.growth import MAX_ELEMENTS, MAX_STEPS
from liquid.specs.attributes import Attribute, has
from liquid.typed.tree import Binder

_SUMS = ("+", "-", "succ", "pred", "Int.add", "Int.sub", "Int.succ", "Int.pred")


class _Total(Record):
    largest: int  # of its terms, in magnitude
    spent: frozenset[Binder] = frozenset()  # the variables whose terms it includes
    sums: tuple[core.Apply, ...] = ()


_Variables = Mapping[Binder, _Total | None]


def bounded_sums(program: core.Program) -> dict[core.Expr, int]:
    """The additions in such functions, each with a bound on its result unless the run is huge."""
    totals: dict[Binder, _Total] = dict.fromkeys(program.functions, _Total(0))
    changed = True
    while changed:
        changed = False
        for name, old in list(totals.items()):
            new = _Totals(program, totals).of(program.functions[name].body, {})
            changed |= not new or new.largest != old.largest
            if new:
                totals[name] = new
            else:
                del totals[name]
    return {each: total.largest * MAX_STEPS for total in totals.values() for each in total.sums}


class _Totals(Record):
    program: core.Program
    results: Mapping[Binder, _Total]

    def of(self, node: core.Expr, variables: _Variables) -> _Total | None:
        """`variables` are bound on the way here, with no loop or function between."""
        match node:
            case core.Constant(int(value)):
                return _Total(abs(value))
            case core.Jump() | core.Raise() | core.Fail():
                return _Total(0)
            case core.Use(Binder() as name) if total := variables.get(name):
                return _Total(total.largest, total.spent | {name}, total.sums)
            case core.Block(statements, result):
                inner = dict(variables)
                for each in statements:
                    if isinstance(each, core.Let) and each.binder:
                        inner[each.binder] = self.of(each.value, inner)
                return self.of(result, inner)
            case core.Cond(branches, otherwise):
                return self._one_of([*[body for _, body in branches], otherwise], variables)
            case core.Dispatch(body, arms):
                return self._one_of([body, *[arm for _, arm in arms]], variables)
            case core.Try(first, _, second) | core.Compare("min" | "max", first, second):
                return self._one_of([first, second], variables)
            case core.Apply():
                return self._call(node, variables)
        return None

    def _one_of(self, nodes: Iterable[core.Expr], variables: _Variables) -> _Total | None:
        return _merged([self.of(each, variables) for each in nodes])

    def _call(self, call: core.Apply, variables: _Variables) -> _Total | None:
        if (name := self.program.callee(call)) and name in self.results:
            return _Total(self.results[name].largest)
        function = library_function(call)
        match call.args:
            case _ if has(function, Attribute.COUNTS):
                return _Total(MAX_ELEMENTS)
            case args if function and function.name in _SUMS:
                terms = [self.of(each, variables) for each in args]
                spent = [name for each in terms if each for name in each.spent]
                once = len(spent) == len(set(spent))
                return _merged([*terms, _Total(1, sums=(call,))]) if once else None
            case (core.Lambda((so_far, _), _, body), start, _) if has(function, Attribute.FOLDS):
                first = self.of(start, variables)
                step = self.of(body, {so_far: first and _Total(first.largest)})
                return _merged([first, step])
        return None


def _merged(totals: list[_Total | None]) -> _Total | None:
    known = [each for each in totals if each]
    if len(known) < len(totals):
        return None
    spent = frozenset[Binder]().union(*[each.spent for each in known])
    sums = {call: None for each in known for call in each.sums}
    return _Total(max([each.largest for each in known]), spent, tuple(sums))

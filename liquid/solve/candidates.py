"""A κ's candidates, with a bit vector of those that are not yet refuted."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from liquid.logic.qualifiers import inequalities
from liquid.logic.terms import FALSE, Linear, Term

# Candidates that differ only in their bound, `x - y <= k`, are a family; the key is the left side.
# Any other formula is a family of its own, which counts as 0 when it holds and has the bound 0.
Parts = tuple[tuple[Term, int], ...]
Families = Mapping[Parts, Iterable[int]]

MIN_TO_REDUCE = 6


def families_of(formulas: Iterable[Term]) -> dict[Parts, set[int]]:
    families: dict[Parts, set[int]] = defaultdict(set)
    for part in (each for formula in formulas for each in inequalities(formula)):
        if isinstance(part, Linear):
            families[tuple(part.parts)].add(part.constant)
        elif part is not FALSE:
            families[((part, 1),)].add(0)
    return families


def _formula(parts: Parts, bound: int) -> Term:
    irregular = parts[0][0].is_bool
    return parts[0][0] if irregular else Linear("<=", parts, bound)


def _edge(parts: Parts) -> tuple[str, str] | None:
    """`x` and `y`, if the family bounds `x - y`. The empty name stands for zero."""
    ends = {coefficient: term.text for term, coefficient in parts}
    if len(ends) < len(parts) or not ends.keys() <= {1, -1} or parts[0][0].is_bool:
        return None
    return ends.get(1, ""), ends.get(-1, "")


class Candidates:
    """Bit 0 is `false`. Then comes each family, from its strongest member to its weakest."""

    def __init__(self, families: Families) -> None:
        self._members: list[tuple[Parts, list[int], int]] = [((), [], 0)]
        firsts = ["1"]
        for parts, unsorted in families.items():
            bounds = sorted(unsorted)
            self._members += [(parts, bounds, index) for index in range(len(bounds))]
            firsts.append("1".ljust(len(bounds), "0") if bounds else "")
        self._firsts = int("".join(firsts)[::-1], 2)
        self._edges = cache(lambda bit: _edge(self._members[bit][0]))
        self._formulas: dict[int, Term] = {0: FALSE}
        self.alive = (1 << len(self._members)) - 1
        self._front = [0]

    def __len__(self) -> int:
        return len(self._members)

    @property
    def is_false(self) -> bool:
        return bool(self.alive & 1)

    def strongest(self) -> list[Term]:
        """Formulas whose conjunction is the current solution."""
        return [self._formulas.get(bit) or self.formula(bit) for bit in self._front]

    def reduced(self) -> list[Term]:
        """The same solution, without each bound on a difference that two others add up to. Early
        solutions relate every pair of variables, and Z3 takes time for each conjunct."""
        if len(self._front) < MIN_TO_REDUCE:
            return self.strongest()
        most: dict[str, dict[str, int]] = defaultdict(dict)
        edges = [self._edges(bit) for bit in self._front]
        for bit, edge in zip(self._front, edges, strict=True):
            if edge:
                _, bounds, index = self._members[bit]
                most[edge[0]][edge[1]] = bounds[index]
        kept = []
        for bit, edge in zip(self._front[::-1], edges[::-1], strict=True):
            if edge:
                onward, end = most[edge[0]], edge[1]
                bound = onward.pop(end)
                for middle, first in onward.items():
                    if (second := most[middle].get(end)) is not None and first + second <= bound:
                        break
                else:
                    onward[end] = bound
                if end not in onward:
                    continue
            kept.append(self._formulas.get(bit) or self.formula(bit))
        return kept[::-1]

    def loosest(self, margin: int) -> list[Term]:
        """For each living family, a formula that is false only well past its last bound."""
        members = [self._members[bit] for bit in self._leaders()]
        return [_formula(parts, bounds[-1] + margin) for parts, bounds, _ in members]

    def formula(self, bit: int) -> Term:
        if bit not in self._formulas:
            parts, bounds, index = self._members[bit]
            self._formulas[bit] = _formula(parts, bounds[index])
        return self._formulas[bit]

    def probes(self) -> list[Term]:
        """The terms whose values decide the candidates that are alive."""
        members = self._members
        return list({term: None for bit in self._leaders() for term, _ in members[bit][0]})

    def refute(self, model: Mapping[Term, int]) -> None:
        """Drop every candidate that is false in the model."""
        dead = 1
        for bit in self._leaders():
            parts, bounds, index = self._members[bit]
            value = 0
            for term, coefficient in parts:
                value += coefficient * model[term]
            if value > bounds[index]:
                dead |= ((1 << (bisect_left(bounds, value) - index)) - 1) << bit
        self._drop(dead)

    def drop_false(self) -> None:
        self._drop(1)

    def _drop(self, dead: int) -> None:
        if self.alive & dead:
            self.alive &= ~dead
            self._front = self._living_leaders()

    def _leaders(self) -> list[int]:
        return self._living_leaders() if self.is_false else self._front

    def _living_leaders(self) -> list[int]:
        """The strongest living member of each family."""
        hidden = self.alive << 1 & ~self._firsts
        digits = bin(self.alive & ~hidden & ~1)[::-1]
        return [bit for bit, digit in enumerate(digits) if digit == "1"]

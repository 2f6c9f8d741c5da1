"""Candidates that follow the flow of values.

Variables are in one class if one flows into the other, perhaps plus a constant. A bound that the
program states of some variables is a candidate for others of the same classes, and variables are
worth relating only if it relates their classes. So a κ gets tens of candidates, not thousands.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, compress, islice, product

from liquid.base.graphs import components
from liquid.logic.horn import KApp, Role, Subject, System
from liquid.logic.origins import Rule
from liquid.logic.qualifiers import inequalities
from liquid.logic.terms import Linear, Term, Var, equal, negate, substitute
from liquid.solve.candidates import Families, Parts

MAX_VARIABLES = 3  # of a bound
MAX_BOUNDS = 8  # of one family: a loop passes them one by one, with some queries for each
MAX_INSTANCES = 24  # of one bound in one κ, the nearest
LARGEST_GAP = 16  # between two variables
LARGEST_BOUND = 2**32  # above it are the machine's limits

_TESTS = (Rule.HOLDS, Rule.FAILS, Rule.CASE, Rule.BOUNDS)
_Shape = tuple[tuple[int, int], ...]  # a class and a coefficient for each variable


class Flows:
    def __init__(self, system: System) -> None:
        self._exact, self._constants = system.exact, system.constants
        self._links: dict[Var, list[Var]] = defaultdict(list)
        self._stated: dict[Linear, bool] = {}  # whether the program tests or needs each
        claims = [goal.claim for goal in system.goals]
        for claim in claims:  # first, so that their bounds are among those that are kept
            self._note(claim, True)
        for step in [each for each in system.steps() if not each.binds]:
            self._note(step.fact, step.origin.rule in _TESTS)
        for clause in system.clauses:
            self._note(clause.head, True)
        groups = components(list(self._links), self._links.__getitem__)
        self._class = {each: number for number, group in enumerate(groups) for each in group}
        self._unequal = {self._class.get(v) for c in claims if c.op == "not" for v in c.variables}
        self._related: set[frozenset[int]] = set()
        self._bounds: dict[_Shape, list[int]] = defaultdict(list)
        self._shapes: dict[int, list[_Shape]] = defaultdict(list)  # those that have each class
        for atom in self._stated:
            classes = {self._class.get(each, -1) for each in atom.variables}
            self._related.update(map(frozenset, combinations(classes, 2)))
        for atom in self._tested():
            self._generalise(atom)

    def use_constants(self) -> None:
        """Each constant that flows into a class becomes a bound of it too."""
        for atom in [each for each in self._stated if each.op == "=" and len(each.args) == 1]:
            self._generalise(atom)

    def relevant(self, families: Families) -> dict[Parts, set[int]]:
        """Those that speak of what the program speaks of."""
        return defaultdict(set, {p: set(own) for p, own in families.items() if self._bears(p)})

    def instances(
        self, values: Sequence[Subject], others: Sequence[Subject]
    ) -> dict[Parts, set[int]]:
        """The program's bounds, as far as they can be said of one of the values."""
        own = frozenset[Var]().union(*[term.variables for term in _integers(values)])
        members: dict[int, dict[Term, None]] = defaultdict(dict)
        for term in _integers([*values, *others]):
            for variable in term.variables if len(term.variables) == 1 else ():
                members[self._class.get(variable, -1)][variable] = None
        classes = sorted({self._class.get(each, -1) for each in own})
        found: dict[Parts, set[int]] = defaultdict(set)
        for shape in dict.fromkeys([shape for each in classes for shape in self._shapes[each]]):
            choices = product(*[members[each] for each, _ in shape])
            fitting = (c for c in choices if len(set(c)) == len(c) and not own.isdisjoint(c))
            for chosen in islice(fitting, MAX_INSTANCES):
                parts = [(variable, c) for variable, (_, c) in zip(chosen, shape, strict=True)]
                found[tuple(sorted(parts, key=lambda part: part[0].text))].update(
                    self._bounds[shape]
                )
        return found

    def _bears(self, parts: Parts) -> bool:
        variables = [each for term, _ in parts for each in term.variables if each.is_integer]
        classes = {self._class.get(each, -1 - each.number) for each in variables}
        if parts[0][0].is_bool:
            return classes <= self._unequal
        return all(frozenset(pair) in self._related for pair in combinations(classes, 2))

    def _note(self, fact: Term, is_test: bool) -> None:
        if isinstance(fact, KApp):
            is_operation = fact.kvar.role is Role.OVERFLOW
            pairs = [fact.args] if is_operation else zip(fact.kvar.params, fact.args, strict=True)
            for param, arg in pairs:
                if arg.is_integer:
                    self._note(equal(param, arg), False)
                else:
                    self._note(arg, is_test)
        elif not isinstance(fact, Linear):
            for part in fact.args if fact.is_bool else ():
                self._note(part, is_test)
        elif fact.is_bool and self._constants.isdisjoint(fact.variables):
            self._note_atom(fact, is_test)

    def _note_atom(self, atom: Linear, is_test: bool) -> None:
        for each in atom, substitute(atom, self._exact):
            if isinstance(each, Linear):
                self._stated[each] = is_test or self._stated.get(each, False)
        variables = sorted(atom.variables, key=lambda each: each.number)
        is_copy = atom.op == "=" and len(variables) == 2 and not sum(atom.coefficients)
        for variable in variables:
            self._links[variable] += variables if is_copy else ()
        for term in atom.args:
            if term.op == "ite":
                self._note(term.args[0], is_test)

    def _tested(self) -> Iterator[Linear]:
        """Those bounds, and the same with the values of the variables that are constants."""
        values: dict[Var, Term] = {}
        for atom in self._stated:
            if atom.op == "=" and isinstance(only := atom.args[0], Var) and len(atom.args) == 1:
                values.setdefault(only, Linear("+", (), atom.constant))
        for atom in compress(self._stated, self._stated.values()):
            yield atom
            if isinstance(bound := substitute(atom, values), Linear) and len(bound.args) == 1:
                yield bound

    def _generalise(self, atom: Linear) -> None:
        """Each bound and its negation, also loosened by one: a loop on `i < n` ends at `i <= n`."""
        if len(atom.args) > MAX_VARIABLES or abs(atom.constant) > LARGEST_BOUND:
            return
        if not all(each in self._class for each in atom.args) or _is_step(atom):
            return
        if len(atom.args) > 1 and abs(atom.constant) > LARGEST_GAP:
            return
        sides = inequalities(atom)
        for side in sides if atom.op == "=" else (*sides, *map(negate, sides)):
            assert isinstance(side, Linear)
            shape = tuple(
                sorted([(self._class[v], c) for v, c in side.parts if isinstance(v, Var)])
            )
            for each in dict(shape) if shape not in self._bounds else ():
                self._shapes[each].append(shape)
            bounds = self._bounds[shape]
            for bound in (side.constant, side.constant + 1)[: 1 + (atom.op != "=")]:
                bounds += [bound] * (bound not in bounds and len(bounds) < MAX_BOUNDS)


def _is_step(atom: Linear) -> bool:
    """`x = y + k` says how a value moves, which no invariant does."""
    return atom.op == "=" and len(atom.args) > 1


def _integers(subjects: Sequence[Subject]) -> list[Term]:
    return [term for each in subjects for term in each.measures.values() if term.is_integer]

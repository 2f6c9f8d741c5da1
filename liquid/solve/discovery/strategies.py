"""What to believe of an unknown at first, on each rung of the ladder."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations

from liquid.logic.horn import Subject, Unknown
from liquid.logic.qualifiers import Qualifier
from liquid.logic.sets import is_universal
from liquid.logic.terms import TRUE, Term, Variables, multiply
from liquid.solve.assignment import Beliefs, Case
from liquid.solve.candidates import Candidates, Families, families_of
from liquid.solve.discovery import guesses
from liquid.solve.discovery.hull import Hull
from liquid.solve.discovery.mining import Miner
from liquid.solve.elimination import Premises
from liquid.solve.instantiation import Instantiator, merge

MOST_DIMENSIONS = 16  # of a hull
MOST_FACTORS = 4


class Ladder:
    def __init__(
        self,
        premises: Premises,
        variables: Variables,
        defaults: Sequence[Qualifier],
        supplied: Sequence[Qualifier],
        discover: bool,
    ) -> None:
        self._premises = premises
        self._defaults = defaults
        self._supplied = supplied
        self._miner = Miner(variables) if discover else None
        self._instantiator = Instantiator()

    @property
    def candidates(self) -> int:
        """How many have been made."""
        return self._instantiator.made

    def simple(self, unknown: Unknown) -> Beliefs:
        """The user's qualifiers, and the default and mined ones that relate at most two values."""
        qualifiers = self._qualifiers(unknown, holes=2)
        if not unknown.declared or not self._miner:
            return self.beliefs(qualifiers, unknown.values, _others(unknown))
        # What is declared of a node is most likely all that there is to know of its shape.
        keys = [each for each in unknown.values if not each.inward]
        families = self._instantiator.families(qualifiers, keys, _others(unknown))
        said = [each for each in qualifiers if each.of_node or len(each.holes) == 1]
        merge(families, self._instantiator.families(said, unknown.values, ()))
        return Beliefs([Case(TRUE, Candidates(families))])

    def with_constants(self, unknown: Unknown) -> Beliefs:
        qualifiers = self._qualifiers(unknown, holes=2, constants=True)
        return self.beliefs(qualifiers, unknown.values, _others(unknown))

    def affine(self, unknown: Unknown) -> Beliefs:
        """Also the program's constants, affine equations, and bounds on what a loop conserves."""
        if _is_plain(unknown):
            return self.simple(unknown)
        return Beliefs([self._case(unknown, TRUE, self._wider(unknown))])

    def split(self, unknown: Unknown) -> Beliefs:
        """The same, but apart for each condition that the unknown's clauses branch on."""
        if _is_plain(unknown):
            return self.simple(unknown)
        families = self._wider(unknown)
        formals = self._premises.formals(unknown)
        guards = guesses.guards(unknown, self._premises.clauses[unknown], formals)
        return Beliefs([self._case(unknown, guard, families) for guard in (TRUE, *guards)])

    def products(self, unknown: Unknown) -> Beliefs:
        """Equations in which two of its nearest integers are multiplied, split by case."""
        if _is_plain(unknown):
            return self.simple(unknown)
        own = guesses.integers(unknown.values)
        factors = guesses.integers(unknown.others) or own
        products = [multiply(*pair) for pair in combinations(factors[:MOST_FACTORS], 2)]
        families = self._instantiator.families(
            self._qualifiers(unknown, 2, True), *_described(unknown)
        )
        guards = guesses.guards(
            unknown, self._premises.clauses[unknown], self._premises.formals(unknown)
        )
        return Beliefs([self._case(unknown, each, families, products) for each in (TRUE, *guards)])

    def exhaustive(self, unknown: Unknown) -> Beliefs:
        """All the qualifiers, however many values they relate."""
        qualifiers = self._qualifiers(unknown, holes=None, constants=False)
        return self.beliefs(qualifiers, *_described(unknown))

    def beliefs(
        self, qualifiers: Iterable[Qualifier], values: Sequence[Subject], others: Sequence[Subject]
    ) -> Beliefs:
        return Beliefs(
            [Case(TRUE, Candidates(self._instantiator.families(qualifiers, values, others)))]
        )

    def fits(self, qualifiers: Sequence[Qualifier], unknown: Unknown) -> bool:
        return bool(self._instantiator.families(qualifiers, unknown.values, _others(unknown)))

    def _qualifiers(
        self, unknown: Unknown, holes: int | None, constants: bool = False
    ) -> list[Qualifier]:
        general = list(self._defaults)
        if self._miner:
            general += self._miner.formulas(unknown.region)
            general += self._miner.constants(unknown.region) if constants else []
        return [
            *self._supplied,
            *[each for each in general if not holes or len(each.holes) <= holes],
        ]

    def _wider(self, unknown: Unknown) -> Families:
        values, others = _described(unknown)
        forms = guesses.conserved(unknown, self._premises.clauses[unknown])
        qualifiers = self._qualifiers(unknown, holes=2, constants=True)
        scalings = self._miner.scalings(unknown.region) if self._miner else []
        families = self._instantiator.families([*qualifiers, *scalings], values, others)
        for form in forms:
            merge(families, self._instantiator.families(qualifiers, [form], [*values, *others]))
        return families

    def _case(
        self, unknown: Unknown, guard: Term, families: Families, more: Sequence[Term] = ()
    ) -> Case:
        values, others = _described(unknown)
        own = guesses.integers(values)
        rest = [term for term in guesses.integers(others) if term not in own]
        return Case(
            guard,
            Candidates(families),
            Hull(own, [*more, *rest[:MOST_DIMENSIONS]]) if own else None,
        )


def believing(formulas: Iterable[Term]) -> Beliefs:
    return Beliefs([Case(TRUE, Candidates(families_of(filter(is_universal, formulas))))])


def _is_plain(unknown: Unknown) -> bool:
    """Whether it describes elements that are not numbers, or nodes that are declared."""
    return unknown.declared or (unknown.of_elements and not guesses.integers(unknown.values))


def _others(unknown: Unknown) -> list[Subject]:
    return [*unknown.others, *unknown.ambient()]


def _described(unknown: Unknown) -> tuple[Sequence[Subject], Sequence[Subject]]:
    """A result that is no number can still tell what its arguments were."""
    if guesses.integers(unknown.values):
        return unknown.values, _others(unknown)
    return [*unknown.values, *unknown.others], unknown.ambient()

"""The initial assignment of a κ under each strategy: the candidates that Solve starts from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

from liquid.logic.horn import KVar, Subject
from liquid.logic.qualifiers import Qualifier
from liquid.logic.sets import is_universal
from liquid.logic.terms import TRUE, Term, Variables, multiply
from liquid.solve.assignment import Assignment, Case
from liquid.solve.candidates import Candidates, Families, families_of
from liquid.solve.discovery import guesses
from liquid.solve.discovery.flows import Flows
from liquid.solve.discovery.hull import Hull
from liquid.solve.discovery.mining import Miner
from liquid.solve.elimination import Premises
from liquid.solve.instantiation import Instantiator, merge

MAX_DIMENSIONS = 16  # of a hull
MAX_FACTORS = 4


class Strategies:
    def __init__(
        self,
        premises: Premises,
        variables: Variables,
        defaults: Sequence[Qualifier],
        supplied: Sequence[Qualifier],
        discover: bool,
        flows: Flows | None,
    ) -> None:
        self._flows = flows
        self._premises = premises
        self._defaults = defaults
        self._supplied = supplied
        self._miner = Miner(variables) if discover else None
        self._instantiator = Instantiator()

    @property
    def candidates(self) -> int:
        """How many families of candidates have been made."""
        return self._instantiator.made

    def simple(self, kvar: KVar) -> Assignment:
        """The user's qualifiers, and the default and mined ones that relate at most two values."""
        if self._flows and not kvar.declared:
            return self._along_flows(kvar, self._flows)
        qualifiers = self._qualifiers(kvar, holes=2)
        if not kvar.declared or not self._miner:
            return self.assignment(qualifiers, kvar.values, _others(kvar), kvar.guards)
        # If a `val` refines a constructor, only that refinement relates the constructor's fields.
        keys = [each for each in kvar.values if not each.inward]
        families = self._instantiator.families(qualifiers, keys, _others(kvar))
        said = [each for each in qualifiers if each.of_node or len(each.holes) == 1]
        merge(families, self._instantiator.families(said, kvar.values, ()))
        return Assignment.of(families, kvar.guards)

    def _along_flows(self, kvar: KVar, flows: Flows) -> Assignment:
        described = kvar.values, _others(kvar)
        defaults = [each for each in self._defaults if len(each.holes) <= 2]
        families = flows.relevant(self._instantiator.families(defaults, *described))
        merge(families, flows.instances(*described))
        merge(families, self._instantiator.families(self._supplied, *described))
        return Assignment.of(families, kvar.guards)

    def with_constants(self) -> Callable[[KVar], Assignment]:
        if not self._flows:
            return self._with_all_constants
        self._flows.use_constants()
        return self.simple

    def _with_all_constants(self, kvar: KVar) -> Assignment:
        qualifiers = self._qualifiers(kvar, holes=2, constants=True)
        return self.assignment(qualifiers, kvar.values, _others(kvar), kvar.guards)

    def affine(self, kvar: KVar) -> Assignment:
        """Adds the program's constants, affine equations, and bounds on what a loop conserves."""
        if _is_plain(kvar):
            return self.simple(kvar)
        families = self._wider(kvar)
        return Assignment([_with_hull(kvar, guard, families) for guard in (TRUE, *kvar.guards)])

    def split(self, kvar: KVar) -> Assignment:
        """The affine strategy's candidates, with a separate copy under each branch condition."""
        if _is_plain(kvar):
            return self.simple(kvar)
        return self._by_case(kvar, self._wider(kvar))

    def products(self, kvar: KVar) -> Assignment:
        """Equations in which two of its nearest integers are multiplied, split by case."""
        if _is_plain(kvar):
            return self.simple(kvar)
        own = guesses.integers(kvar.values)
        factors = guesses.integers(kvar.others) or own
        products = [multiply(*pair) for pair in combinations(factors[:MAX_FACTORS], 2)]
        families = self._instantiator.families(self._qualifiers(kvar, 2, True), *_described(kvar))
        return self._by_case(kvar, families, products)

    def exhaustive(self, kvar: KVar) -> Assignment:
        """All the qualifiers, however many values they relate."""
        qualifiers = self._qualifiers(kvar, holes=None, constants=False)
        return self.assignment(qualifiers, *_described(kvar), kvar.guards)

    def assignment(
        self,
        qualifiers: Iterable[Qualifier],
        values: Sequence[Subject],
        others: Sequence[Subject],
        guards: Sequence[Term] = (),
    ) -> Assignment:
        return Assignment.of(self._instantiator.families(qualifiers, values, others), guards)

    def fits(self, qualifiers: Sequence[Qualifier], kvar: KVar) -> bool:
        return bool(self._instantiator.families(qualifiers, kvar.values, _others(kvar)))

    def _qualifiers(
        self, kvar: KVar, holes: int | None, constants: bool = False
    ) -> list[Qualifier]:
        general = list(self._defaults)
        if self._miner:
            general += self._miner.formulas(kvar.region)
            general += self._miner.constants(kvar.region) if constants else []
        return [
            *self._supplied,
            *[each for each in general if not holes or len(each.holes) <= holes],
        ]

    def _wider(self, kvar: KVar) -> Families:
        values, others = _described(kvar)
        forms = guesses.conserved(kvar, self._premises.clauses[kvar], self._premises.exact)
        qualifiers = self._qualifiers(kvar, holes=2, constants=True)
        scalings = self._miner.scalings(kvar.region) if self._miner else []
        families = self._instantiator.families([*qualifiers, *scalings], values, others)
        for form in forms:
            merge(families, self._instantiator.families(qualifiers, [form], [*values, *others]))
        return families

    def _by_case(self, kvar: KVar, families: Families, more: Sequence[Term] = ()) -> Assignment:
        """Splits on the κ's own guards, or else on the conditions that its clauses branch on."""
        if kvar.guards:
            guarded = [Case(guard, Candidates(families)) for guard in kvar.guards]
            return Assignment([_with_hull(kvar, TRUE, families, more), *guarded])
        guards = guesses.guards(kvar, self._premises.clauses[kvar], self._premises.formals(kvar))
        return Assignment([_with_hull(kvar, each, families, more) for each in (TRUE, *guards)])


def assignment_of(kvar: KVar, formulas: Iterable[Term]) -> Assignment:
    return Assignment.of(families_of(filter(is_universal, formulas)), kvar.guards)


def _with_hull(kvar: KVar, guard: Term, families: Families, more: Sequence[Term] = ()) -> Case:
    values, others = _described(kvar)
    own = guesses.integers(values)
    rest = [term for term in guesses.integers(others) if term not in own]
    hull = Hull(own, [*more, *rest[:MAX_DIMENSIONS]]) if own else None
    return Case(guard, Candidates(families), hull)


def _is_plain(kvar: KVar) -> bool:
    """Whether it describes elements that are not numbers, or nodes that are declared."""
    return kvar.declared or (kvar.of_elements and not guesses.integers(kvar.values))


def _others(kvar: KVar) -> list[Subject]:
    return [*kvar.others, *kvar.ambient()]


def _described(kvar: KVar) -> tuple[Sequence[Subject], Sequence[Subject]]:
    """The subjects that may be `v`, and the rest. If the value has no integer measure, the other
    parameters may be `v` too: a boolean result can tell what the arguments were."""
    if guesses.integers(kvar.values):
        return kvar.values, _others(kvar)
    return [*kvar.values, *kvar.others], kvar.ambient()

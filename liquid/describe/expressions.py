"""The type of an expression: what holds of its value on every path, in every copy of the code."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence

from liquid.base.record import Record
from liquid.describe.limits import formula
from liquid.describe.signatures import Signatures, Use, reading_order
from liquid.describe.values import defining, solve_for_types
from liquid.describe.vocabulary import Vocabulary
from liquid.driver.program import Problem
from liquid.logic import terms
from liquid.logic.horn import Context, KApp, Subject
from liquid.logic.notation import fuse_equalities
from liquid.logic.qualifiers import Qualifier, inequalities
from liquid.logic.terms import Linear, Term, Var, conjoin, conjuncts, equal, substitute, subterms
from liquid.refine.types import OPAQUE, Data, Recursive, Scalar, Tuple, Value, exactly, subjects
from liquid.solve.solver import Strategy
from liquid.typed.types import Type, TypeVar

MAX_PROPOSERS = 4  # of the copies; each fact must still hold in them all
LARGEST_FACT = 12  # in subterms


class Seen(Record):
    """A value on one path, and the values of the variables that have a name there."""

    value: Value
    context: Context
    named: dict[str, Value]


class _Copy(Record):
    """A path on which each name has a variable, which is the same on all the paths."""

    defined: dict[Var, Term]
    around: Context  # it defines the variables of the names in sight
    context: Context  # and this those of the value too
    own: list[Subject]
    others: list[Subject]


class SeenTypes:
    """Prints the types of recorded values. `strategies` are those that the verdict needed."""

    def __init__(
        self, problem: Problem, compared: Collection[TypeVar], strategies: Collection[Strategy]
    ) -> None:
        self._variables = problem.constraints.system.variables
        self._vocabulary = Vocabulary(problem.constraints, compared)
        self._qualifiers = [each for each in problem.defaults if len(each.holes) <= 2]
        self._solver = problem.solver()
        self._discovered = solve_for_types(self._solver, strategies)

    def show(self, recorded: Sequence[Seen], type: Type) -> str | None:
        """The type of the recorded values, or None if no run gets there."""
        alive = self._solver.reachable([each.context for each in recorded])
        recorded = [each for each in recorded if each.context in alive]
        if not recorded:
            return None
        signatures = Signatures(self._vocabulary, self._solution, self._solver.irredundant)
        bases = {
            signatures.show(exactly(each.value), type, each.context, self._outer_names(each))
            for each in recorded
        }
        base = bases.pop() if len(bases) == 1 else signatures.plain(type)
        own = "v'" if "v" in recorded[0].named else "v"
        predicate = self._predicate(recorded, own)
        return f"{{{own}:{base} | {predicate}}}" if predicate else base

    def _outer_names(self, seen: Seen) -> dict[Var, str]:
        """A nested refinement has a `v` of its own."""
        values = [(name, value) for name, value in seen.named.items() if name != "v"]
        return dict([pair for n, value in values for pair in self._vocabulary.nameable(value, n)])

    def _solution(self, use: Use) -> list[Term]:
        """What is known of a type variable's values may be an accident of their instance."""
        kvar = use.fact.kvar
        generic = {
            term
            for subject in (*kvar.values, *kvar.others, *kvar.ambient())
            for measure, term in subject.measures.items()
            if measure.startswith("'")
        }
        found = [*self._solver.solution(kvar), *self._discovered.get(kvar, ())]
        return [each for each in found if generic.isdisjoint(each.variables) and use.is_usual(each)]

    def _predicate(self, recorded: Sequence[Seen], own: str) -> str:
        shared: dict[tuple[str, str], Var] = {}
        names: dict[Var, str] = {}
        copies = [self._copy(each, own, shared, names) for each in recorded]
        sayable = set(names).intersection(*[each.defined for each in copies])
        values = sayable.intersection([t for each in copies[0].own for t in each.measures.values()])
        proposed = [
            fact
            for copy in (copies[:MAX_PROPOSERS] if values else ())
            for fact in self._proposed(copy)
            if fact.variables <= sayable and fact.variables & values
        ]
        facts = [
            fact
            for fact in dict.fromkeys(proposed)
            if not any(self._solver.irredundant([fact], each.context) for each in copies)
        ]
        facts = sorted(self._essential(facts, values, copies), key=reading_order(list(values)))
        return formula(facts, names) if facts else ""

    def _copy(
        self, seen: Seen, own: str, shared: dict[tuple[str, str], Var], names: dict[Var, str]
    ) -> _Copy:
        defined: dict[Var, Term] = {}

        def named(value: Value, name: str) -> list[Subject]:
            def variable(part: str, term: Term) -> Var:
                key = f"{name}{part}", "bool" if term.is_bool else "set" if term.is_set else "int"
                if key not in shared:
                    shared[key] = self._variables.for_term(term)
                    shared[key].low = shared[key].high = shared[key].limits = None
                defined[shared[key]] = term
                return shared[key]

            general = _generalised(value, "", variable)
            names.update(self._vocabulary.nameable(general, name))
            return subjects(general, name)

        others = [s for name, value in seen.named.items() for s in named(value, name)][::-1]
        around = defining(self._strengthened(seen.context), defined)
        before = set(defined)
        subject = named(seen.value, own)
        context = defining(around, {v: t for v, t in defined.items() if v not in before})
        return _Copy(defined, around, context, subject, others)

    def _strengthened(self, context: Context) -> Context:
        """Adds to the context what the later strategies found about its κs."""
        facts = [
            substitute(each, step.fact.actuals)
            for step in (context.ancestry() if self._discovered else ())
            if isinstance(step.fact, KApp)
            for each in self._discovered.get(step.fact.kvar, ())
        ]
        return context.assume(conjoin(facts))

    def _proposed(self, copy: _Copy) -> list[Term]:
        """The qualifiers, the value's own terms, and the guards and invariants on the way here."""
        pairs = [(term, each) for each, term in copy.defined.items() if isinstance(term, Var)]
        own = [t for each in copy.own for t in each.measures.values() if isinstance(t, Var)]
        by_others: dict[Var, Term] = {term: each for term, each in pairs if each not in own}
        guesses = [equal(each, substitute(copy.defined[each], by_others)) for each in own]
        if by_own := {term: each for term, each in pairs if each in own}:
            guesses += [
                substitute(fact, by_others | by_own)
                for step in copy.around.ancestry()
                if not step.fact.variables.isdisjoint(by_own)
                for fact in self._stated(step.fact)
            ]
        simple = [
            Qualifier(part, ())
            for guess in guesses
            if guess.variables <= copy.defined.keys() and len(subterms(guess)) <= LARGEST_FACT
            for part in (inequalities(guess) if _is_linear(guess) else [guess])
        ]
        qualifiers = [*simple, *self._qualifiers]
        return self._solver.implied(copy.context, qualifiers, copy.own, copy.others)

    def _stated(self, fact: Term) -> Sequence[Term]:
        if not isinstance(fact, KApp):
            return conjuncts(fact)
        return [substitute(each, fact.actuals) for each in self._solver.solution(fact.kvar)]

    def _essential(self, facts: list[Term], values: set[Var], copies: list[_Copy]) -> list[Term]:
        """Equations, constant bounds and other relations are each worth reading, even if one kind
        implies another. Within a kind, what follows from the rest on every path is left out."""
        facts = sorted(fuse_equalities(facts), key=lambda f: (len(f.variables), len(subterms(f))))
        equations = [each for each in facts if each.op in ("=", "iff", "same")]
        bounds = [each for each in facts if each not in equations and len(each.variables) == 1]
        relations = [each for each in facts if each not in equations and each not in bounds]

        def needed(among: list[Term], given: list[Term], contexts: list[Context]) -> list[Term]:
            kept = {
                fact
                for context in (contexts if among else ())
                for fact in self._solver.irredundant(
                    among, context.bind(terms.in_order(values)).assume(conjoin([*given, *lengths]))
                )
            }
            return [each for each in among if each in kept]

        lengths = [f for c in copies[:1] for s in (*c.own, *c.others) for f in _evident(s)]
        mentioned = frozenset[Var]().union(*[each.variables for each in (*facts, *lengths)])
        nowhere = [self._solver.root.bind(terms.in_order(mentioned - values))]
        paths = [each.around for each in copies]
        equations = needed(equations, [], paths)
        bounds = needed(bounds, equations, nowhere)
        constants = [each for each in equations if len(each.variables) == 1]
        relations = needed(needed(relations, equations, nowhere), [*constants, *bounds], paths)
        return [*equations, *bounds, *relations]


def _generalised(value: Value, part: str, variable: Callable[[str, Term], Var]) -> Value:
    """With a variable for each term. A type variable's values are left out, as above."""
    match value:
        case Scalar(term, None):
            return Scalar(variable(part, term))
        case Tuple(items, fields):
            labels = fields or range(len(items))
            parts = zip(items, labels, strict=True)
            return Tuple(
                tuple([_generalised(v, f"{part}#{k}", variable) for v, k in parts]), fields
            )
        case Data(decl, measures) | Recursive(decl, measures):
            own = {k: variable(f"{part}#{id(decl)} {k}", term) for k, term in measures.items()}
            if "tag" in own:
                own["tag"].cases = tuple([each.name for each in decl.constructors or ()])
            return Data(decl, dict(own), {})
    return OPAQUE


def _evident(subject: Subject) -> Iterator[Term]:
    """What goes without saying of a length or a tag."""
    for measure, term in subject.measures.items():
        if measure in ("len", "tag") or measure.startswith("dim"):
            yield terms.at_most(terms.ZERO, term)
        if isinstance(term, Var) and term.cases:
            yield terms.less(term, terms.number(len(term.cases)))


def _is_linear(fact: Term) -> bool:
    return isinstance(fact, Linear) and all(isinstance(atom, Var) for atom in fact.args)

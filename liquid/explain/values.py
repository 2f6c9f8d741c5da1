"""The inferred types of a program's module-level values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from liquid.explain.signatures import Signatures, nameable
from liquid.logic.horn import Subject
from liquid.logic.qualifiers import Qualifier
from liquid.logic.terms import Term, Var, Variables, conjoin, constant_value, equal
from liquid.ml.typed import Binder
from liquid.ml.types import Type
from liquid.refine.generate import Constraints, Inferred
from liquid.refine.types import Data, Refined, Scalar, Tuple, Value, subjects
from liquid.solve.solver import Solver

MOST_NEIGHBOURS = 24


def refined_types(
    values: Iterable[tuple[Binder, Type]],
    constraints: Constraints,
    solver: Solver,
    qualifiers: Sequence[Qualifier],
) -> Iterator[str]:
    """A type may mention the values before it, so they come in the order of their definitions."""
    signatures = Signatures(solver.solution, solver.irredundant)
    names: dict[Var, str] = {}
    earlier: list[Subject] = []
    simple = [qualifier for qualifier in qualifiers if len(qualifier.holes) <= 2]
    for binder, type in values:
        inferred = constraints.values[binder]
        neighbours = earlier[: -MOST_NEIGHBOURS - 1 : -1]
        general = _generalise(inferred, constraints.system.variables, solver, simple, neighbours)
        yield signatures.show(general, type, inferred.context, names)
        names = dict(nameable(inferred.value, binder.name)) | names
        earlier += [s for s in subjects(inferred.value, binder.name) if not _is_constant(s)]


def _generalise(
    inferred: Inferred,
    variables: Variables,
    solver: Solver,
    qualifiers: Sequence[Qualifier],
    neighbours: Sequence[Subject],
) -> Refined:
    """A type for a value: its terms become binders, of which the qualifiers say what they can."""
    terms: dict[Var, Term] = {}

    def binder(term: Term, low: int | None = None) -> Var:
        variable = (
            variables.like(term) if isinstance(term, Var) else variables.fresh(term.is_bool, low)
        )
        terms[variable] = term
        return variable

    def shape(value: Value) -> Value:
        match value:
            case Scalar(term, generic):
                return Scalar(binder(term), generic)
            case Tuple(items, fields):
                return Tuple(tuple([shape(item) for item in items]), fields)
            case Data(decl, measures, slots, family):
                general: dict[str, Term] = {k: binder(term, 0) for k, term in measures.items()}
                if isinstance(tag := general.get("tag"), Var):
                    tag.cases = tuple([each.name for each in decl.constructors or ()])
                return Data(decl, general, slots, family)
        return value

    general = shape(inferred.value)
    if not terms:
        return Refined((), (), general)
    equations = [equal(variable, term) for variable, term in terms.items()]
    context = inferred.context.bind(list(terms)).assume(conjoin(equations))
    exact = [Qualifier(equation, ()) for equation in equations]
    facts = solver.implied(context, [*exact, *qualifiers], subjects(general, "v"), neighbours)
    return Refined(tuple(terms), tuple(facts), general)


def _is_constant(subject: Subject) -> bool:
    return all(constant_value(term) is not None for term in subject.facets.values())

"""From the qualifiers that people write to the solver's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, product

from liquid.diagnostics import InputError
from liquid.logic.qualifiers import ORDERED, SIZE, Hole, Qualifier
from liquid.logic.terms import Term, Var, Variables, equal, number
from liquid.refine.formulas import Sort, Translator, error
from liquid.refine.measures import measure_named
from liquid.syntax import formulas as syntax
from liquid.syntax.formulas import Formula, QualifierDecl

MOST_PLACEHOLDERS = 6
MOST_ALTERNATIVES = 10_000
_SORTS = {"int": "int", "char": "int", "bool": "bool"}


class UnknownName(InputError):
    """A qualifier that mentions something unknown is left out, with a warning."""


def compile_qualifier(
    decl: QualifierDecl, constants: Sequence[int], variables: Variables
) -> list[Qualifier]:
    """One qualifier for each way of making the declaration's choices."""
    bodies = list(islice(_alternatives(decl.body, constants), MOST_ALTERNATIVES + 1))
    if len(bodies) > MOST_ALTERNATIVES:
        raise InputError(f"this qualifier has more than {MOST_ALTERNATIVES} variants", decl.span)
    pattern = _Pattern(decl, variables)
    return [pattern.qualifier(body) for body in bodies]


def names_in(formula: Formula) -> set[str]:
    match formula:
        case syntax.Name(name):
            return {name}
        case syntax.Choice(parts) | syntax.Call(_, parts):
            pass
        case syntax.Unary(_, only) | syntax.Projection(only):
            parts = (only,)
        case syntax.Binary(_, left, right):
            parts = (left, right)
        case syntax.Conditional(condition, then, otherwise):
            parts = (condition, then, otherwise)
        case _:
            parts = ()
    return set[str]().union(*map(names_in, parts))


def _alternatives(formula: Formula, constants: Sequence[int]) -> Iterator[Formula]:
    def each(*parts: Formula) -> Iterator[tuple[Formula, ...]]:
        return product(*[islice(_alternatives(p, constants), MOST_ALTERNATIVES + 1) for p in parts])

    span = formula.span
    match formula:
        case syntax.AnyConstant():
            yield from (syntax.Literal(constant, span) for constant in constants)
        case syntax.Choice(items):
            yield from (choice for item in items for (choice,) in each(item))
        case syntax.Unary(operator, operand):
            yield from (syntax.Unary(operator, only, span) for (only,) in each(operand))
        case syntax.Binary(operators, left, right):
            for first, second in each(left, right):
                yield from (syntax.Binary((op,), first, second, span) for op in operators)
        case syntax.Conditional(condition, then, otherwise):
            yield from (
                syntax.Conditional(c, t, e, span) for c, t, e in each(condition, then, otherwise)
            )
        case syntax.Call(function, args):
            yield from (syntax.Call(function, chosen, span) for chosen in each(*args))
        case syntax.Projection(record, field):
            yield from (syntax.Projection(only, field, span) for (only,) in each(record))
        case _:
            yield formula


_Key = tuple[bool, str | None, object]  # whether it is `v`, the name it needs, and which hole it is


class _Pattern(Translator):
    """A name or placeholder has whatever sort its place in the formula asks for."""

    def __init__(self, decl: QualifierDecl, variables: Variables) -> None:
        self._decl = decl
        self._supply = variables
        self._variables: dict[tuple[_Key, str], Var] = {}
        self._holes: dict[_Key, dict[str, Var]] = {}

    def qualifier(self, body: Formula) -> Qualifier:
        self._holes = {}
        formula = self.term(body, "bool")
        if len(self._holes) > MOST_PLACEHOLDERS + 1:
            message = f"this qualifier has more than {MOST_PLACEHOLDERS} placeholders and names"
            raise InputError(message, self._decl.span)
        facets = {facet for hole in self._holes.values() for facet in hole}
        common = ORDERED if facets == {ORDERED} else "int"  # one integer makes them all integers
        holes = [
            Hole(tuple([(common if f == ORDERED else f, var) for f, var in hole.items()]), *key[:2])
            for key, hole in self._holes.items()
        ]
        return Qualifier(formula, tuple(holes))

    def default_sort(self) -> Sort:
        return ORDERED

    def sort_of_scalar(self, formula: Formula) -> Sort | None:
        name = formula.name if isinstance(formula, syntax.Placeholder) else None
        return _SORTS.get(dict(self._decl.sorts).get(name or "", ""))

    def scalar(self, formula: Formula, sort: Sort) -> Term:
        return self._hole(formula, str(sort))

    def measure(self, operand: Formula, function: str, whole: Formula) -> Term:
        facet = SIZE if function == SIZE else measure_named(function)
        if facet is None:
            raise UnknownName(f"`{function}` is not a measure", whole.span)
        return self._hole(operand, facet)

    def is_constructor(self, operand: Formula, name: str, whole: Formula) -> Term:
        cases = next((each.cases for each in self._supply.all if name in each.cases), None)
        if cases is None:
            raise UnknownName(f"no value has the constructor `{name}`", whole.span)
        return equal(self._hole(operand, "tag"), number(cases.index(name)))

    def _hole(self, formula: Formula, facet: str) -> Var:
        key = self._key(formula)
        if (key, facet) not in self._variables:
            self._variables[key, facet] = self._supply.fresh(facet == "bool")
        return self._holes.setdefault(key, {}).setdefault(facet, self._variables[key, facet])

    def _key(self, formula: Formula) -> _Key:
        match formula:
            case syntax.Name(name):
                return (True, None, None) if name == self._decl.value else (False, name, None)
            case syntax.Placeholder(name):
                return False, None, name or formula
            case syntax.Projection(record, field):
                is_value, name, identity = self._key(record)
                return is_value, f"{name or ''}.{field}", identity
            case syntax.Call(function):
                raise UnknownName(f"`{function}` is not a measure", formula.span)
        raise error(formula, "cannot stand here: a name or a placeholder is needed")

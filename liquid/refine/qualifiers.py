"""From the qualifiers that people write to the solver's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, product

from liquid.base.diagnostics import InputError
from liquid.logic.qualifiers import FLAG, ORDERED, SET, SIZE, Hole, Qualifier
from liquid.logic.terms import Term, Var, Variables, equal, number
from liquid.refine.data.tracked import TrackedMeasures
from liquid.refine.formulas import Sort, Translator, error
from liquid.syntax import formulas as syntax
from liquid.syntax.formulas import Formula, QualifierDecl
from liquid.typed.walk import nodes

MAX_PLACEHOLDERS = 6
MAX_ALTERNATIVES = 10_000
_SORTS = {"int": "int", "char": "int", "bool": "bool"}
_EACH = "each"  # one integer measure of the program, the same throughout the qualifier
_WILDCARDS = {"size": {SIZE: "int"}, "set": {SET: "set"}}  # each stands for many measures


class UnknownName(InputError):
    """A qualifier that mentions something unknown is left out, with a warning."""


def compile_qualifier(
    decl: QualifierDecl, constants: Sequence[int], variables: Variables, measures: TrackedMeasures
) -> list[Qualifier]:
    """One qualifier for each way of making the declaration's choices."""
    bodies = list(islice(_alternatives(decl.body, constants), MAX_ALTERNATIVES + 1))
    if len(bodies) > MAX_ALTERNATIVES:
        raise InputError(f"this qualifier has more than {MAX_ALTERNATIVES} variants", decl.span)
    varies = any(isinstance(each, syntax.Call) and each.function == _EACH for each in nodes(decl))
    sizes = measures.sizes if varies and not measures.meanings(_EACH) else [""]
    patterns = [_Pattern(decl, variables, measures, size) for size in sizes]
    return [pattern.qualifier(body) for pattern in patterns for body in bodies]


def _alternatives(formula: Formula, constants: Sequence[int]) -> Iterator[Formula]:
    def each(*parts: Formula) -> Iterator[tuple[Formula, ...]]:
        return product(*[islice(_alternatives(p, constants), MAX_ALTERNATIVES + 1) for p in parts])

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
            for c, t, e in each(condition, then, otherwise):
                yield syntax.Conditional(c, t, e, span)
        case syntax.Call(function, args):
            yield from (syntax.Call(function, chosen, span) for chosen in each(*args))
        case syntax.Projection(record, field):
            yield from (syntax.Projection(only, field, span) for (only,) in each(record))
        case _:
            yield formula


_Key = tuple[bool, str | None, object]  # whether it is `v`, the name it needs, and which hole it is


class _Pattern(Translator):
    """A name or placeholder has whatever sort its place in the formula asks for."""

    default_sort = ORDERED

    def __init__(
        self, decl: QualifierDecl, variables: Variables, measures: TrackedMeasures, size: str
    ) -> None:
        self._decl, self._supply, self._measures, self._size = decl, variables, measures, size
        self._variables: dict[tuple[_Key, str], Var] = {}  # shared by the variants
        self._holes: dict[_Key, dict[str, Var]] = {}

    def qualifier(self, body: Formula) -> Qualifier:
        self._holes = {}
        formula = self.term(body, "bool")
        if len(self._holes) > MAX_PLACEHOLDERS + 1:
            message = f"this qualifier has more than {MAX_PLACEHOLDERS} placeholders and names"
            raise InputError(message, self._decl.span)
        measures = {measure for hole in self._holes.values() for measure in hole}
        sets = any(each.is_set for each in formula.variables)
        common = ORDERED if measures == {ORDERED} or sets else "int"  # one integer makes all so
        holes = [
            Hole(tuple([(common if f == ORDERED else f, var) for f, var in hole.items()]), *key[:2])
            for key, hole in self._holes.items()
        ]
        return Qualifier(formula, tuple(holes))

    def sort_of_scalar(self, formula: Formula) -> Sort | None:
        name = formula.name if isinstance(formula, syntax.Placeholder) else None
        return _SORTS.get(dict(self._decl.sorts).get(name or "", ""))

    def scalar(self, formula: Formula, sort: Sort) -> Term:
        return self._hole(formula, {"bool": FLAG, "set": SET}.get(str(sort), str(sort)), sort)

    def sort_of_measure(self, operand: Formula, function: str, whole: Formula) -> Sort | None:
        sort = next(iter(self._meanings(function, whole).values()))
        return ORDERED if sort == "element" else sort

    def measure(self, operand: Formula, function: str, whole: Formula, sort: Sort) -> Term:
        return self._hole(operand, "|".join(self._meanings(function, whole)), sort)

    def _meanings(self, function: str, whole: Formula) -> dict[str, str]:
        if function == _EACH and self._size:
            return {self._size: "int"}
        found = self._measures.meanings(function)
        if function in _WILDCARDS and {*found.values()} <= {*_WILDCARDS[function].values()}:
            return _WILDCARDS[function]
        if not found:
            raise UnknownName(self._measures.complaint(function), whole.span)
        return found

    def is_constructor(self, operand: Formula, name: str, whole: Formula) -> Term:
        cases = next((each.cases for each in self._supply.all if name in each.cases), None)
        if cases is None:
            raise UnknownName(f"no value has the constructor `{name}`", whole.span)
        return equal(self._hole(operand, "tag"), number(cases.index(name)))

    def _hole(self, formula: Formula, measure: str, sort: Sort = "int") -> Var:
        key = self._key(formula)
        if (key, measure) not in self._variables:
            fresh = self._supply.set() if sort == "set" else self._supply.fresh(sort == "bool")
            self._variables[key, measure] = fresh
        return self._holes.setdefault(key, {}).setdefault(measure, self._variables[key, measure])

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

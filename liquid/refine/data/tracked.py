"""Which of the program's own measures travel with values, and under what names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable

from liquid.base.graphs import reachable
from liquid.core.measures import Measures
from liquid.logic.qualifiers import ELEMENT
from liquid.logic.terms import Var, Variables
from liquid.refine.data.measures import measure_named
from liquid.refine.rules.growth import measure_bound
from liquid.syntax import formulas as syntax
from liquid.typed.tree import Binder, Measure, MeasureCase
from liquid.typed.types import CONS, LIST, Constructor, TypeDecl
from liquid.typed.walk import nodes

MAX_UNASKED = 6  # measures of one type that no annotation mentions


class TrackedMeasures:
    """Each measure costs a variable for every value of its type, so a function of the program
    counts only if an annotation mentions it, or if `everything` is worth trying."""

    def __init__(
        self, measures: Measures, mentioned: Collection[str], everything: bool, huge_runs: bool
    ) -> None:
        self._measures = measures
        self._huge_runs = huge_runs
        self.declared = measures.declared
        self._keys: dict[Measure, str] = {}
        self.of: dict[TypeDecl, dict[str, Measure]] = {}
        chosen = [*measures.declared, *self._called(mentioned)]
        self.asked = frozenset(self.with_their_parts(chosen))
        counts = Counter[TypeDecl]()
        for measure in measures.all if everything else ():
            if "#" not in measure.name and counts[measure.decl] < MAX_UNASKED:
                counts[measure.decl] += 1
                chosen.append(measure)
        chosen = self.with_their_parts(chosen)
        exempt = [_but_for_the_root(measure) for measure in chosen if everything]
        for measure in [*chosen, *filter(None, exempt)]:
            if _is_length(measure):
                self._keys[measure] = "len"
                continue
            # A space keeps it apart from a built-in measure, to which the rules give a meaning.
            taken = measure.name in ("int", "bool", measure_named(measure.name))
            key = ELEMENT * (measure.sort == "element") + measure.name + " " * taken
            self._keys[measure] = key
            self.of.setdefault(measure.decl, {})[key] = measure

    def named(self, name: str, decl: TypeDecl) -> str | None:
        """The key of the measure that a formula means by the name, of a value of that type."""
        measure = self._measures.named(name, decl) if self._keys else None
        return self._keys.get(measure) if measure else measure_named(name)

    def meanings(self, name: str) -> dict[str, str]:
        """The keys of all the measures that the name may mean, with their sorts."""
        built_in = measure_named(name)
        found = {built_in: "int"} if built_in else {}
        for decl in dict.fromkeys([measure.decl for measure in self._keys]):
            if (measure := self._measures.named(name, decl)) and measure in self._keys:
                found[self._keys[measure]] = measure.sort
        return found

    def selected_by(self, function: Binder) -> str | None:
        """The measure that a function returns, if it only picks a field or a constant."""
        own = self._measures.of_function(function) if self.of else None
        if own is None or own.sort == "element" or None in (picks := _picks(own)):
            return None
        others = self.of.get(own.decl, {}).items()
        return next((key for key, m in others if m.sort == own.sort and _picks(m) == picks), None)

    @property
    def sizes(self) -> list[str]:
        """The integer measures that a user can name."""
        named = [(f, m) for own in self.of.values() for f, m in own.items() if "#" not in f]
        return list({key: None for key, measure in named if measure.sort == "int"})

    def complaint(self, name: str) -> str:
        obstacle = self._measures.obstacle(name)
        return f"`{name}` is not a measure" + (f": {obstacle}" if obstacle else "")

    def fresh(self, decl: TypeDecl, variables: Variables) -> dict[str, Var]:
        found = {}
        for key, measure in self.of.get(decl, {}).items():
            sort = measure.sort
            if sort == "int" and not self._huge_runs and (most := measure_bound(measure)):
                found[key] = variables.fresh(False, -most, most)
            else:
                found[key] = variables.set() if sort == "set" else variables.fresh(sort == "bool")
            found[key].measure = key
        return found

    def cached_fields(self, head: Constructor) -> set[int]:
        """The fields that an integer measure adds up or returns as they are, such as a height."""
        found = set()
        for measure in self.of[head.owner].values():
            case = measure.cases[head]
            is_size = measure.sort == "int" and "#" not in measure.name
            terms = _operands(case.body, "+") if is_size else []
            if not any(isinstance(term, syntax.Call) for term in terms):
                names = {term.name for term in terms if isinstance(term, syntax.Name)}
                found |= {index for index, name in enumerate(case.names) if name in names}
        return found

    def with_their_parts(self, measures: Iterable[Measure]) -> list[Measure]:
        """The measures, and all those that their cases apply."""
        return reachable(measures, lambda m: self._called(functions_in(tuple(m.cases.values()))))

    def _called(self, names: Collection[str]) -> list[Measure]:
        every = self._measures.all if names else ()
        return [m for m in every if any(self._measures.named(name, m.decl) is m for name in names)]


def functions_in(trees: object) -> set[str]:
    """The names that the formulas in the trees apply."""
    return {node.function for node in nodes(trees) if isinstance(node, syntax.Call)}


def _operands(formula: syntax.Formula, operator: str) -> list[syntax.Formula]:
    """`a`, `b` and `c`, of `a + b + c`."""
    if isinstance(formula, syntax.Binary) and formula.operators == (operator,):
        return _operands(formula.left, operator) + _operands(formula.right, operator)
    return [formula]


def _picks(measure: Measure) -> list[object]:
    """For each constructor, the constant or the number of the field that it gives, or None."""
    found: list[object] = []
    for head in measure.decl.constructors or ():
        case = measure.cases[head]
        match case.body:
            case syntax.Literal(value):
                found.append(str(value))
            case syntax.Name(name) if name in case.names:
                found.append(case.names.index(name))
            case _:
                found.append(None)
    return found


def _but_for_the_root(measure: Measure) -> Measure | None:
    """The measure that says a property of the subtrees only: rebalancing breaks it at the root."""
    cases, differs = {}, False
    for head, case in measure.cases.items() if measure.decl is not LIST else ():
        parts = _operands(case.body, "&&")
        own = [p for p in parts if isinstance(p, syntax.Call) and p.function == measure.name]
        body: syntax.Formula = syntax.Literal(True, measure.span)
        for call in own:
            body = syntax.Binary(("&&",), body, call, measure.span)
        differs |= 0 < len(own) < len(parts)
        cases[head] = MeasureCase(case.names, body)
    below = Measure(f"{measure.name}#below", measure.decl, "bool", cases, measure.span)
    return below if differs else None


def _is_length(measure: Measure) -> bool:
    """Whether it defines the length of lists, and so can use all that the library says of that."""
    if measure.decl is not LIST:
        return False
    (empty,) = [case.body for head, case in measure.cases.items() if head is not CONS]
    case = measure.cases[CONS]
    match empty, case.body:
        case syntax.Literal(0), (
            syntax.Binary(("+",), syntax.Literal(1), syntax.Call(name, (syntax.Name(tail),)))
            | syntax.Binary(("+",), syntax.Call(name, (syntax.Name(tail),)), syntax.Literal(1))
        ):
            return name == measure.name and tail == case.names[1]
    return False

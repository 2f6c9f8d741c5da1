"""Which of the program's own measures travel with values, and under what names."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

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
        self.of: dict[TypeDecl, dict[str, Measure]] = defaultdict(dict)
        chosen = [*measures.declared, *self._called(mentioned)]
        self.asked = frozenset(self.with_their_parts(chosen))
        counts = Counter[TypeDecl]()
        for measure in (
            [each for each in measures.all if "#" not in each.name] if everything else ()
        ):
            counts[measure.decl] += 1
            chosen += [measure] * (counts[measure.decl] <= MAX_UNASKED)
        chosen = self.with_their_parts(chosen)
        exempt = [_but_for_the_root(measure) for measure in chosen if everything]
        for measure in [*chosen, *filter(None, exempt)]:
            if _is_length(measure):
                self._keys[measure] = "len"
                continue
            # A space keeps it apart from a built-in facet, to which the rules give a meaning.
            taken = measure.name in ("int", "bool", measure_named(measure.name))
            key = ELEMENT * (measure.sort == "element") + measure.name + " " * taken
            self._keys[measure] = key
            self.of[measure.decl][key] = measure
        self.of = dict(self.of)

    def named(self, name: str, decl: TypeDecl) -> str | None:
        """The facet that a formula means by the name, of a value of that type."""
        measure = self._measures.named(name, decl) if self._keys else None
        return self._keys.get(measure) if measure else measure_named(name)

    def meanings(self, name: str) -> dict[str, str]:
        """All the facets that the name may mean, with their sorts."""
        built_in = measure_named(name)
        found = {built_in: "int"} if built_in else {}
        for decl in dict.fromkeys([measure.decl for measure in self._keys]):
            if (measure := self._measures.named(name, decl)) and measure in self._keys:
                found[self._keys[measure]] = measure.sort
        return found

    def selected_by(self, function: Binder) -> str | None:
        """The facet that a function returns, if all it does is pick a field or a constant."""
        own = self._measures.of_function(function) if self.of else None
        if own is None or None in (picks := _picks(own)):
            return None
        alike = [
            f
            for f, m in self.of.get(own.decl, {}).items()
            if (m.sort, _picks(m)) == (own.sort, picks)
        ]
        return alike[0] if alike and own.sort != "element" else None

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
        """Those that an integer measure adds up or returns as they are, such as a height."""
        found = set()
        for measure in self.of[head.owner].values():
            case = measure.cases[head]
            terms = [case.body] if measure.sort == "int" and "#" not in measure.name else []
            for term in terms:
                if isinstance(term, syntax.Binary) and term.operators == ("+",):
                    terms += [term.left, term.right]
            if not any(isinstance(term, syntax.Call) for term in terms):
                names = {term.name for term in terms if isinstance(term, syntax.Name)}
                found |= {index for index, name in enumerate(case.names) if name in names}
        return found

    def with_their_parts(self, measures: Iterable[Measure]) -> list[Measure]:
        """And those that their cases apply."""
        found = list(dict.fromkeys(measures))
        for measure in found:
            calls = [n for n in nodes(tuple(measure.cases.values())) if isinstance(n, syntax.Call)]
            found += [m for m in self._called({each.function for each in calls}) if m not in found]
        return found

    def _called(self, names: Collection[str]) -> list[Measure]:
        every = self._measures.all if names else ()
        return [m for m in every if any(self._measures.named(name, m.decl) is m for name in names)]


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
    """That a property of trees holds of the subtrees. Rebalancing breaks one only at the root."""
    cases, differs = {}, False
    for head, case in measure.cases.items() if measure.decl is not LIST else ():
        parts = [case.body]
        for part in parts:
            if isinstance(part, syntax.Binary) and part.operators == ("&&",):
                parts += [part.left, part.right]
        body: syntax.Formula = syntax.Literal(True, measure.span)
        own = [
            each
            for each in parts
            if isinstance(each, syntax.Call) and each.function == measure.name
        ]
        for call in own:
            body = syntax.Binary(("&&",), body, call, measure.span)
        differs |= bool(own) and len(parts) > 2 * len(own) - 1
        cases[head] = MeasureCase(case.names, body)
    return (
        Measure(f"{measure.name}#below", measure.decl, "bool", cases, measure.span)
        if differs
        else None
    )


def _is_length(measure: Measure) -> bool:
    """Whether it is the built-in length of lists over again, of which the library knows much."""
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

"""Which of a program's functions are measures, and under which names."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from itertools import islice
from pathlib import PurePath

from liquid.base.graphs import reachable
from liquid.core import tree as core
from liquid.core.datatypes import param_types
from liquid.core.measures import Reflected
from liquid.core.reflection.evaluation import TOO_LARGE, Callee, Evaluator
from liquid.core.reflection.parts import Key, Selectors, child, names
from liquid.core.reflection.values import Builder, Built, Obstacle, Part, sort_of
from liquid.syntax.formulas import Call
from liquid.typed.tree import Binder, Measure, MeasureCase, Sort
from liquid.typed.types import BOOL, UNIT, Con, representation, result_after
from liquid.typed.walk import nodes

LARGEST_CASE = 400  # in nodes of its formula
_RESERVED = ("List.length", "abs", "fst", "snd", "singleton")  # a call of these means the built-in


def reflect(definitions: Sequence[core.Definition], declared: Sequence[Measure]) -> Reflected:
    bindings = [pair for each in definitions for pair in core.bindings(*each.statements)]
    values = {binder: value for binder, value in bindings if binder}
    return _Reflector(values, declared).derived()


class _Reflector:
    def __init__(self, values: dict[Binder, core.Expr], declared: Sequence[Measure]) -> None:
        self._values = values
        self._arguments = {binder: type for binder in values if (type := _argument(binder))}
        self._owners: dict[Key, list[Binder]] = {}
        for binder, type in self._arguments.items():
            for spelling in _spellings(binder):
                self._owners.setdefault((type.decl, spelling), []).append(binder)
        self._hidden = {(each.decl, each.name) for each in declared}
        self._selectors = Selectors(self._hidden | set(self._owners))
        self._obstacles: dict[Binder, str] = {}
        self._candidates: dict[Binder, Callee] = {}
        for place, binder in enumerate(values):
            try:
                self._candidates[binder] = self._candidate(binder, place)
            except Obstacle as obstacle:
                self._obstacles[binder] = str(obstacle)
        self._callees = {values[binder]: each for binder, each in self._candidates.items()}

    def _candidate(self, binder: Binder, place: int) -> Callee:
        count, type = len(param_types(binder.type)), self._arguments.get(binder)
        if count != 1:
            raise Obstacle("it has more than one parameter" if count else "it is not a function")
        if type is None:
            raise Obstacle("its parameter is not of a variant type")
        result = representation(result_after(binder.type, 1))
        args, name = list(map(representation, type.args)), binder.name
        sort = sort_of(result)
        if sort is None or (sort == "element" and result not in args):
            raise Obstacle("its result is not an integer, a boolean or an element")
        key = (type.decl, name)
        if len(self._owners[key]) > 1 or key in self._hidden or name in _RESERVED:
            name += f"#{place}"
        return Callee(name, type.decl, args.index(result) if sort == "element" else sort)

    def derived(self) -> Reflected:
        measures: dict[Binder, Measure] = {}
        calls: dict[Key, list[Key]] = {}
        binders = {(each.decl, each.name): binder for binder, each in self._candidates.items()}
        for key, binder in binders.items():
            try:
                measures[binder] = self._measure(binder, calls.setdefault(key, []))
            except Obstacle as obstacle:
                self._obstacles[binder] = str(obstacle)
        calls |= self._selectors.calls
        failed = {key for key, binder in binders.items() if binder not in measures}
        used: set[Key] = set()
        for binder, measure in list(measures.items()):
            needed = reachable([(measure.decl, measure.name)], lambda key: calls.get(key, ()))
            if culprit := next((binders[key] for key in needed if key in failed), None):
                self._obstacles[binder] = f"it calls `{culprit.name}`, which is not a measure"
                del measures[binder]
            else:
                used.update(needed)
        arguments = {measure: self._arguments[binder] for binder, measure in measures.items()}
        selectors = self._selectors.arguments
        arguments |= {m: type for m, type in selectors.items() if (m.decl, m.name) in used}
        spellings = {(each.decl, each.name): each for each in arguments}
        obstacles = {s: why for binder, why in self._obstacles.items() for s in _spellings(binder)}
        measures = _without_copies(measures)
        for key, (binder, *rivals) in self._owners.items():
            if rivals and any(measures.get(b, b) is not measures.get(binder) for b in rivals):
                obstacles[key[1]] = "more than one function has that name"
            elif binder in measures:
                spellings[key] = measures[binder]
        return Reflected(arguments, spellings, obstacles, measures)

    def _measure(self, binder: Binder, calls: list[Key]) -> Measure:
        callee, type = self._candidates[binder], self._arguments[binder]
        whole, builder, cases = Part(None, 0, type), Builder(binder.span), {}
        for constructor in type.decl.constructors or ():
            evaluator = Evaluator(self._values, self._callees, self._selectors, builder)
            args = [child(whole, (constructor, i)) for i in range(len(constructor.args))]
            function = evaluator.value(self._values[binder], {})
            result = evaluator.apply(function, [Built(constructor, tuple(args))])
            body = evaluator.scalar(result).formula
            if next(islice(nodes(body), LARGEST_CASE, None), None):
                raise Obstacle(TOO_LARGE)
            cases[constructor] = MeasureCase(names(constructor, type), body)
            calls += evaluator.calls
        sort: Sort = "element" if isinstance(callee.result, int) else callee.result
        return Measure(callee.name, type.decl, sort, cases, binder.span)


def _without_copies(measures: dict[Binder, Measure]) -> dict[Binder, Measure]:
    """Two applications of a functor to one module have the same types, and each has its copy of
    a function. Where the copies say the same, the first is the measure for both."""
    found: dict[Binder, Measure] = {}
    firsts: dict[Hashable, Measure] = {}
    names: dict[str, str] = {}
    for binder, measure in measures.items():
        names[measure.name] = ""  # where it calls itself
        said = tuple([_label(node, names) for node in nodes(measure.cases)])
        found[binder] = firsts.setdefault((measure.decl, measure.span, said), measure)
        names[measure.name] = found[binder].name
    return found


def _label(node: object, names: Mapping[str, str]) -> Hashable:
    """What a node of a formula says, apart from the nodes in it."""
    if isinstance(node, Call):
        return names.get(node.function, node.function), len(node.args)
    plain = [each for each in vars(node).values() if isinstance(each, str | int)]
    return type(node).__name__, getattr(node, "operators", None), *plain


def _argument(binder: Binder) -> Con | None:
    """The variant that is a function's only parameter."""
    params = param_types(binder.type)
    type = representation(params[0]) if len(params) == 1 else None
    if isinstance(type, Con) and type.decl.constructors and type.decl not in (BOOL, UNIT):
        return type
    return None


def _spellings(binder: Binder) -> list[str]:
    """`size`, `Tree.size`, and so on out to the module that its file is."""
    stem = PurePath(binder.span.source.path).stem
    path = [stem[:1].upper() + stem[1:], *binder.name.split(".")]
    return [".".join(path[start:]) for start in range(len(path))]

"""Inferred types, written as a `val` would declare them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence, Set
from itertools import chain, count

from liquid.logic.horn import Application, Context, Unknown
from liquid.logic.notation import show_all
from liquid.logic.terms import FALSE, Term, Var, conjoin, substitute
from liquid.ml import types as ml
from liquid.ml.printing import ANYWHERE, ARGUMENT, PARAMETER, TypePrinter
from liquid.ml.typed import Names
from liquid.ml.types import Type, expand
from liquid.record import Record
from liquid.refine.subtyping import applied_to
from liquid.refine.types import (
    Cell,
    Data,
    Function,
    Partial,
    Refined,
    Specified,
    Tuple,
    Value,
    describe,
    subjects,
)

_RESERVED = frozenset(
    "v len not min max abs fst snd iff tag size origin dim dim1 dim2 dim3".split()
)


class _Place(Record, frozen=False):
    """A parameter, a component or a whole value: something that can be named and refined."""

    value: Value
    type: Type
    name: str
    given: bool  # whether the user named it, so that the name is shown even if nothing needs it
    facts: list[Term]


class _View(Record):
    """What holds at a position in a type, and what can be named there."""

    context: Context
    names: dict[Var, str]
    taken: frozenset[str]


class Signatures:
    """`solution` gives an unknown's conjuncts, and is told which of its variables have names.

    `simplify` drops those that a context implies.
    """

    def __init__(
        self,
        solution: Callable[[Unknown, Collection[Var]], Sequence[Term]],
        simplify: Callable[[Sequence[Term], Context], Sequence[Term]],
    ) -> None:
        self._solution = solution
        self._simplify = simplify
        self._printer = TypePrinter()
        self._mentioned: set[Var] = set()
        self._refinements = 0

    def show(self, type: Refined, ml_type: Type, context: Context, outer: dict[Var, str]) -> str:
        """`outer` names the program's variables that the type may mention."""
        self.plain(ml_type)  # so that its variables are lettered as in the ML type
        taken = frozenset([name.split()[-1] for name in outer.values()])
        return self._refined(type, ml_type, _View(context, outer, taken), ANYWHERE)

    def plain(self, ml_type: Type) -> str:
        self._printer.next_value()
        return self._printer.show(ml_type)

    def _refined(self, type: Refined, ml_type: Type, view: _View, level: int) -> str:
        places: list[_Place] = []
        layout = self._lay_out(type.shape, ml_type, None, places, view)
        return self._layout(layout, self._assign(type, places, view), level)

    def _lay_out(
        self, value: Value, type: Type, name: Names | None, places: list[_Place], view: _View
    ) -> _Layout:
        """With no name, not even an empty one, the value is the `v` of its refinement."""
        product = expand(type)
        if isinstance(product, ml.Product) and isinstance(value, Tuple):
            names = name if isinstance(name, tuple) else ("",) * len(value.items)
            parts = zip(value.items, product.items, names, strict=True)
            return [self._lay_out(item, each, own, places, view) for item, each, own in parts]
        wish = name if isinstance(name, str) and name.replace("'", "").isidentifier() else ""
        taken = view.taken | _RESERVED | {place.name for place in places}
        options = (wish + "'" * n for n in count()) if wish else _spare_names()
        chosen = "v" if name is None else next(each for each in options if each not in taken)
        places.append(_Place(value, type, chosen, bool(wish), []))
        return places[-1]

    def _assign(self, type: Refined, places: list[_Place], view: _View) -> _View:
        """Each fact goes to the last place that it mentions."""
        names, home = dict(view.names), {}
        for index, place in enumerate(places):
            for variable, name in _facets(place.value, place.type, place.name):
                names[variable], home[variable] = name, index
        context = view.context.bind(type.binders)
        facts = [fact for each in type.facts for fact in self._solved(each, names.keys())]
        sayable = [fact for fact in facts if fact.variables <= names.keys()]
        sayable.sort(key=lambda fact: (len(fact.variables), len(fact.text)))
        kept = self._simplify(sayable, context) if FALSE not in sayable else [FALSE]
        refinable = [i for i, place in enumerate(places) if not _is_function(place.value)]
        for fact in kept if refinable else ():
            mentioned = [home[variable] for variable in fact.variables if variable in home]
            index = max(mentioned, default=refinable[-1])
            places[index].facts.append(fact)
            self._mentioned.update(v for v in fact.variables if home.get(v) != index)
        taken = view.taken | {place.name for place in places}
        return _View(context.assume(conjoin(kept)), names, taken)

    def _solved(self, fact: Term, named: Set[Var]) -> Iterable[Term]:
        if not isinstance(fact, Application):
            return [fact]
        actuals = dict(zip(fact.unknown.params, fact.args, strict=True))
        formals = {formal for formal, actual in actuals.items() if actual.variables <= named}
        return [substitute(each, actuals) for each in self._solution(fact.unknown, formals | named)]

    def _layout(self, layout: _Layout, view: _View, level: int, label: str = "") -> str:
        if isinstance(layout, list):  # from the right, since a name is shown only if it is used
            items = [self._layout(item, view, ARGUMENT) for item in reversed(layout)][::-1]
            return f"({' * '.join(items)})" if level == ARGUMENT else " * ".join(items)
        place = layout
        own = [variable for variable, _ in _facets(place.value, place.type, place.name)]
        inside = view
        if place.name == "v":  # a nested refinement has a `v` of its own
            names = {variable: name for variable, name in view.names.items() if variable not in own}
            inside = _View(view.context, names, view.taken)
        if place.facts:
            self._refinements += 1
            base = self._inside(place.value, place.type, inside, PARAMETER)
            predicate = show_all(
                sorted(place.facts, key=_reading_order(own)), view.names.__getitem__
            )
            return f"{{{place.name}:{base} | {predicate}}}"
        base = self._inside(place.value, place.type, inside, level)
        if label or place.name == "v" or not (place.given or self._mentioned.intersection(own)):
            return base
        return f"({place.name}:{base})" if level == ARGUMENT else f"{place.name}:{base}"

    def _inside(self, value: Value, type: Type, view: _View, level: int) -> str:
        """The ML type, with the refinements of what the value holds or takes."""
        before, head = self._refinements, expand(type)
        text = ""
        if isinstance(head, ml.Arrow) and _is_function(value):
            text = self._function(_as_function(value), head, view)
            return text if level == ANYWHERE else f"({text})"
        if isinstance(head, ml.Con) and head.args and not head.decl.hidden:
            inner = ARGUMENT if len(head.args) == 1 else ANYWHERE
            args = [
                self._refined(slot, arg, view, inner) if slot else self._printer.show(arg, inner)
                for arg, slot in zip(head.args, _arguments(value, head), strict=True)
            ]
            text = f"{args[0] if len(args) == 1 else '(' + ', '.join(args) + ')'} {head.decl.name}"
        return text if self._refinements > before else self._printer.show(type, level)

    def _function(self, function: Function, type: Type, view: _View) -> str:
        assert isinstance(function.domain.shape, Tuple)
        places: list[_Place] = []
        params: list[tuple[str, _Layout | tuple[Refined | None, Type]]] = []
        for value, name in zip(function.domain.shape.items, function.names, strict=True):
            arrow = ml.representation(type)
            assert isinstance(arrow, ml.Arrow)
            option = expand(arrow.param)
            if arrow.label.startswith("?") and isinstance(option, ml.Con):
                params.append((arrow.label, (_arguments(value, option)[0], option.args[0])))
            else:
                name = arrow.label[1:] or name
                params.append((arrow.label, self._lay_out(value, arrow.param, name, places, view)))
            type = arrow.result
        view = self._assign(function.domain, places, view)
        parts = [self._refined(function.result, type, view, ANYWHERE)]
        for label, layout in reversed(params):
            if isinstance(
                layout, tuple
            ):  # an optional parameter has the type of what is in its option
                given, plain = layout
                text = (
                    self._refined(given, plain, view, PARAMETER)
                    if given
                    else self._printer.show(plain, PARAMETER)
                )
            else:
                text = self._layout(layout, view, PARAMETER, label)
            parts.append(f"{label}:{text}" if label else text)
        return " -> ".join(reversed(parts))


_Layout = _Place | list["_Layout"]


def _spare_names() -> Iterable[str]:
    return chain("xyzuw", (f"x{number}" for number in count(1)))


def _reading_order(own: list[Var]) -> Callable[[Term], tuple[bool, int]]:
    """Lower bounds before upper ones, as in `0 <= i && i < n`."""

    def key(fact: Term) -> tuple[bool, int]:
        weights = zip(fact.args, getattr(fact, "coefficients", ()), strict=False)
        upper = any(atom in own and weight > 0 for atom, weight in weights)
        return upper, max([-1, *[each.number for each in fact.variables if each not in own]])

    return key


def _facets(value: Value, type: Type, name: str) -> list[tuple[Var, str]]:
    head = expand(type)
    if isinstance(head, ml.Con) and head.decl.hidden:
        return []
    return nameable(value, name)


def nameable(value: Value, name: str) -> list[tuple[Var, str]]:
    """The value's variables, each with the formula by which a refinement can refer to it."""
    return [
        (term, describe(facet, subject.name))
        for subject in subjects(value, name)
        if not any(part.isdigit() for part in subject.name.replace(")", "").split("."))
        for facet, term in subject.facets.items()
        if isinstance(term, Var)
    ]


def _is_function(value: Value) -> bool:
    return isinstance(value, Function | Partial | Specified)


def _as_function(value: Value) -> Function:
    if isinstance(value, Partial):
        return applied_to(_as_function(value.function), value.args)
    if isinstance(value, Specified):
        return _as_function(value.inferred)
    assert isinstance(value, Function)
    return value


def _arguments(value: Value, type: ml.Con) -> list[Refined | None]:
    """The refined type of each argument, where a single place in the value holds all its values."""
    found: list[Refined | None] = [None] * len(type.args)
    if isinstance(value, Tuple) and type.decl is ml.REF and isinstance(value.items[0], Cell):
        return [value.items[0].content]
    if not isinstance(value, Data):
        return found
    cases = type.decl.constructors or ()
    for index, param in enumerate(type.decl.params):
        slot: Hashable = index
        holders = [
            (case, position, arg)
            for case in cases
            for position, arg in enumerate(case.args)
            if param in ml.free_variables(arg) and not _recurs(arg, type.decl)
        ]
        if len(holders) == 1 and ml.resolve(holders[0][2]) is param:
            slot, position, _ = holders[0]
            whole = value.slots.get(slot)
            if whole and isinstance(whole.shape, Tuple):
                found[index] = Refined(whole.binders, whole.facts, whole.shape.items[position])
        else:
            found[index] = value.slots.get(slot)
    return found


def _recurs(type: Type, decl: ml.TypeDecl) -> bool:
    head = expand(type)
    return isinstance(head, ml.Con) and head.decl is decl

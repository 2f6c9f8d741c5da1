"""Inferred types, written as a `val` would declare them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence, Set
from itertools import chain, count
from typing import Any

from liquid.base.record import Record, replaced
from liquid.core.analysis.structure import INDEX
from liquid.describe import slots
from liquid.describe.limits import formula
from liquid.describe.vocabulary import Vocabulary
from liquid.logic.horn import Context, KApp, KVar
from liquid.logic.terms import FALSE, ONE, Term, Var, conjoin, less, substitute
from liquid.refine.relations import match_terms, recurrences, variables_of
from liquid.refine.subtyping import applied_to
from liquid.refine.types import Data, Function, Partial, Recursive, Refined, Specified, Tuple, Value
from liquid.typed import types as ml
from liquid.typed.printing import ANYWHERE, ARGUMENT, PARAMETER, TypePrinter
from liquid.typed.tree import Names
from liquid.typed.types import CONTRAVARIANT, COVARIANT, INVARIANT, Constructor, Type, expand

_RESERVED = frozenset(
    "v len not min max abs fst snd iff tag size origin dim dim1 dim2 dim3".split()
)


_Part = tuple[Constructor, int]  # a node, and one of the places where its type recurs


class Use(Record):
    """A place in a printed type where a κ stands."""

    fact: KApp
    named: frozenset[Var]  # what can be mentioned there, as the κ's solution calls it
    usual: frozenset[Var] | None  # a conjunct that mentions any other is an extra; with None, all
    given: bool  # the value may rely on it, so leaving a conjunct out changes what follows
    lower: _Part | None  # it relates a node to those below it, in this part
    indexed: bool  # it ties an element to its index, and is applied to the element's variables

    def is_usual(self, conjunct: Term) -> bool:
        return self.usual is not None and conjunct.variables <= self.usual

    def stands_for(self, fact: KApp) -> bool:
        return self.indexed or self.fact == fact


class _Place(Record, frozen=False):
    """A parameter, a component or a whole value: something that can be named and refined."""

    value: Value
    type: Type
    name: str
    given: bool  # whether the user named it, so that the name is shown even if nothing needs it
    facts: list[Term]
    own: list[tuple[Var, str]]
    base: str | None = None  # its type, if there is a refinement inside that


class _Node(Record):
    """A node of which the fields are being printed."""

    head: Constructor
    shape: Tuple
    facts: list[Term]


class _Case(Record):
    """A constructor of which there is something to say."""

    head: Constructor
    fields: list[_Layout]
    outer: dict[Var, str]  # the names around the node
    names: dict[Var, str]


class _View(Record):
    """What holds at a position in a type, and what can be named there."""

    context: Context
    names: dict[Var, str]
    taken: frozenset[str]
    variance: int = COVARIANT
    promised: bool = False  # it is in what a function returns, and nothing can be written there
    held: bool = False  # it is in a container
    extra: bool = False  # all that is said here is an extra
    node: _Node | None = None
    lower: _Part | None = None  # it is below that node
    index: Var | None = None  # of the array that it is the element of

    def but(self, **changes: Any) -> _View:
        return replaced(self, **changes)

    def within(self, variance: int) -> _View:
        if variance == CONTRAVARIANT and self.variance != INVARIANT:
            flipped = COVARIANT if self.variance == CONTRAVARIANT else CONTRAVARIANT
            return self.but(variance=flipped, promised=False)
        return self.but(variance=INVARIANT, promised=False) if variance == INVARIANT else self


class Signatures:
    """Prints types. `solution` gives a κ's conjuncts, and `simplify` drops the implied ones."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        solution: Callable[[Use], Sequence[Term]],
        simplify: Callable[[Sequence[Term], Context], Sequence[Term]],
    ) -> None:
        self._vocabulary = vocabulary
        self._solution = solution
        self._simplify = simplify
        self._printer = TypePrinter()
        self._mentioned: set[Var] = set()
        self._refinements = 0
        self._keys: set[Term] = set()
        self.orders: list[tuple[KVar, Term]] = []  # those printed between a result's nodes

    def show(self, type: Refined, ml_type: Type, context: Context, outer: dict[Var, str]) -> str:
        """`outer` names the program's variables that the type may mention."""
        plain = self.plain(ml_type)  # so that its variables are lettered as in the ML type
        self._mentioned.clear()
        taken = frozenset([name.split()[-1] for name in outer.values()])
        return self._refined(type, ml_type, _View(context, outer, taken), ANYWHERE) or plain

    def plain(self, ml_type: Type) -> str:
        self._printer.next_value()
        return self._printer.show(ml_type)

    def _refined(self, type: Refined, ml_type: Type, view: _View, level: int) -> str | None:
        """None if it would say no more than the ML type."""
        places: list[_Place] = []
        layout = self._lay_out(type.shape, ml_type, None, places, view)
        view, _ = self._assign(type, places, view)
        self._fill(places, view)
        says_more = any(place.facts or place.base for place in places)
        return self._layout(layout, view.names, level) if says_more else None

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
        hidden = isinstance(product, ml.Con) and product.decl.hidden
        own = [] if hidden else self._vocabulary.nameable(value, chosen)
        places.append(_Place(value, type, chosen, bool(wish) and not view.node, [], own))
        return places[-1]

    def _assign(
        self, type: Refined, places: list[_Place], view: _View, said: Sequence[Set[Var]] = ()
    ) -> tuple[_View, list[Term]]:
        """Each fact goes to the last place that it mentions. One that is within any of the sets
        was `said` elsewhere. Also returns all that holds of the places."""
        names = view.names | {variable: name for place in places for variable, name in place.own}
        home = {variable: index for index, place in enumerate(places) for variable, _ in place.own}
        refinable = [i for i, place in enumerate(places) if not is_function(place.value)]
        facts: dict[Term, tuple[KVar, Term] | None] = {}
        for fact in type.facts if refinable else ():
            facts |= self._solved(fact, names.keys(), view)
        known = [fact for fact in facts if any(fact.variables <= each for each in said)]
        context = self._vocabulary.known(view.context.bind(type.binders), type.shape)
        context = context.assume(conjoin(known))
        sayable = [fact for fact in facts if fact.variables <= names.keys() and fact not in known]
        sayable.sort(key=self._plainest_first)
        kept = self._simplify(sayable, context) if FALSE not in sayable else [FALSE]
        self._refinements += len(kept)
        for fact in kept:
            mentioned = [home[variable] for variable in fact.variables if variable in home]
            index = max(mentioned, default=refinable[-1])
            places[index].facts.append(fact)
            self._mentioned.update(v for v in fact.variables if home.get(v) != index)
            if (source := facts[fact]) and self._is_order(fact, view):
                self.orders.append(source)
        taken = view.taken | {place.name for place in places}
        context = context.assume(conjoin(kept))
        return view.but(context=context, names=names, taken=taken), [*known, *kept]

    def _plainest_first(self, fact: Term) -> tuple[int, int, int]:
        return len(fact.variables & self._vocabulary.unasked), len(fact.variables), len(fact.text)

    def _is_order(self, fact: Term, view: _View) -> bool:
        relates_keys = len(fact.variables) > 1 and fact.variables <= self._keys
        return view.promised and view.lower is not None and relates_keys

    def _solved(
        self, fact: Term, named: Set[Var], view: _View
    ) -> dict[Term, tuple[KVar, Term] | None]:
        """Its conjuncts, each with the one of a solution that it is an instance of."""
        unasked = self._vocabulary.unasked
        if not isinstance(fact, KApp):
            return {fact: None} if unasked.isdisjoint(fact.variables) else {}
        actuals = fact.actuals

        def formals(among: Set[Var]) -> frozenset[Var]:
            own = [formal for formal, actual in actuals.items() if actual.variables <= among]
            return frozenset([*own, *(among - actuals.keys())])

        indexed = view.index in fact.variables
        unusual = unasked if view.promised and not view.held else self._vocabulary.measures
        usual = None if view.extra or indexed else formals(named - unusual)
        use = Use(fact, formals(named), usual, view.variance != COVARIANT, view.lower, indexed)
        return {substitute(each, actuals): (fact.kvar, each) for each in self._solution(use)}

    def _fill(self, places: Iterable[_Place], view: _View) -> None:
        """Prints what is nested in each place. That comes first, as it decides which names show."""
        for place in places:
            # A nested refinement has a `v` of its own, and a nested array an `index`.
            gone = {view.index, *[variable for variable, _ in place.own if place.name == "v"]}
            names = {each: name for each, name in view.names.items() if each not in gone}
            place.base = self._inside(place.value, place.type, view.but(names=names, index=None))

    def _layout(self, layout: _Layout, names: dict[Var, str], level: int, label: str = "") -> str:
        if isinstance(layout, list):
            text = " * ".join([self._layout(item, names, ARGUMENT) for item in layout])
            return f"({text})" if level == ARGUMENT else text
        if layout.facts:
            facts = sorted(layout.facts, key=reading_order([each for each, _ in layout.own]))
            return f"{{{layout.name}:{self._base(layout, PARAMETER)} | {formula(facts, names)}}}"
        base = self._base(layout, level)
        if label or not self._needs_name(layout):
            return base
        return f"({layout.name}:{base})" if level == ARGUMENT else f"{layout.name}:{base}"

    def _needs_name(self, place: _Place) -> bool:
        used = any(variable in self._mentioned for variable, _ in place.own)
        return place.name != "v" and (place.given or used)

    def _base(self, place: _Place, level: int) -> str:
        head = expand(place.type)
        if place.base is None:
            inline = isinstance(head, ml.Con) and head.decl.inline
            return "_" if inline else self._printer.show(place.type, level)
        return f"({place.base})" if isinstance(head, ml.Arrow) and level != ANYWHERE else place.base

    def _inside(self, value: Value, type: Type, view: _View) -> str | None:
        """The ML type, with the refinements of what the value holds or takes, if it has any."""
        head = expand(type)
        if isinstance(head, ml.Arrow) and is_function(value) and not view.node:
            return self._function(as_function(value), head, view)
        if not isinstance(head, ml.Con) or head.decl.hidden:
            return None
        if isinstance(value, Recursive):
            if not view.node or not value.below:
                return None
            view = self._below(value, view.node, view)
            value = slots.below(value)
        base = self._applied(value, head, view)
        if isinstance(value, Data) and value.decl is ml.LIST and view.promised and not view.node:
            # An order says nothing of a list that is shorter than this.
            view = view.but(context=view.context.assume(less(ONE, value.measures["len"])))
        cases = [
            case
            for constructor, slot in slots.nodes_of(value, head)
            if (case := self._case(constructor, slot, head, view))
        ]
        if not cases:
            return base
        if not base and (argument := self._common_argument(cases, head)):
            return f"{argument} {head.decl.name}"
        texts = [self._case_text(case) for case in cases]
        return f"({base or self._printer.show(type, ARGUMENT)} with {' | '.join(texts)})"

    def _common_argument(self, cases: Sequence[_Case], type: ml.Con) -> str | None:
        """If all that they say is one thing of each element, then the type's argument says it."""
        if len(type.args) != 1:
            return None
        texts = {}
        for case in cases:
            for position, field in enumerate(case.fields):
                if not any(place.facts or place.base for place in _places(field)):
                    continue
                if not isinstance(field, _Place) or field.base:
                    return None
                own = dict(self._vocabulary.nameable(field.value, "v"))
                names = case.outer | own
                if not all(fact.variables <= names.keys() for fact in field.facts):
                    return None
                place = _Place(field.value, field.type, "v", False, field.facts, [*own.items()])
                texts[case.head, position] = self._layout(place, names, ARGUMENT)
        everywhere = texts.keys() == set(slots.fields_of(type.decl.params[0], type.decl))
        return texts.popitem()[1] if everywhere and len(set(texts.values())) == 1 else None

    def _below(self, part: Recursive, node: _Node, view: _View) -> _View:
        """What is said of every node need not be promised again of the lower ones."""
        context, like = view.context, part.below.get(node.head)
        if like and view.variance == COVARIANT:
            fact = substitute(conjoin(node.facts), match_terms(like.outline, node.shape))
            context = context.bind(variables_of(like.outline)).assume(fact)
        for head, relation in part.below.items():
            if isinstance(head, Constructor) and isinstance(relation.outline, Tuple):
                self._keys.update(self._vocabulary.keys(head, relation.outline))
        parts = enumerate(recurrences(node.shape, part.family))
        position = next((index for index, each in parts if each is part), 0)
        return view.but(context=context, lower=(node.head, position))

    def _applied(self, value: Value, type: ml.Con, view: _View) -> str | None:
        level = ARGUMENT if len(type.args) == 1 else ANYWHERE
        before, refined = self._refinements, list[str | None]()
        for index, slot in enumerate(slots.arguments(value, type)):
            inner = view.within(type.decl.variance[index]).but(held=True)
            if slot and self._vocabulary.is_parametric(slot.shape):
                inner = inner.but(extra=True)
            if isinstance(value, Data) and value.positions and self._has_index(view):
                slot, inner = slots.with_positions(value), _at_an_index(value, inner)
            refined.append(self._refined(slot, type.args[index], inner, level) if slot else None)
        if self._refinements == before:
            return None
        args = [t or self._printer.show(a, level) for t, a in zip(refined, type.args, strict=True)]
        return f"{args[0] if len(args) == 1 else '(' + ', '.join(args) + ')'} {type.decl.name}"

    def _has_index(self, view: _View) -> bool:
        return not (view.node or INDEX in view.taken or self._vocabulary.hides_index)

    def _case(self, head: Constructor, slot: Refined, type: ml.Con, view: _View) -> _Case | None:
        """What holds of each such node, besides what the type's arguments say."""
        assert isinstance(slot.shape, Tuple)
        node = _Node(head, slot.shape, [])
        view = view.but(node=node, extra=True)
        self._keys.update(self._vocabulary.keys(head, slot.shape))
        names = slots.field_names(head, self._vocabulary.cached_fields(head), bool(view.lower))
        places: list[_Place] = []
        fields = [
            self._lay_out(item, ml.at_instance(arg, type), name, places, view)
            for item, arg, name in zip(slot.shape.items, head.args, names, strict=True)
        ]
        held = [_places(fields[at[1]]) for at in slots.holders(type.decl) if at and at[0] is head]
        said = [{*view.names, *[x for place in each for x, _ in place.own]} for each in held]
        inner, facts = self._assign(slot, places, view, said)
        node.facts.extend(facts)
        self._fill([place for place in places if not any(place in each for each in held)], inner)
        says_more = any(place.facts or place.base for place in places)
        return _Case(head, fields, view.names, inner.names) if says_more else None

    def _case_text(self, case: _Case) -> str:
        head, texts = case.head, [self._field(field, case.names) for field in case.fields]
        return " :: ".join(texts) if head is ml.CONS else f"{head.name} of {' * '.join(texts)}"

    def _field(self, field: _Layout, names: dict[Var, str]) -> str:
        if not any(p.facts or p.base or self._needs_name(p) for p in _places(field)):
            return "_"
        if isinstance(field, _Place) and not field.facts and self._needs_name(field):
            return f"{field.name}:{self._base(field, ARGUMENT)}"
        return self._layout(field, names, ARGUMENT)

    def _function(self, function: Function, type: Type, view: _View) -> str:
        assert isinstance(function.domain.shape, Tuple)
        places: list[_Place] = []
        params: list[tuple[str, _Layout | tuple[Refined | None, Type]]] = []
        view = view.but(extra=False, held=False)
        for value, name in zip(function.domain.shape.items, function.names, strict=True):
            arrow = ml.representation(type)
            assert isinstance(arrow, ml.Arrow)
            option = expand(arrow.param)
            if arrow.label.startswith("?") and isinstance(option, ml.Con):
                params.append((arrow.label, (slots.arguments(value, option)[0], option.args[0])))
            else:
                name = arrow.label[1:] or name
                params.append((arrow.label, self._lay_out(value, arrow.param, name, places, view)))
            type = arrow.result
        domain, _ = self._assign(function.domain, places, view.within(CONTRAVARIANT))
        self._fill(places, domain)
        after = domain.but(variance=view.variance, promised=view.variance == COVARIANT)
        result = self._refined(function.result, type, after, ANYWHERE)
        parts = [result or self._printer.show(type)]
        for label, layout in reversed(params):
            if isinstance(layout, tuple):  # an optional one has the type of what is in its option
                given, plain = layout
                text = self._refined(given, plain, domain, PARAMETER) if given else None
                text = text or self._printer.show(plain, PARAMETER)
            else:
                text = self._layout(layout, domain.names, PARAMETER, label)
            parts.append(f"{label}:{text}" if label else text)
        return " -> ".join(reversed(parts))


_Layout = _Place | list["_Layout"]


def _places(layout: _Layout) -> list[_Place]:
    return [p for each in layout for p in _places(each)] if isinstance(layout, list) else [layout]


def _at_an_index(array: Data, view: _View) -> _View:
    index = slots.index_of(array)
    context = view.context.bind([index]).assume(less(index, array.measures["len"]))
    return view.but(context=context, names=view.names | {index: INDEX}, index=index)


def _spare_names() -> Iterable[str]:
    return chain("xyzuw", (f"x{number}" for number in count(1)))


def reading_order(own: list[Var]) -> Callable[[Term], tuple[bool, int]]:
    """Lower bounds before upper ones, as in `0 <= i && i < n`."""

    def key(fact: Term) -> tuple[bool, int]:
        weights = zip(fact.args, getattr(fact, "coefficients", ()), strict=False)
        upper = any(atom in own and weight > 0 for atom, weight in weights)
        return upper, max([-1, *[each.number for each in fact.variables if each not in own]])

    return key


def is_function(value: Value) -> bool:
    return isinstance(value, Function | Partial | Specified)


def as_function(value: Value) -> Function:
    if isinstance(value, Partial):
        return applied_to(as_function(value.function), value.args)
    if isinstance(value, Specified):
        return as_function(value.inferred)
    assert isinstance(value, Function)
    return value

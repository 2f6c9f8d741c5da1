"""What the library's list functions do to the order of elements, and to the program's measures."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import reduce

from liquid.core import tree as core
from liquid.logic import sets
from liquid.logic.horn import Context, Role
from liquid.logic.terms import ONE, Term, at_most, equal, less, substitute
from liquid.refine.data.containers import Containers
from liquid.refine.relations import match_terms, outline, unfolded
from liquid.refine.rules.comparison import is_ordered
from liquid.refine.state import Outcome, State
from liquid.refine.subtyping import Subtyping, occupied
from liquid.refine.templates import Templates
from liquid.refine.types import (
    Data,
    Recursive,
    Refined,
    Relation,
    Tuple,
    Value,
    int_embedding,
    subjects,
)
from liquid.typed import types as ml
from liquid.typed.tree import External

_JOINS = ("@", "List.append", "List.rev_append", "List.rev")
_REVERSALS = ("List.rev_append", "List.rev")  # of their first list
_SORTS = ("List.sort", "List.stable_sort", "List.fast_sort", "List.sort_uniq")
_SUBLISTS = ("List.tl", "List.filter", "List.find_all", "List.filteri", "List.partition")
_PERMUTATIONS = (*_JOINS, *_SORTS[:-1], "List.partition", "List.merge")

_Pair = tuple[Context, Value, Value]  # two nodes, the second of which comes later


class Lists:
    def __init__(self, templates: Templates, subtyping: Subtyping, containers: Containers) -> None:
        self._templates = templates
        self._subtyping = subtyping
        self._containers = containers
        self._variables = templates.system.variables

    def after_call(
        self, name: str, call: core.Apply, args: Sequence[Value], result: Value, state: State
    ) -> Outcome:
        if name not in (*_PERMUTATIONS, *_SORTS, *_SUBLISTS):
            return state, result
        typed = [(arg, node.type) for arg, node in zip(args, call.args, strict=True)]
        given = [(arg, type) for arg, type in typed if isinstance(arg, Data)]
        made = [
            each
            for each in (result.items if isinstance(result, Tuple) else [result])
            if isinstance(each, Data)
        ]
        state = state.at(
            state.context.assume_all([*self._measures(name, [arg for arg, _ in given], made)])
        )
        if not self._templates.relational or name == "List.merge":
            return state, result
        if name in _SORTS:
            if not _is_natural_order(call.args[0], state.setting.ordered):
                return state, result
            return state, self._sorted(made[0], strictly=name == "List.sort_uniq")
        widen = self._containers.widened
        lists = [widen(arg, type, state, ()) if arg.outermost else arg for arg, type in given]
        pairs = list(self._pairs(name, lists, state.context))
        ordered = [self._ordered_as(each, pairs, state) for each in made]
        return state, Tuple(tuple(ordered)) if isinstance(result, Tuple) else ordered[0]

    def _measures(self, name: str, given: list[Data], made: list[Data]) -> Iterator[Term]:
        """A measure that only gathers what it makes of each element is blind to their order."""
        for measure, combine in self._templates.axioms.gathering.items():
            before, after = [
                reduce(combine, [each.measures[measure] for each in side]) for side in (given, made)
            ]
            if name in _PERMUTATIONS:
                yield equal(after, before)
            elif after.is_set:
                yield sets.subset(after, before)

    def _pairs(self, name: str, lists: Sequence[Data], context: Context) -> Iterator[_Pair]:
        """Those that can be found in the result."""
        held = [each for each in lists if ml.CONS in each.slots]
        for each in held:
            node = unfolded(each, ml.CONS, self._variables)  # it stands for any node, not the first
            inside, first, _ = self._subtyping.unpack(
                context.assume(less(ONE, int_embedding(each))), node
            )
            assert isinstance(first, Tuple) and isinstance(rest := first.items[1], Data)
            inside, later = self._some_node(inside, rest)
            flipped = name in _REVERSALS and each is lists[0]
            yield (inside, later, first) if flipped else (inside, first, later)
            if name in _REVERSALS and len(lists) == 2 and lists[0] is lists[1]:
                yield inside, first, later
        if len(held) == 2:
            inside, first = self._some_node(context, held[0])
            inside, later = self._some_node(inside, held[1])
            yield inside, first, later

    def _some_node(self, context: Context, list: Data) -> tuple[Context, Value]:
        context = context.assume(occupied(list, ml.CONS))
        return self._subtyping.unpack(context, list.slots[ml.CONS])[:2]

    def _ordered_as(self, made: Data, pairs: Sequence[_Pair], state: State) -> Data:
        upper = made.slots[ml.CONS].shape
        lower = outline(upper, self._variables)
        keys = [subjects(_element(node), name) for node, name in ((lower, ""), (upper, "e0"))]
        if not keys[0]:
            return made
        fact = self._templates.relation(keys[0], keys[1], state.site(Role.JOIN))
        for context, first, later in pairs:
            mapping = match_terms(Tuple((first, later)), Tuple((upper, lower)))
            self._subtyping.derive(context, substitute(fact, mapping))
        return _with_below(made, Relation(lower, (fact,)))

    def _sorted(self, made: Data, strictly: bool) -> Data:
        upper = made.slots[ml.CONS].shape
        lower = outline(upper, self._variables)
        fact = (less if strictly else at_most)(
            *[int_embedding(_element(node)) for node in (upper, lower)]
        )
        return _with_below(made, Relation(lower, (fact,)))


def _element(node: Value) -> Value:
    assert isinstance(node, Tuple)
    return node.items[0]


def _with_below(made: Data, relation: Relation) -> Data:
    slot = made.slots[ml.CONS]
    assert isinstance(slot.shape, Tuple) and isinstance(rest := slot.shape.items[1], Recursive)
    rest = Recursive(rest.decl, rest.measures, rest.family, {ml.CONS: relation})
    shape = Tuple((_element(slot.shape), rest))
    return made.but(slots={ml.CONS: Refined(slot.binders, slot.facts, shape)})


def _is_natural_order(comparison: core.Expr, ordered: Collection[ml.TypeVar]) -> bool:
    match comparison:
        case core.Use(External(name, _, _, declared)) if declared:
            return name == "Int.compare"
        case core.Lambda(params, _, core.Compare("compare", core.Use(x), core.Use(y), type)):
            return params == (x, y) and is_ordered(type, ordered)
    return False

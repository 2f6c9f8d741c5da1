"""Matching a value against a shape, to learn what a type or a relation says of that value."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from liquid.core.datatypes import Family
from liquid.logic.terms import TRUE, Substitution, Term, Var, Variables, conjoin, equal, substitute
from liquid.refine import types
from liquid.refine.types import Cell, Data, Recursive, Refined, Relation, Scalar, Tuple, Value


def match(value: Value, shape: Value, mapping: dict[Var, Term]) -> list[tuple[Value, Value]]:
    """Map the shape's binders to the value's terms, and pair up the parts that hold types."""
    pairs, nested = [(value, shape)], list[tuple[Value, Value]]()
    for actual, formal in pairs:
        match formal:
            case Scalar(binder, generic):
                assert isinstance(binder, Var) and (generic or isinstance(actual, Scalar))
                if binder.is_bool and isinstance(actual, Scalar):
                    mapping[binder] = actual.term
                else:
                    mapping[binder] = types.int_embedding(actual)
            case Tuple(items, fields):
                assert isinstance(actual, Tuple)
                pairs += zip(actual.items, items, strict=True)
                if fields and (invariant_of(actual) or invariant_of(formal)):
                    nested.append((actual, formal))
            case Data(_, measures) | Recursive(_, measures):
                assert isinstance(actual, Data | Recursive)
                for name, binder in measures.items():
                    assert isinstance(binder, Var)
                    mapping[binder] = actual.measures[name]
                nested.append((actual, formal))
            case types.Function() | Cell():
                nested.append((actual, formal))
    return nested


def match_terms(value: Value, shape: Value) -> Substitution:
    mapping: dict[Var, Term] = {}
    match(value, shape, mapping)
    return mapping


def facts_of(value: Value, relation: Relation | None) -> list[Term]:
    """What the relation says of this value."""
    if relation is None:
        return []
    mapping = match_terms(value, relation.outline)
    return [substitute(fact, mapping) for fact in relation.facts]


def agree(first: Value, second: Value) -> Term:
    """That two readings of one place have the same terms.

    They are paired part by part, since only one may have a term for a part, as for an exception.
    """
    if isinstance(first, Tuple) and isinstance(second, Tuple):
        return conjoin([agree(*pair) for pair in zip(first.items, second.items, strict=True)])
    if isinstance(first, Tuple) or isinstance(second, Tuple) or first is second:
        return TRUE
    match types.subjects(first, ""), types.subjects(second, ""):
        case [one], [other] if one.measures.keys() == other.measures.keys():
            return conjoin([equal(term, other.measures[m]) for m, term in one.measures.items()])
    return TRUE


def outline(shape: Value, variables: Variables) -> Value:
    """A shape with variables of its own, and with none of the types that are nested in it."""
    match shape:
        case Scalar(Var() as binder, generic):
            return Scalar(variables.like(binder), generic)
        case Tuple(items, fields):
            return Tuple(tuple([outline(item, variables) for item in items]), fields)
        case Data(decl, measures) | Recursive(decl, measures):
            own = {name: variables.like(v) for name, v in measures.items() if isinstance(v, Var)}
            return Data(decl, dict(own), {})
    return types.OPAQUE


def variables_of(outline: Value) -> list[Var]:
    found = types.subjects(outline, "")
    return [term for each in found for term in each.measures.values() if isinstance(term, Var)]


def cells_of(record: Tuple) -> list[Cell]:
    return [item for item in record.items if isinstance(item, Cell)]


def invariant_of(record: Tuple) -> Relation | None:
    return next((cell.invariant for cell in cells_of(record)), None)


def recurrences(shape: Value, family: Family | None) -> Iterator[Recursive]:
    """The places in a node where its family recurs, but for those in cells."""
    for leaf in types.leaves(shape):
        match leaf:
            case Recursive() if leaf.family is family:
                yield leaf
            case Data(_, _, slots) if leaf.family is not family:
                for slot in slots.values():
                    yield from recurrences(slot.shape, family)
            case types.Function(_, result):
                yield from recurrences(result.shape, family)


def has_below(slot: Refined, family: Family | None) -> bool:
    return family is not None and any(each.below for each in recurrences(slot.shape, family))


class _Unfolding(types.Rewrite):
    def __init__(self, data: Data) -> None:
        super().__init__({})
        self._data = data

    def affects(self, type: Refined) -> bool:
        return self._data.family in type.mentions

    def value(self, value: Value) -> Value:
        if not isinstance(value, Data | Recursive) or value.family is not self._data.family:
            return super().value(value)
        if isinstance(value, Data):
            return value.but()
        slots = self._data.slots
        for key, relation in value.below.items():
            slots = {**slots, key: slots[key].with_facts(facts_of(slots[key].shape, relation))}
        return Data(value.decl, value.measures, slots, value.family)


def unfolded(data: Data, key: Hashable, variables: Variables) -> Refined:
    """The type of what lies directly under the outermost constructor. Each value below has the
    slots of the whole, and what the node says of the nodes below it."""
    slot = data.slots[key]
    if data.outermost:
        return slot
    if has_below(slot, data.family):  # the nodes below have the same binders, which would capture
        slot = slot.renamed(variables)
    return _Unfolding(data).refined(slot)

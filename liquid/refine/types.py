"""Symbolic values and refinement types.

A value is made of terms: an array is its length, a tuple its components. A type is a value whose
terms are bound variables, with facts about them. What a value holds many of, or holds only
sometimes, or may hold later, is described by a type nested in it.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property

from liquid.core.datatypes import Family
from liquid.logic.horn import Application, Check, Subject, Unknown
from liquid.logic.notation import as_argument
from liquid.logic.terms import ZERO, Substitution, Term, Var, as_integer, substitute
from liquid.ml.typed import Names
from liquid.ml.types import COVARIANT, INVARIANT, TypeDecl, TypeVar
from liquid.record import Record


class Scalar(Record):
    """An integer, character or boolean; or a type variable's value, seen through `principal`."""

    term: Term
    generic: TypeVar | None = None


class Opaque(Record):
    """A value of which nothing is tracked."""


class Tuple(Record):
    """Also a record, which has `fields`."""

    items: tuple[Value, ...]
    fields: tuple[str, ...] = ()


class Cell(Record, frozen=False):
    """A mutable field. A `fresh` one was made here, so it is no other fresh cell."""

    content: Refined
    fresh: bool = False


class Data(Record):
    """A variant, a recursive record or an abstract container.

    A slot is the type of what lies under a constructor (or in the record), at any depth, or of an
    abstract type's argument. A constructor that has no slot does not occur.
    """

    decl: TypeDecl
    measures: dict[str, Term]
    slots: dict[Hashable, Refined]
    family: Family | None = None
    read_only: bool = False  # an array, as it is lent to a call that does not write to it

    def variance(self, slot: Hashable) -> int:
        if isinstance(slot, int):
            return COVARIANT if self.read_only else self.decl.variance[slot]
        return INVARIANT if self.family and self.family.invariant else COVARIANT


class Recursive(Record):
    """Within a slot, a value that has the slots of the nearest enclosing `Data` of its family."""

    decl: TypeDecl
    measures: dict[str, Term]
    family: Family


class Function(Record, frozen=False):
    """`domain` is the type of the tuple of its parameters, and `result` may mention its binders.

    `blame` is the check that fails if a call does not meet the concrete facts of the domain.
    """

    domain: Refined
    result: Refined
    names: tuple[Names, ...]
    blame: Check | None = None


class Partial(Record):
    function: Function | Specified
    args: tuple[Value, ...]


class Specified(Record):
    """A function with a `val`, which has both its declared and its inferred type."""

    declared: Function
    inferred: Value


Value = Scalar | Opaque | Tuple | Cell | Data | Recursive | Function | Partial | Specified
Mention = Var | TypeVar | Family


class Refined(Record):
    """The values of this shape, for any binders that satisfy the facts."""

    binders: tuple[Var, ...]
    facts: tuple[Term, ...]
    shape: Value
    exact: bool = False  # it has just one value, which is its shape

    @cached_property
    def mentions(self) -> frozenset[Mention]:
        """What is free in it, so that rewriting can leave most types as they are."""
        found = _mentions(self.shape).union(*[fact.variables for fact in self.facts])
        return frozenset(found.difference(self.binders))


OPAQUE = Opaque()
ANYTHING = Refined((), (), OPAQUE)


def exactly(value: Value) -> Refined:
    return Refined((), (), value, exact=True)


def _mentions(value: Value) -> set[Mention]:
    found: set[Mention] = set()
    for leaf in leaves(value):
        match leaf:
            case Scalar(term, generic):
                found |= term.variables
                found.update([generic] if generic else ())
            case Data(_, measures, slots, family):
                found.update(*[term.variables for term in measures.values()])
                found.update(*[slot.mentions - {family} for slot in slots.values()])
            case Recursive(_, measures, family):
                found.update([family], *[term.variables for term in measures.values()])
            case Cell(content):
                found |= content.mentions
            case Function(domain, result):
                found |= domain.mentions | result.mentions.difference(domain.binders)
            case Partial(function, args):
                found |= _mentions(Tuple((function, *args)))
            case Specified(declared, inferred):
                found |= _mentions(Tuple((declared, inferred)))
    return found


def facts_within(type: Refined) -> Iterator[Term]:
    """The facts of a type and of all the types nested in it."""
    yield from type.facts
    for leaf in leaves(type.shape):
        nested: Iterable[Refined] = ()
        match leaf:
            case Data(_, _, slots):
                nested = slots.values()
            case Cell(content):
                nested = [content]
            case Function(domain, result):
                nested = [domain, result]
        for each in nested:
            yield from facts_within(each)


def unknowns_within(type: Refined) -> list[Unknown]:
    return [fact.unknown for fact in facts_within(type) if isinstance(fact, Application)]


def leaves(value: Value) -> Iterator[Value]:
    if isinstance(value, Tuple):
        for item in value.items:
            yield from leaves(item)
    else:
        yield value


class Rewrite:
    """Substitutes terms for variables throughout a value. Subclasses replace more."""

    def __init__(self, mapping: Substitution) -> None:
        self.mapping = mapping

    def affects(self, type: Refined) -> bool:
        return not self.mapping.keys().isdisjoint(type.mentions)

    def refined(self, type: Refined) -> Refined:
        if not self.affects(type):
            return type
        return Refined(type.binders, self.facts(type), self.value(type.shape))

    def facts(self, type: Refined) -> tuple[Term, ...]:
        return tuple([substitute(fact, self.mapping) for fact in type.facts])

    def measures(self, measures: dict[str, Term]) -> dict[str, Term]:
        return {name: substitute(term, self.mapping) for name, term in measures.items()}

    def function(self, value: Function) -> Function:
        domain = self.refined(value.domain)
        return Function(domain, self.refined(value.result), value.names, value.blame)

    def value(self, value: Value) -> Value:
        match value:
            case Scalar(term, generic):
                return Scalar(substitute(term, self.mapping), generic)
            case Opaque():
                return value
            case Tuple(items, fields):
                return Tuple(tuple([self.value(item) for item in items]), fields)
            case Data(decl, measures, slots, family):
                slots = {key: self.refined(slot) for key, slot in slots.items()}
                return Data(decl, self.measures(measures), slots, family)
            case Function():
                return self.function(value)
            case Recursive(decl, measures, family):
                return Recursive(decl, self.measures(measures), family)
            case Cell(content):
                return Cell(self.refined(content))
            case Partial(function, args):
                rewritten = self.value(function)
                assert isinstance(rewritten, Function | Specified)
                return Partial(rewritten, tuple([self.value(arg) for arg in args]))
            case Specified(declared, inferred):
                return Specified(self.function(declared), self.value(inferred))


class _Unfolding(Rewrite):
    def __init__(self, data: Data) -> None:
        super().__init__({})
        self._data = data

    def affects(self, type: Refined) -> bool:
        return self._data.family in type.mentions

    def value(self, value: Value) -> Value:
        if isinstance(value, Data | Recursive) and value.family is self._data.family:
            slots = value.slots if isinstance(value, Data) else self._data.slots
            return Data(value.decl, value.measures, slots, value.family)
        return super().value(value)


def unfolded(data: Data, slot: Hashable) -> Refined:
    """The type of what lies directly under the outermost constructor."""
    return _Unfolding(data).refined(data.slots[slot])


def principal(value: Value) -> Term:
    """The one integer by which polymorphic code knows a value. It never changes."""
    if isinstance(value, Scalar):
        return as_integer(value.term)
    return next(iter(value.measures.values()), ZERO) if isinstance(value, Data) else ZERO


def subjects(value: Value, name: Names) -> list[Subject]:
    """The parts of a value that have terms, under the names by which a user would know them."""
    if isinstance(value, Tuple):
        if not isinstance(name, tuple):
            name = _component_names(value, name)
        return [each for part in zip(value.items, name, strict=True) for each in subjects(*part)]
    name = name if isinstance(name, str) else ""
    match value:
        case Scalar(term, None):
            return [Subject(name, {"bool" if term.is_bool else "int": term})]
        case Scalar(term, generic):
            return [Subject(name, {f"'{id(generic)}": term})]
        case Data(_, measures) | Recursive(_, measures) if measures:
            return [Subject(name, measures)]
    return []


def _component_names(value: Tuple, name: str) -> tuple[str, ...]:
    if not name:
        return ("",) * len(value.items)
    if value.fields:
        return tuple([f"{name}.{field}" for field in value.fields])
    if len(value.items) == 2:
        return applied("fst", name), applied("snd", name)
    return tuple([f"{name}.{index + 1}" for index in range(len(value.items))])


def applied(function: str, argument: str) -> str:
    return f"{function} {as_argument(argument)}"


def describe(facet: str, name: str) -> str:
    """How to say a facet of something: `len a`. A tag is said with the constructor that it has."""
    return name if facet in ("int", "bool", "tag") or facet[0] == "'" else applied(facet, name)


def label(value: Value, name: Names, named: bool) -> None:
    """Let messages call the value's variables so. The first name that the user gave them stays."""
    for subject in subjects(value, name):
        for facet, term in subject.facets.items() if subject.name else ():
            if isinstance(term, Var) and not term.named and (named or not term.label):
                term.label, term.named = describe(facet, subject.name), named

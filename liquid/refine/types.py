"""Symbolic values and refinement types.

A value is made of terms: an array is its length, a tuple its components. A type is a value whose
terms are bound variables, with facts about them. What a value holds many of, or holds only
sometimes, or may hold later, is described by a type nested in it.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

from liquid.base.record import Record
from liquid.core.datatypes import Family
from liquid.logic.horn import Check, KApp, KVar, Subject
from liquid.logic.notation import as_argument
from liquid.logic.qualifiers import ELEMENT
from liquid.logic.terms import ZERO, Substitution, Term, Var, Variables, as_integer, substitute
from liquid.typed.tree import Binder, Names
from liquid.typed.types import COVARIANT, EXN, INVARIANT, Field, TypeDecl, TypeVar


class Scalar(Record):
    """An integer, character or boolean; or the `int_embedding` of a type variable's value."""

    term: Term
    generic: TypeVar | None = None


class Opaque(Record):
    """A value of which nothing is tracked."""


class Tuple(Record):
    """A tuple, or a record, which has `fields`."""

    items: tuple[Value, ...]
    fields: tuple[str, ...] = ()


class Cell(Record, frozen=False):
    """A mutable field. A `fresh` one was made here, so it is no other fresh cell.

    An object's first cell may have an `invariant`, which relates the contents of all its cells.
    """

    content: Refined
    place: Field | Binder  # the field that it is, or the name of a ref that has no other
    fresh: bool = False
    invariant: Relation | None = None


class Relation(Record):
    """Facts over the variables of an `outline`. `facts_of` puts a value's terms for them."""

    outline: Value
    facts: tuple[Term, ...]

    @cached_property
    def mentions(self) -> frozenset[Var]:
        found = frozenset[Var]().union(*[fact.variables for fact in self.facts])
        return found.difference(_mentions(self.outline))


class Data(Record, frozen=False):
    """A variant, a recursive record or an abstract container.

    A slot is the type of what lies under a constructor (or in the record), at any depth, or of an
    abstract type's argument. A constructor that has no slot does not occur.
    """

    decl: TypeDecl
    measures: dict[str, Term]
    slots: dict[Hashable, Refined]
    family: Family | None = None
    read_only: bool = False  # an array, as it is lent to a call that does not write to it
    outermost: bool = False  # it was just built, and its one slot is only that of its first node
    positions: Relation | None = None  # between any index of an array and the element there

    def but(
        self, measures: dict[str, Term] | None = None, slots: dict[Hashable, Refined] | None = None
    ) -> Data:
        """A copy that is not `read_only`."""
        measures = self.measures if measures is None else measures
        slots = self.slots if slots is None else slots
        return Data(self.decl, measures, slots, self.family, False, self.outermost, self.positions)

    def variance(self, slot: Hashable) -> int:
        return COVARIANT if self.read_only else self.own_variance(slot)

    def own_variance(self, slot: Hashable) -> int:
        if isinstance(slot, int):
            return self.decl.variance[slot]
        return INVARIANT if self.family and self.family.invariant else COVARIANT


class Recursive(Record):
    """Within a slot, a value that has the slots of the nearest enclosing `Data` of its family.

    `below` says more of each of its nodes, at any depth, and may mention the node that holds it.
    """

    decl: TypeDecl
    measures: dict[str, Term]
    family: Family
    below: dict[Hashable, Relation]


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

    @cached_property
    def polarities(self) -> Polarities:
        return _joined([_stated(self.facts), polarities(self.shape)])

    def with_facts(self, facts: Iterable[Term]) -> Refined:
        return Refined(self.binders, (*self.facts, *facts), self.shape)

    def renamed(self, variables: Variables) -> Refined:
        """The same type, with new variables for its binders."""
        own = {binder: variables.like(binder) for binder in self.binders}
        rename = Rewrite(own)
        return Refined(tuple(own.values()), rename.facts(self), rename.value(self.shape))


class Polarities(NamedTuple):
    """What making a value of some type must establish, and what using it must."""

    gives: frozenset[KVar] = frozenset()
    takes: frozenset[KVar] = frozenset()
    promises: bool = False  # whether it gives concrete facts too
    demands: bool = False

    def flipped(self) -> Polarities:
        return Polarities(self.takes, self.gives, self.demands, self.promises)

    def varied(self, variance: int) -> Polarities:
        return self if variance == COVARIANT else _joined([self, self.flipped()])


OPAQUE = Opaque()
_NEITHER = Polarities()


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
                found.update(leaf.positions.mentions if leaf.positions else ())
                found.update(*[term.variables for term in measures.values()])
                found.update(*[slot.mentions - {family} for slot in slots.values()])
            case Recursive(_, measures, family, below):
                found.update([family], *[term.variables for term in measures.values()])
                found.update(*[relation.mentions for relation in below.values()])
            case Cell(content, _, _, invariant):
                found.update(content.mentions, invariant.mentions if invariant else ())
            case Function(domain, result):
                found |= domain.mentions | result.mentions.difference(domain.binders)
            case Partial(function, args):
                found |= _mentions(Tuple((function, *args)))
            case Specified(declared, inferred):
                found |= _mentions(Tuple((declared, inferred)))
    return found


def polarities(value: Value) -> Polarities:
    found = []
    for leaf in leaves(value):
        match leaf:
            case Scalar():
                continue
            case Data(_, _, slots):
                found += [s.polarities.varied(leaf.own_variance(k)) for k, s in slots.items()]
            case Cell(content):
                found.append(content.polarities.varied(INVARIANT))
            case Function(domain, result):
                found += [domain.polarities.flipped(), result.polarities]
            case Partial(function, args):
                found.append(polarities(Tuple((function, *args))))
            case Specified(declared, inferred):
                found.append(polarities(Tuple((declared, inferred))))
        is_read = isinstance(leaf, Recursive) or isinstance(leaf, Data) and leaf.read_only
        variance = COVARIANT if is_read else INVARIANT
        found += [_stated(each.facts).varied(variance) for each in relations_of(leaf)]
    return _joined(found)


def _stated(facts: Sequence[Term]) -> Polarities:
    kvars = [fact.kvar for fact in facts if isinstance(fact, KApp)]
    return Polarities(frozenset(kvars), promises=len(kvars) < len(facts)) if facts else _NEITHER


def _joined(parts: Iterable[Polarities]) -> Polarities:
    parts = [each for each in parts if any(each)]
    if len(parts) <= 1:
        return parts[0] if parts else _NEITHER
    gives, takes, promises, demands = zip(*parts, strict=True)
    none = _NEITHER.gives
    return Polarities(none.union(*gives), none.union(*takes), any(promises), any(demands))


def types_within(type: Refined) -> Iterator[Refined]:
    """A type and all the types nested in it."""
    yield type
    for leaf in leaves(type.shape):
        match leaf:
            case Data(_, _, slots):
                yield from (each for slot in slots.values() for each in types_within(slot))
            case Cell(content):
                yield from types_within(content)
            case Function(domain, result):
                yield from (*types_within(domain), *types_within(result))


def leaves_within(type: Refined) -> list[Value]:
    return [leaf for each in types_within(type) for leaf in leaves(each.shape)]


def facts_within(type: Refined) -> Iterator[Term]:
    for each in types_within(type):
        yield from each.facts
        for leaf in leaves(each.shape):
            yield from (fact for relation in relations_of(leaf) for fact in relation.facts)


def relations_of(leaf: Value) -> Iterable[Relation]:
    match leaf:
        case Data(positions=Relation() as only) | Cell(invariant=Relation() as only):
            return [only]
    return leaf.below.values() if isinstance(leaf, Recursive) else ()


def kvars_within(type: Refined) -> list[KVar]:
    return [fact.kvar for fact in facts_within(type) if isinstance(fact, KApp)]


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

    def relation(self, relation: Relation) -> Relation:
        if self.mapping.keys().isdisjoint(relation.mentions):
            return relation
        facts = [substitute(fact, self.mapping) for fact in relation.facts]
        return Relation(relation.outline, tuple(facts))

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
            case Data(_, measures, slots):
                slots = {key: self.refined(slot) for key, slot in slots.items()}
                data = value.but(self.measures(measures), slots)
                data.positions = data.positions and self.relation(data.positions)
                return data
            case Function():
                return self.function(value)
            case Recursive(decl, measures, family, below):
                below = {key: self.relation(each) for key, each in below.items()}
                return Recursive(decl, self.measures(measures), family, below)
            case Cell(content, place, _, invariant):
                invariant = invariant and self.relation(invariant)
                return Cell(self.refined(content), place, invariant=invariant)
            case Partial(function, args):
                rewritten = self.value(function)
                assert isinstance(rewritten, Function | Specified)
                return Partial(rewritten, tuple([self.value(arg) for arg in args]))
            case Specified(declared, inferred):
                return Specified(self.function(declared), self.value(inferred))


class LazyRewrite(Rewrite):
    """The paper's pending substitution: a nested type is rewritten only when it is looked into."""

    def refined(self, type: Refined) -> Refined:
        return _Pending(type, self) if self.affects(type) else type


class _Pending(Refined):
    _type: ClassVar[Refined]  # these two are each instance's, but no fields of the record
    _rewrite: ClassVar[Rewrite]

    def __init__(self, type: Refined, rewrite: Rewrite) -> None:
        vars(self).update(binders=type.binders, _type=type, _rewrite=rewrite)

    def __getattr__(self, name: str) -> object:
        """Called only while the `facts` and the `shape` are missing."""
        rewrite, type = self._rewrite, self._type
        vars(self).update(facts=rewrite.facts(type), shape=rewrite.value(type.shape))
        return object.__getattribute__(self, name)

    @cached_property
    def mentions(self) -> frozenset[Mention]:
        own, mapping = self._type.mentions, self._rewrite.mapping
        replaced = [each for each in mapping if each in own]
        return own.difference(replaced).union(*[mapping[each].variables for each in replaced])

    @cached_property
    def polarities(self) -> Polarities:
        return self._type.polarities


def int_embedding(value: Value) -> Term:
    """The one integer by which polymorphic code knows a value. It is the same however the value
    is seen, so it is not an exception's tag, which templates forget."""
    if isinstance(value, Scalar):
        return as_integer(value.term)
    if isinstance(value, Data | Recursive) and value.decl is not EXN:
        return next(iter(value.measures.values()), ZERO)
    return ZERO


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


def describe(measure: str, name: str) -> str:
    """The words for a value's measure: `len a`. A tag is said with the constructor that it has."""
    if measure in ("int", "bool", "tag") or measure[0] == "'":
        return name
    return applied(measure.removeprefix(ELEMENT).rstrip(), name)


def label(value: Value, name: Names, named: bool) -> None:
    """Names the value's variables, for messages. The first name that the user gave them stays."""
    for subject in subjects(value, name):
        for measure, term in subject.measures.items() if subject.name else ():
            if isinstance(term, Var) and not term.named and (named or not term.label):
                term.label, term.named = describe(measure, subject.name), named
                term.place = term.place or subject.name

"""The shapes of ML types at run time, and which variants and records are recursive."""

from __future__ import annotations

from liquid.base.graphs import components, reachable
from liquid.base.record import Record
from liquid.typed import types as ml
from liquid.typed.types import Arrow, Con, Product, Type, TypeDecl, representation

LARGEST_TEMPLATE = 200


def decl_of(type: Type) -> TypeDecl | None:
    """The type constructor at the head, such as `list`. None for a function, tuple or variable."""
    head = representation(type)
    return head.decl if isinstance(head, Con) else None


def param_types(type: Type) -> list[Type]:
    """The types of a curried function's parameters. There are none if it is no function."""
    found = []
    while isinstance(arrow := representation(type), Arrow):
        found.append(arrow.param)
        type = arrow.result
    return found


def holds_code(type: Type) -> bool:
    """Whether some part of a value of the type is a function, or lazy."""
    within = _data_within(type)
    return any(isinstance(t, Arrow) or decl_of(t) is ml.LAZY or ml.is_opaque(t) for t in within)


def is_mutable(type: Type) -> bool:
    """Whether some part of a value of the type can be written."""

    def can_change(decl: TypeDecl) -> bool:
        if decl.fields or decl.constructors:
            return any(field.mutable for field in decl.fields or ())
        return decl is ml.BYTES or decl.opaque or ml.INVARIANT in decl.variance

    return any(isinstance(t, Con) and can_change(t.decl) for t in _data_within(type))


def _data_within(type: Type) -> list[Type]:
    """The type and those of all its parts, without looking into functions."""

    def parts(whole: Type) -> list[Type]:
        whole = ml.resolve(whole)
        if not isinstance(whole, Con):
            return [] if isinstance(whole, Arrow) else list(ml.parts(whole))
        decl = whole.decl
        found = [*whole.args, *filter(None, (decl.manifest, decl.hidden))]
        found += [field.type for field in decl.fields or ()]
        return [*found, *[arg for case in decl.constructors or () for arg in case.args]]

    return [representation(each) for each in reachable([type], parts)]


class Family(Record):
    """Types that are defined in terms of each other, or a single type."""

    members: tuple[TypeDecl, ...]
    recursive: bool
    size: int  # of its template, in types; 1 if it is not tracked
    tracked: bool  # it has a template: it recurs only at its own parameters, and is not too large
    invariant: bool  # it recurs in a place that can be written to


class Families:
    def __init__(self) -> None:
        self._known: dict[TypeDecl, Family] = {}

    def of(self, decl: TypeDecl) -> Family:
        if decl not in self._known:
            for members in components([decl], self._unknown_mentions):
                self._known.update(dict.fromkeys(members, self._family(members)))
        return self._known[decl]

    def _unknown_mentions(self, decl: TypeDecl) -> list[TypeDecl]:
        return [con.decl for con, _ in _mentions(decl) if con.decl not in self._known]

    def _family(self, members: list[TypeDecl]) -> Family:
        mentions = [(decl, *mention) for decl in members for mention in _mentions(decl)]
        recurrences = [mention for mention in mentions if mention[1].decl in members]
        regular = not any(map(_hides_types, members)) and all(
            tuple(map(ml.resolve, con.args)) == decl.params for decl, con, _ in recurrences
        )
        invariant = not all(covariant for _, _, covariant in recurrences)
        others = [self._known[con.decl] for _, con, _ in mentions if con.decl not in members]
        size = 1 + sum(family.size for family in others)
        tracked = regular and size <= LARGEST_TEMPLATE
        return Family(tuple(members), bool(recurrences), size if tracked else 1, tracked, invariant)


def _hides_types(decl: TypeDecl) -> bool:
    """A GADT whose constructors are all constant holds nothing, so its tag can be tracked."""
    return decl.opaque or (ml.is_gadt(decl) and any(case.args for case in decl.constructors or ()))


def _mentions(decl: TypeDecl) -> list[tuple[Con, bool]]:
    """The applications of type constructors in a definition, and whether each is covariant."""
    pending: list[tuple[Type, bool]] = [(f.type, not f.mutable) for f in decl.fields or ()]
    pending += [(arg, True) for case in decl.constructors or () for arg in case.args]
    found = []
    for part, covariant in pending:
        match type := representation(part):
            case Con(head, args):
                found.append((type, covariant))
                for arg, variance in () if head.opaque else zip(args, head.variance, strict=True):
                    pending.append((arg, covariant and variance == ml.COVARIANT))
            case Arrow(_, param, result):
                pending += [(param, False), (result, covariant)]
            case Product(items):
                pending += [(item, covariant) for item in items]
    return found

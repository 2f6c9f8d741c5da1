"""Patterns on GADTs, typed without the equations that they bring.

An arm that is well typed without its equations is also well typed with them. So a type that has an
equation is only put in doubt, and whatever then clashes with it is unsupported. Code from the
compiler needs none of this, since it comes with its types and its exhaustiveness.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from liquid.base.source import Span
from liquid.typed import tree as typed
from liquid.typed.declarations import existentials
from liquid.typed.errors import unsupported
from liquid.typed.type_identity import are_apart, is_possible
from liquid.typed.types import (
    Con,
    Doubt,
    Product,
    Row,
    Type,
    TypeDecl,
    TypeVar,
    expand,
    free_variables,
    is_opaque,
    parts,
)
from liquid.typed.unification import blame, clashes, describe, still_general, unify, untypable
from liquid.typed.walk import representations

_EQUATION = Doubt("a type equation that a GADT brings")
_OPEN_ROW = Doubt("an existential polymorphic variant")
_ANY = typed.PAny()

_Local = TypeVar | TypeDecl  # a `(type a)` or an existential type, which one definition alone knows


class Indices:
    """What one pattern learns of types, from the constructors of GADTs in it."""

    def __init__(self) -> None:
        self.existentials: list[TypeDecl] = []
        self.matched: dict[typed.Pattern, Type] = {}  # the type of each such constructor's value
        self.equated: list[_Local] = []  # one for each equation
        self.first_equated: set[_Local] = set()  # those that had none before

    def open(self, args: Sequence[Type], result: Type, expected: Type, span: Span) -> None:
        """Matches an instance of a constructor's scheme. What stays unknown of it is abstract."""
        for each in free_variables(expected) if not still_general(parts(result), -1) else ():
            if each.doubt and not each.rigid:  # OCaml may have a `(type a)` there
                raise untypable(each.doubt, span)
        hidden, equations = existentials(args, result), clashes(result, expected)
        for index, wanted in equations:
            self.equated.append(_equated(expand(index), expand(wanted), span))
        sides = Product(tuple([side for pair in equations for side in pair]))
        hidden += [each for each in free_variables(sides) if not each.rigid]
        rows = [each.rest for each in representations(Product((*args,))) if isinstance(each, Row)]
        for variable in dict.fromkeys(hidden):
            if expand(variable) is variable:
                decl = TypeDecl(f"${len(self.existentials)}", existential=True, foreign=True)
                decl.doubt = _OPEN_ROW if variable in rows else None
                self.existentials.append(decl)
                unify(variable, Con(decl))
        # From `a = b list` and `a = c list` it follows that `b = c`, so all of them are in doubt.
        for local in filter(None, map(_if_local, representations(sides))):
            if not local.doubt:
                local.doubt = _EQUATION
                self.first_equated.add(local)

    def check_scope(self, outside: Type, span: Span) -> None:
        for each in representations(outside) if self.existentials else ():
            if isinstance(each, Con) and each.decl in self.existentials:
                raise blame(f"the type `{each.decl.name}` would escape its pattern", span, outside)


def _equated(index: Type, expected: Type, span: Span) -> _Local:
    """Which of two types that clash gets an equation."""
    if are_apart(index, expected):
        shown = describe(index, expected)
        message = f"this pattern has the index {shown[0]}, but {shown[1]} is expected"
        raise blame(message, span, index, expected)
    if local := _if_local(expected) or _if_local(index):
        return local
    raise unsupported("patterns on GADTs that give a module's type an equation", span)


def _if_local(head: Type) -> _Local | None:
    if isinstance(head, Con):
        return head.decl if head.decl.existential else None
    return head if isinstance(head, TypeVar) and head.rigid else None


def release(variables: Iterable[TypeVar]) -> None:
    """Ends the scope of some `(type a)`, and of the equations on them."""
    for each in variables:
        each.rigid, each.doubt = False, None if each.doubt is _EQUATION else each.doubt


def check_cases(column: Sequence[typed.Pattern], indices: Sequence[Indices], span: Span) -> None:
    """Gives up where a case may be missing only because two equations contradict each other, as
    `Int, Bool` is at `a t * a t`, or because two opaque types differ. The `column` has the
    patterns of the arms with no guard."""
    new = {local for each in indices for local in each.first_equated}
    types = {pattern: type for each in indices for pattern, type in each.matched.items()}
    linked = any(len(each.equated) > 1 or not new.issuperset(each.equated) for each in indices)
    opaque = any(is_opaque(part) for type in types.values() for part in representations(type))
    if (linked or opaque) and not _covers([[each] for each in column], types):
        raise unsupported("matches that may be exhaustive only by a GADT's equations", span)


def _covers(rows: list[list[typed.Pattern]], types: Mapping[typed.Pattern, Type]) -> bool:
    """Whether each vector of values matches a row. It takes no set of constants to be complete."""
    if not rows or any(all(isinstance(p, typed.PAny) for p in row) for row in rows):
        return bool(rows)
    rows = [[head, *rest] for first, *rest in rows for head in _heads(first)]
    keyed = [(row[0], row[1:], *_split(row[0])) for row in rows]
    found = {key: (first, len(inner)) for first, _, key, inner in keyed if key}
    wanted: list[object] = [*found]
    if named := next((p for p, _ in found.values() if isinstance(p, typed.PConstruct)), None):
        cases = named.constructor.owner.constructors or ()
        wanted = [case for case in cases if is_possible(case, types.get(named))]
    if not wanted or any(key not in found for key in wanted):
        return _covers([row[1:] for row in rows if isinstance(row[0], typed.PAny)], types)
    return all(
        _covers(
            [
                [*(inner if key else [_ANY] * found[case][1]), *rest]
                for first, rest, key, inner in keyed
                if key is case or isinstance(first, typed.PAny)
            ],
            types,
        )
        for case in wanted
    )


def _heads(pattern: typed.Pattern) -> list[typed.Pattern]:
    match pattern:
        case typed.PBind(_, inner) | typed.PCast(inner):
            return _heads(inner)
        case typed.POr(alternatives):
            return [head for each in alternatives for head in _heads(each)]
    return [pattern]


def _split(head: typed.Pattern) -> tuple[object, Sequence[typed.Pattern]]:
    """What it tests for, and the patterns inside it. None for a wildcard or a constant."""
    match head:
        case typed.PConstruct(constructor, args):
            return constructor, args
        case typed.PTuple(items):
            return Product, items
        case typed.PRecord(named):
            fields = dict.fromkeys(named[0][0].owner.fields or (), _ANY) | dict(named)
            return TypeDecl, [*fields.values()]
    return None, ()

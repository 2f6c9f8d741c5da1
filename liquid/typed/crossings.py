"""The ways in which values of an abstract type can cross the signature that makes it abstract.

Outside the signature, all code is a client: the rest of the program, and unchecked code too. A
client has no value of the type but those that came through an item of the signature.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache

from liquid.base.graphs import reachable
from liquid.typed.scope import EXCEPTION, VALUE, Functor, Module, Restricted
from liquid.typed.tree import Binder, External
from liquid.typed.types import (
    Con,
    Constructor,
    Type,
    TypeDecl,
    definition,
    named_by,
    parts,
    resolve,
)

# The parameter and the result that a functor's type promises, or None if they cannot be read.
Describe = Callable[[Functor], Sequence[Module | Functor] | None]


def record_crossings(
    sealed: Module | Functor, hidden: Mapping[TypeDecl, TypeDecl], whole: bool, describe: Describe
) -> None:
    """Sets the `crossings` of the `hidden` types, each mapped to the type that clients know.

    Unless the `whole` signature was understood, each also gets a crossing that is no value's type.
    """
    crossings: dict[TypeDecl, list[Type]] = {decl: [] for decl in hidden}
    types = list(_item_types(sealed, describe))
    mentions = Mentions()
    for type in filter(None, types):
        for decl in mentions.of(type).intersection(hidden):
            crossings[decl].append(type)
    whole &= None not in types
    for decl, known_as in hidden.items():
        if not whole:
            crossings[decl].append(Con(decl, decl.params))
        known_as.crossings += tuple(crossings[decl])


def mentioned(*types: Type) -> set[TypeDecl]:
    """The types of which a client may find a value in one of these, or put one there."""
    return set(reachable(_named_in(types), _named_by))


class Mentions:
    """Answers as `mentioned` does, but follows each declaration once. So none may change."""

    def __init__(self) -> None:
        named_by = cache(_named_by)
        self._behind = cache(lambda decl: reachable([decl], named_by))

    def of(self, *types: Type) -> set[TypeDecl]:
        return set[TypeDecl]().union(*map(self._behind, _named_in(types)))


def _named_by(decl: TypeDecl) -> list[TypeDecl]:
    visible = [*definition(decl), decl.manifest] if decl.manifest else definition(decl)
    return [*_named_in(visible), *decl.depends_on]


def _named_in(types: Iterable[Type]) -> list[TypeDecl]:
    found = []
    pending, seen = list(types), set[Type]()
    for type in pending:
        if isinstance(head := resolve(type), Con):
            found.append(head.decl)
        if head not in seen:
            seen.add(head)
            pending += parts(head)
    return found


def functor_arguments(decls: Iterable[TypeDecl]) -> list[Type]:
    """The types of `X`, for each of them that is an `F (X).t`."""
    return [Con(each, each.params) for each in {d for decl in decls for d in decl.depends_on}]


def _item_types(module: Module | Functor, describe: Describe) -> Iterator[Type | None]:
    """The types of a module's items. None stands for a functor that cannot be described."""
    pending, seen = [module], {module}
    for each in pending:
        members: Sequence[object] | None
        if isinstance(each, Functor):
            members = describe(each)
        else:
            members = list(each.entries.values())
            yield from _own_types(each)
        if members is None:
            yield None
        for inner in members or ():
            if isinstance(inner, Module | Functor) and inner not in seen:
                seen.add(inner)
                pending.append(inner)


def _own_types(module: Module) -> Iterator[Type]:
    for (namespace, _), entry in module.entries.items():
        if namespace is VALUE and isinstance(entry, Binder | External | Restricted):
            yield entry.type
        elif namespace is EXCEPTION and isinstance(entry, Constructor):
            yield from named_by(entry)

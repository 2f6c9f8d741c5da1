"""What OCaml's paths stand for: `F (X).t` is one type, wherever `F` is applied to `X`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

from liquid.typed.types import (
    Arrow,
    Con,
    Product,
    Row,
    Type,
    TypeDecl,
    at_instance,
    is_opaque,
    parts,
    representation,
    resolve,
)


class Identity:
    """One module, or one step in making it. A functor's body is inferred again for each
    application, and reaches the same identities whenever the argument has the same."""

    __slots__ = ("_inner", "declared")

    def __init__(self) -> None:
        self._inner: dict[Hashable, Identity] = {}
        self.declared: list[list[TypeDecl]] = []  # by this step, each time that they were new

    def inner(self, step: Hashable) -> Identity:
        """The step is a member's name, a node of the syntax tree or a functor's argument."""
        if step not in self._inner:
            self._inner[step] = Identity()
        return self._inner[step]


def share_types(decls: Sequence[TypeDecl], identity: Identity) -> Sequence[TypeDecl]:
    """Makes a group repeat the one that an earlier application of the same functor to the same
    module has declared, and returns that. If there is none, it returns the group itself."""
    for earlier in identity.declared:
        pairs = [pair for each in zip(decls, earlier, strict=True) for pair in _with_records(*each)]
        new = [(decl, first) for decl, first in pairs if not decl.manifest]
        contents = [
            (mine, at_instance(theirs, Con(first, decl.params)))
            for decl, first in new
            for mine, theirs in zip(_contents(decl), _contents(first), strict=False)
        ]
        if are_represented_alike(contents, pairs):
            for decl, first in new:
                _repeat(decl, first)
            return earlier
    identity.declared.append(list(decls))
    return decls


def are_represented_alike(
    types: Iterable[tuple[Type, Type]], assumed: Iterable[tuple[TypeDecl, TypeDecl]] = ()
) -> bool:
    """Whether the two of each pair are one type in a run. Inference may tell them apart, since one
    application can get a module through its signature, and another without it."""
    pending, same = list(types), set(assumed)
    seen: set[tuple[Type, Type]] = set()
    for pair in pending:
        left, right = map(resolve, pair)
        if left is right or (left, right) in seen or (is_opaque(left) and is_opaque(right)):
            continue
        seen.add((left, right))
        named = (
            (left.decl, right.decl) if isinstance(left, Con) and isinstance(right, Con) else None
        )
        if named not in same:
            left, right = representation(left), representation(right)
            if named and isinstance(left, Row):
                same.add(named)  # it may be recursive
            if not _have_same_head(left, right, same):
                return False
        pending += zip(parts(left), parts(right), strict=False)
    return True


def _have_same_head(left: Type, right: Type, same: set[tuple[TypeDecl, TypeDecl]]) -> bool:
    match left, right:
        case Con(first), Con(second):
            return first is second or (first, second) in same
        case (Arrow(), Arrow()) | (Product(), Product()) | (Row(), Row()):
            return len(parts(left)) == len(parts(right))  # the same source gave both their labels
    return left is right


def _with_records(decl: TypeDecl, first: TypeDecl) -> list[tuple[TypeDecl, TypeDecl]]:
    pairs = zip(_contents(decl), _contents(first), strict=False)
    inner = [(a.decl, b.decl) for a, b in pairs if isinstance(a, Con) and isinstance(b, Con)]
    return [(decl, first), *[pair for pair in inner if pair[0].inline and not decl.manifest]]


def _contents(decl: TypeDecl) -> list[Type]:
    args = [arg for case in decl.constructors or () for arg in case.args]
    return [*args, *[field.type for field in decl.fields or ()], *filter(None, [decl.hidden])]


def _repeat(decl: TypeDecl, first: TypeDecl) -> None:
    original = Con(first, decl.params)
    decl.manifest, decl.hidden = (None, original) if decl.inline else (original, None)
    for field, theirs in zip(decl.fields or (), first.fields or (), strict=True):
        field.original = theirs
    for case, same in zip(decl.constructors or (), first.constructors or (), strict=True):
        case.original = same

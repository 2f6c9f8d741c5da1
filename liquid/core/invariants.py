"""The checks that keep the invariants that the user declares for types."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.core import tree as core
from liquid.logic.horn import Check
from liquid.report import Kind
from liquid.syntax.formulas import Literal
from liquid.typed.declarations import same_types
from liquid.typed.tree import Invariant
from liquid.typed.type_identity import may_be_same
from liquid.typed.types import Con, TypeDecl, at_instance
from liquid.typed.walk import nodes


class Invariants:
    def __init__(self, declared: Sequence[Invariant]) -> None:
        self._declared = declared
        self._built: set[TypeDecl] = set()  # the types whose values the program makes or changes
        self.by_type = {each.decl: each for each in declared}
        self.upheld: dict[core.Expr, Check] = {}

    def oblige(self, node: core.Expr, decl: TypeDecl, span: Span) -> core.Expr:
        """Gives a construction or a write the check of its type's invariant, if it has one."""
        self._built.add(decl)
        if decl.foreign and decl not in self.by_type and (owed := inherited(decl, self._declared)):
            self.by_type[decl] = owed
        if invariant := self.by_type.get(decl):
            named = [each.decl for each in self._declared if each.span is invariant.span]
            operation = f"type {(named[0] if decl.foreign else decl).name}"
            self.upheld[node] = Check(Kind.SPEC, span, operation, required_by=invariant.span)
        return node

    def cast_types(self, cast: Sequence[TypeDecl]) -> frozenset[TypeDecl]:
        """The types whose values may be made or changed with no check of their invariant: by a
        cast, by unchecked code, or under another name."""

        def is_bypassed(decl: TypeDecl, invariant: Invariant) -> bool:
            names = [self.by_type.get(each) for each in self._built if may_be_same(decl, each)]
            is_cast = decl.foreign or any(may_be_same(decl, each) for each in cast)
            return is_cast or not all(_alike(invariant, each) for each in names)

        return frozenset(decl for decl, each in self.by_type.items() if is_bypassed(decl, each))


def inherited(foreign: TypeDecl, declared: Iterable[Invariant]) -> Invariant | None:
    """The invariant of a declared type that the foreign one may be. Code that makes or changes
    a value of the foreign type must prove it, but may not assume it.

    It is `false` if the predicate cannot be read at that type.
    """
    found = [each for each in declared if may_be_same(each.decl, foreign)]
    if not found:
        return None
    first = found[0]
    if len({each.span for each in found}) == 1 and _has_same_fields(foreign, first.decl):
        return replaced(first, decl=foreign)
    return replaced(first, decl=foreign, predicate=Literal(False, first.span))


def _has_same_fields(first: TypeDecl, second: TypeDecl) -> bool:
    if not (first.fields and second.fields) or len(first.params) != len(second.params):
        return False
    theirs = [at_instance(each.type, Con(second, first.params)) for each in second.fields]
    return same_types([each.type for each in first.fields], theirs, first)


def _alike(first: Invariant, second: Invariant | None) -> bool:
    """Whether they were read from the same annotations, as those in a functor's body are."""
    if second is None:
        return False
    mine, theirs = [[vars(n)["span"] for n in nodes(each.predicate)] for each in (first, second)]
    return mine == theirs

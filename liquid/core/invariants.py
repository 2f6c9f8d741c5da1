"""What a declared invariant asks of a type that may be another name for its own."""

from __future__ import annotations

from collections.abc import Iterable

from liquid.base.record import replaced
from liquid.syntax.formulas import Literal
from liquid.typed.declarations import same_types
from liquid.typed.tree import Invariant
from liquid.typed.type_identity import may_be_same
from liquid.typed.types import Con, TypeDecl, at_instance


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

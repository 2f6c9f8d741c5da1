"""The values that OCaml lays out otherwise than a run does, which `==` and hashing can tell.

Here an `int32`, `int64` or `nativeint` is a plain integer, and an `[@@unboxed]` type has a box.
"""

from __future__ import annotations

from liquid.typed import types
from liquid.typed.types import Con, Product, Type, TypeDecl, representation
from liquid.typed.walk import representations

WORDS = (types.INT32, types.INT64, types.NATIVEINT)
_PLAIN = (types.INT, types.CHAR, types.FLOAT, types.STRING, types.BYTES, types.ARRAY)


def mentions_words(type: Type) -> bool:
    return any(isinstance(head, Con) and head.decl in WORDS for head in representations(type))


def is_laid_out_plainly(type: Type, deeply: bool) -> bool:
    """Whether the type rules those values out: at its root, or `deeply`."""
    pending, seen = [type], set[TypeDecl]()
    while pending:
        head = representation(pending.pop())
        if isinstance(head, Con):
            inner = _contents(head.decl)
            if inner is None:
                return False
            declared = [] if head.decl in seen else inner
            seen.add(head.decl)
            # The declaration's own variables stand for the arguments.
            pending += [*head.args, *filter(_is_no_variable, declared)] if deeply else []
        elif isinstance(head, Product):
            pending += head.items if deeply else ()
        else:
            return False
    return True


def _is_no_variable(type: Type) -> bool:
    return not isinstance(representation(type), types.TypeVar)


def _contents(decl: TypeDecl) -> list[Type] | None:
    """None if the type is abstract, or has the form that may be unboxed."""
    if decl in _PLAIN or decl is types.LIST:
        return []
    if decl.fields:
        unboxable = len(decl.fields) == 1 and not decl.fields[0].mutable
        return None if unboxable else [field.type for field in decl.fields]
    cases = decl.constructors or ()
    if not cases or (len(cases) == 1 and len(cases[0].args) == 1):
        return None
    return [arg for case in cases for arg in case.args]

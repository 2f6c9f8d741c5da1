"""The library's values under other names: an `external` for one of its primitives, or a copy."""

from __future__ import annotations

from liquid.base.diagnostics import InputError
from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.ml.variables import instantiate
from liquid.specs.library_files import LIBRARY_KINDS, is_built_in
from liquid.specs.reader import SpecReader
from liquid.syntax import tree
from liquid.typed.errors import UnsupportedError, unsupported
from liquid.typed.scope import (
    PRIMITIVES,
    VALUE,
    Fallible,
    Restricted,
    Scope,
    TypeVariables,
    qualified,
)
from liquid.typed.tree import External, erase
from liquid.typed.types import GENERIC, Arrow, Type
from liquid.typed.unification import Mismatch, still_general, unify, variables_deeper_than


def primitive_of(val: tree.Val) -> str | None:
    """The name of the primitive: that for native code if it is built in, else that for bytecode."""
    return val.native if is_built_in(val.native) else val.primitive


def library_value(val: tree.Val, scope: Scope) -> Restricted | None:
    """The value that the library binds to the same primitive, if it has the declared type.

    With none, a built-in primitive has only its ML type, and a check that is never proved.
    """
    if val.primitive is None or not is_built_in(primitive_of(val)):
        return None
    bound_to = scope.lookup(PRIMITIVES, ("",), val.span)
    # Two built-in names may be two operations, or one whose arguments are passed unboxed.
    for known in () if is_built_in(val.native) else bound_to(val.primitive, val.span):
        fits = _arity(known.type) == _written_arity(val.type) and not _raises_unsafely(known, val)
        if fits and (value := _at_its_type(known, val, scope)):
            return value
    if not isinstance(val.type, tree.TypeArrow):  # there is no call to put the check on
        raise unsupported(f"`{val.primitive}` at this type", val.span)
    return None


def copied_value(val: tree.Val, scope: Scope, path: tree.Path) -> Restricted | None:
    """The library's function whose declaration another interface has taken over, as
    `include module type of List` does. Its checks must not be lost under the other name."""
    if not (val.original and isinstance(val.type, tree.TypeArrow)):
        return None
    try:
        known = scope.lookup(VALUE, (tree.PREDEFINED, *val.original), val.span)
    except (InputError, UnsupportedError):
        return None
    if not (isinstance(known, External) and known.declared):
        return None
    return _at_its_type(replaced(known, copied_as=qualified(path, val.name)), val, scope)


def _at_its_type(known: External, val: tree.Val, scope: Scope) -> Restricted | None:
    level, is_external = scope.level, val.primitive is not None
    type = erase(SpecReader(scope, TypeVariables(level + 1, {})).read(val.type))
    quantified = tuple(variables_deeper_than(level, type))
    use = instantiate(known, level + 1, val.span)
    try:
        unify(use.type, _unlabelled(type) if is_external else type)
    except Mismatch:
        return None
    if not still_general(quantified, level):
        return None
    quantified = tuple(variables_deeper_than(level, type))
    for variable in quantified:
        variable.level = GENERIC
    return Restricted(use.target, type, quantified, use.instance, is_external)


def declared_at(span: Span, value: Restricted) -> Restricted:
    """Records where a value's check is reported if clients call it, unless that is known."""
    if value.fallible or not (isinstance(value.target, External) and _has_check(value.target)):
        return value
    return replaced(value, fallible=Fallible(span))


def _has_check(value: External) -> bool:
    attributes = value.declared.attributes if value.declared else ()
    return is_built_in(value.primitive) or any(each in LIBRARY_KINDS for each in attributes)


def _raises_unsafely(known: External, val: tree.Val) -> bool:
    """Whether a C function may raise though it is `noalloc`, which native code does not survive."""
    attributes = known.declared.attributes if known.declared else ()
    raises = "unchecked" not in attributes and _has_check(known)
    is_noalloc = "noalloc" in val.span.text or "noalloc" in val.attributes
    return raises and not str(val.primitive).startswith("%") and is_noalloc


def _arity(type: Type) -> int:
    return 1 + _arity(type.result) if isinstance(type, Arrow) else 0


def _written_arity(type: tree.TypeExpr) -> int:
    """How many arguments OCaml passes. An arrow inside an abbreviation is part of the result."""
    return 1 + _written_arity(type.result) if isinstance(type, tree.TypeArrow) else 0


def _unlabelled(type: Type) -> Type:
    """Removes the labels, since a primitive gets its arguments in the declared order."""
    return Arrow("", type.param, _unlabelled(type.result)) if isinstance(type, Arrow) else type

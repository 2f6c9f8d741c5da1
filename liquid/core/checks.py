"""The checks of a program, and which of them an enclosing `try` excuses."""

from __future__ import annotations

from liquid.base.source import Span
from liquid.core.handlers import Handlers, excused
from liquid.logic.horn import Check
from liquid.report import Kind
from liquid.specs.attributes import Attribute, has
from liquid.specs.library_files import LIBRARY_KINDS, is_built_in
from liquid.typed import tree as typed

_EXCEPTIONS = {
    Kind.ASSERT: "Assert_failure",
    Kind.MATCH: "Match_failure",
    Kind.DIVISOR: "Division_by_zero",
}


def plain_check(kind: Kind, span: Span, handlers: Handlers | None, operation: str = "") -> Check:
    return Check(kind, span, operation, handled=excused(_EXCEPTIONS[kind], handlers))


def library_check(
    value: typed.External, span: Span, args: tuple[Span, ...], handlers: Handlers | None
) -> Check | None:
    if value.primitive and is_built_in(value.primitive):  # at a type that the library does not know
        return Check(Kind.ARGUMENT, span, value.primitive, unchecked=True, exact=False)
    attributes = value.declared.attributes if value.declared else ()
    kind = next((Kind(each) for each in attributes if each in LIBRARY_KINDS), None)
    if kind is None:
        return None
    raises = [each.split()[1] for each in attributes if each.startswith("raises ")]
    exception = raises[0] if raises else _EXCEPTIONS.get(kind, "Invalid_argument")
    unchecked = has(value, Attribute.UNCHECKED)
    handled = not unchecked and excused(exception, handlers)
    exact = not has(value, Attribute.SUFFICIENT)
    return Check(kind, span, value.name, unchecked, handled, None, args, exact)

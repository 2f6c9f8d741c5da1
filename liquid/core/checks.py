"""The checks of a program, and which of them an enclosing `try` excuses."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.core.patterns import is_inert
from liquid.logic.horn import Check
from liquid.ml import typed
from liquid.ml.primitives import is_built_in
from liquid.ml.types import PREDEFINED_EXCEPTIONS, Constructor
from liquid.source import Span

LIBRARY_KINDS = ("index", "range", "size", "divisor", "argument")
_EXCEPTIONS = {"assert": "Assert_failure", "match": "Match_failure", "divisor": "Division_by_zero"}

Caught = frozenset[Constructor | None]  # None stands for every exception


def caught_by(handlers: Sequence[typed.Arm]) -> Caught:
    """What some unguarded arm catches in full, without naming it and so without passing it on."""
    patterns = [arm.pattern for arm in handlers if arm.guard is None]
    caught: set[Constructor | None] = set()
    for pattern in patterns:
        match pattern:
            case typed.PAny():
                caught.add(None)
            case typed.POr(alternatives):
                patterns += alternatives
            case typed.PConstruct(constructor, args) if all(map(is_inert, args)):
                caught.add(constructor)
    return frozenset(caught)


def plain_check(kind: str, span: Span, caught: Caught, operation: str = "") -> Check:
    return Check(kind, span, operation, handled=_excused(_EXCEPTIONS[kind], caught))


def library_check(
    value: typed.External, span: Span, args: tuple[Span, ...], caught: Caught
) -> Check | None:
    if value.primitive and is_built_in(value.primitive):  # at a type that the library does not know
        return Check("argument", span, value.primitive, unchecked=True, exact=False)
    attributes = value.declared.attributes if value.declared else ()
    kind = next((each for each in attributes if each in LIBRARY_KINDS), None)
    if kind is None:
        return None
    raises = [each.split()[1] for each in attributes if each.startswith("raises ")]
    exception = raises[0] if raises else _EXCEPTIONS.get(kind, "Invalid_argument")
    unchecked = "unchecked" in attributes
    handled = not unchecked and _excused(exception, caught)
    return Check(
        kind, span, value.name, unchecked, handled, None, args, "sufficient" not in attributes
    )


def _excused(exception: str, caught: Caught) -> bool:
    return None in caught or PREDEFINED_EXCEPTIONS.get(exception) in caught

"""The checks of a program, and which of them an enclosing `try` excuses."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from liquid.base.source import Span
from liquid.core.divergence import Divergence
from liquid.core.patterns import binders_of, is_inert
from liquid.logic.horn import Check
from liquid.report import Kind
from liquid.specs.attributes import Attribute, has
from liquid.specs.library_files import LIBRARY_KINDS, is_built_in
from liquid.typed import tree as typed
from liquid.typed.tree import Binder, External
from liquid.typed.types import PREDEFINED_EXCEPTIONS, Constructor
from liquid.typed.walk import nodes

_EXCEPTIONS = {
    Kind.ASSERT: "Assert_failure",
    Kind.MATCH: "Match_failure",
    Kind.DIVISOR: "Division_by_zero",
}
_RAISES = ("raise", "raise_notrace", "Printexc.raise_with_backtrace")


def plain_check(kind: Kind, span: Span, handlers: Handlers | None, operation: str = "") -> Check:
    return Check(kind, span, operation, handled=_excused(_EXCEPTIONS[kind], handlers))


def library_check(
    value: External, span: Span, args: tuple[Span, ...], handlers: Handlers | None
) -> Check | None:
    if value.primitive and is_built_in(value.primitive):  # at a type that the library does not know
        return Check(Kind.ARGUMENT, span, value.primitive, unchecked=True, exact=False)
    attributes = value.declared.attributes if value.declared else ()
    kind = next((Kind(each) for each in attributes if each in LIBRARY_KINDS), None)
    traverses = has(value, Attribute.TRAVERSES)
    if not (kind := Kind.ARGUMENT if traverses else kind):
        return None
    raises = [each.split()[1] for each in attributes if each.startswith("raises ")]
    exception = raises[0] if raises else _EXCEPTIONS.get(kind, "Invalid_argument")
    unchecked = has(value, Attribute.UNCHECKED)
    handled = not unchecked and _excused(exception, handlers)
    exact = not (traverses or has(value, Attribute.SUFFICIENT))
    return Check(kind, span, value.name, unchecked, handled, None, args, exact)


class Handlers:
    """The arms of one `try`, inside those of the `outer` ones in the same function."""

    def __init__(self, node: typed.Match, outer: Handlers | None, divergence: Divergence) -> None:
        self._node, self._outer, self._divergence = node, outer, divergence
        self.excuse = cache(self._decide)

    def _decide(self, name: str) -> bool:
        """Whether the exception is excused. The first arm that takes all its instances decides."""
        exception, named = PREDEFINED_EXCEPTIONS.get(name), False
        for arm in self._node.handlers:
            for pattern, aliases in _alternatives(arm.pattern, ()):
                named |= bool(aliases) and _may_take(pattern, exception)
                if arm.guard is None and _takes_all(pattern, exception):
                    if not named:  # a handler that ends the run only reports a long body's failure
                        is_long = _has_steps(self._node.scrutinee)
                        return not (is_long and self._divergence.never_returns(arm.body))
                    if aliases and not _raises_again(arm.body, aliases):
                        return False
                    return _excused(name, self._outer)
        return _excused(name, self._outer)


def _excused(exception: str, handlers: Handlers | None) -> bool:
    """Whether the program expects the exception, so that a check that raises it is no finding."""
    return handlers is not None and handlers.excuse(exception)


def _alternatives(
    pattern: typed.Pattern, aliases: tuple[Binder, ...]
) -> Iterator[tuple[typed.Pattern, tuple[Binder, ...]]]:
    """The sides of an or-pattern, each with the names that it gives to the whole exception."""
    match pattern:
        case typed.PBind(binder, inner):
            yield from _alternatives(inner, (*aliases, binder))
        case typed.POr(alternatives):
            for each in alternatives:
                yield from _alternatives(each, aliases)
        case _:
            yield pattern, aliases


def _may_take(pattern: typed.Pattern, exception: Constructor | None) -> bool:
    named = pattern.constructor if isinstance(pattern, typed.PConstruct) else None
    return named is None or named is exception or named.foreign


def _takes_all(pattern: typed.Pattern, exception: Constructor | None) -> bool:
    if not isinstance(pattern, typed.PConstruct):
        return True
    return pattern.constructor is exception and all(map(is_inert, pattern.args))


def _raises_again(arm: typed.Expr, aliases: tuple[Binder, ...]) -> bool:
    match arm:
        case typed.Block(_, result):
            return _raises_again(result, aliases)
        case typed.Apply(typed.Variable(External(name)), (typed.Variable(raised), *_)):
            return name in _RAISES and raised in aliases
    return False


def _has_steps(body: typed.Expr) -> bool:
    """Whether there is a loop or a sequence in it."""
    return any(
        isinstance(node, typed.While | typed.For)
        or (isinstance(node, typed.Let) and node.recursive)
        or (isinstance(node, typed.Binding) and not binders_of(node.pattern))
        for node in nodes(body)
    )

"""When the default of an optional parameter is evaluated.

Before 5.2, OCaml puts it off through the `fun`s that are written directly inside one another, as
far as the first parameter with a pattern that is not trivial. In the typed tree it is put off
through directly nested `Fun`s, so an empty `Block` marks each place where OCaml stops.
"""

from __future__ import annotations

from collections.abc import Sequence

from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.syntax import tree
from liquid.typed import tree as typed
from liquid.typed.errors import unsupported
from liquid.typed.primitives import CAST
from liquid.typed.types import Arrow, Type, expand
from liquid.typed.walk import nodes


def is_written_function(expr: tree.Expr) -> bool:
    match expr:
        case tree.Typed(inner, _):
            return is_written_function(inner)
        case tree.Fun(params, body) if all(isinstance(each, tree.NewType) for each in params):
            return is_written_function(body)
    return isinstance(expr, tree.Fun | tree.Function)


def is_trivial(pattern: typed.Pattern) -> bool:
    match pattern:
        case typed.PBind(_, inner):
            return is_trivial(inner)
        case typed.PTuple(items):
            return all(map(is_trivial, items))
        case typed.PConstruct(constructor, ()):
            return len(constructor.owner.constructors or ()) == 1
    return isinstance(pattern, typed.PAny)


def is_aliased(pattern: tree.Pattern) -> bool:
    """To OCaml, `(x : t)` is `((_ : t) as x)`."""
    match pattern:
        case tree.PAlias() | tree.PTyped(tree.PVariable()):
            return True
        case tree.PTyped(inner):
            return is_aliased(inner)
    return isinstance(pattern, tree.PTuple) and any(map(is_aliased, pattern.items))


def barrier(expr: typed.Expr) -> typed.Block:
    """The same value, which no later pass takes for a part of the construct around it."""
    return typed.Block((), expr, expr.type, expr.span)


def function(params: Sequence[typed.Param], body: typed.Expr, type: Type, span: Span) -> typed.Fun:
    """`fun params -> body`, where a `body` that is a `Fun` was written as one."""
    firsts = [replaced(each, ends_function=False) for each in params[:-1]]
    return _regrouped([*firsts, *params[-1:]], body, type, span)


def _regrouped(
    params: Sequence[typed.Param], body: typed.Expr, type: Type, span: Span
) -> typed.Fun:
    if not any(param.default for param in params):
        return typed.Fun(tuple(params), body, type, span)
    group, inner = list(params), body
    while isinstance(inner, typed.Fun):
        group, inner = [*group, *inner.params], inner.body
    match inner:
        case typed.Apply(typed.Variable(target), (typed.Fun(),)) if target is CAST:
            raise unsupported("defaults before a function that is coerced", inner.span)
    waiting, rest = False, type
    for count, param in enumerate(group[:-1], 1):
        arrow = expand(rest)
        assert isinstance(arrow, Arrow)
        waiting, rest = waiting or param.default is not None, arrow.result
        if waiting and _stops(param):
            later = _regrouped(group[count:], inner, rest, span)
            return typed.Fun(tuple(group[:count]), barrier(later), type, span)
    return typed.Fun(tuple(params), body, type, span)


def _stops(param: typed.Param) -> bool:
    """Whether OCaml evaluates the waiting defaults here, as it does before any `match`."""
    if param.default is None:
        return not is_trivial(param.pattern)
    parts = list(nodes(param.pattern))
    if any(isinstance(part, typed.PConstruct) for part in parts):
        return True
    if not all(map(_only_names, parts)):
        raise unsupported("defaults for a pattern that tests or reads its value", param.span)
    return False


def _only_names(part: object) -> bool:
    if isinstance(part, typed.PRecord):
        return not any(field.mutable for field, _ in part.fields)
    return isinstance(part, typed.PAny | typed.PBind | typed.PTuple)

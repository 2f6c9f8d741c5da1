"""Unsupported code that a run can pass over, since evaluating it has no effect and cannot fail.

The core language keeps nothing of such code but its place, so its text is parsed again.
"""

from __future__ import annotations

from liquid.base.diagnostics import InputError
from liquid.base.source import Source, Span
from liquid.syntax import tree
from liquid.syntax.parser import parse_program


def is_inert(span: Span) -> bool:
    """Whether the span is a name, or a definition that only names functions and builds data."""
    try:
        items = parse_program(Source(span.source.path, span.text.encode("latin-1"))).items
    except InputError:
        return False
    match items:
        # No other expression: `F` may be a constructor, or stand for a functor's application.
        case (tree.Eval(tree.Variable()),):
            return True
    return len(items) == 1 and _defines(items[0])


def _defines(item: tree.Item) -> bool:
    match item:
        case tree.Let(_, bindings):
            return all(_is_name(each.pattern) and _is_value(each.value) for each in bindings)
        case tree.Module(_, body):
            return _is_inert_module(body)
    return isinstance(item, tree.Types | tree.ExceptionDecl | tree.ModuleTypeDecl | tree.Val)


def _is_inert_module(module: tree.ModuleExpr) -> bool:
    match module:
        case tree.Structure(items):
            return all(map(_defines, items))
        case tree.Sealed(body):
            return _is_inert_module(body)
    return isinstance(module, tree.Functor | tree.ModulePath)


def _is_name(pattern: tree.Pattern) -> bool:
    if isinstance(pattern, tree.PTyped):
        return _is_name(pattern.pattern)
    return isinstance(pattern, tree.PVariable | tree.PAny)


def _is_value(expr: tree.Expr | None) -> bool:
    match expr:
        case tree.Typed(inner) | tree.Construct(_, inner) | tree.Tag(_, inner):
            return _is_value(inner)
        case tree.Tuple(items) | tree.ArrayLiteral(items):
            return all(map(_is_value, items))
        case tree.ListLiteral(items, tail):
            return all(map(_is_value, (*items, tail)))
        case tree.RecordLiteral(fields, base):
            return all(map(_is_value, (*[value for _, value in fields], base)))
        case tree.Fun(params, body) if all(isinstance(each, tree.NewType) for each in params):
            return _is_value(body)  # `fun (type a) -> e` evaluates `e`
    return expr is None or isinstance(
        expr, tree.Fun | tree.Function | tree.Lazy | tree.Constant | tree.Variable
    )

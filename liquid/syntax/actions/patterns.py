"""Patterns and parameters."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.base.diagnostics import InputError
from liquid.base.source import Span
from liquid.syntax import tree
from liquid.syntax.actions.basics import builds, builds_from_list, cover
from liquid.syntax.tree import Constant, Expr, Param, Path, Pattern, TypeExpr

p_any = builds(tree.PAny)
p_variable = builds(tree.PVariable)
p_alias = builds(tree.PAlias)
p_typed = builds(tree.PTyped)
p_lazy = builds(tree.PLazy)
p_exception = builds(tree.PException)
p_type = builds(tree.PType)
p_open = builds(tree.POpen)
p_tuple = builds_from_list(tree.PTuple)
p_list = builds_from_list(tree.PList)
p_record = builds_from_list(tree.PRecord)


def p_range(span: Span, low: Constant, high: Constant) -> Pattern:
    if low.type != "char" or high.type != "char":
        raise InputError("a range pattern must run from one character to another", span)
    first, last = sorted((int(low.value), int(high.value)))
    return tree.PRange(first, last, span)


def p_construct(span: Span, constructor: Path, arg: Pattern | None = None) -> Pattern:
    return tree.PConstruct(constructor, arg, span)


def p_tag(span: Span, tag: str, arg: Pattern | None = None) -> Pattern:
    return tree.PTag(tag, arg, span)


# The grammar's precedence table tells these apart by name.
p_constant_constructor = p_construct
p_constant_tag = p_tag


def p_unit(span: Span) -> Pattern:
    return p_construct(span, ("()",))


def p_nil(span: Span) -> Pattern:
    return p_construct(span, ("[]",))


def p_cons(span: Span, head: Pattern, tail: Pattern) -> Pattern:
    return p_construct(span, ("::",), tree.PTuple((head, tail), span))


def p_array(span: Span, items: Sequence[Pattern] | None) -> Pattern:
    return tree.PArray(tuple(items or ()), span)


def field_pattern(
    span: Span, field: tuple[Path, Span], type_: TypeExpr | None, pattern: Pattern | None
) -> tuple[Path, Pattern]:
    path, place = field
    pattern = pattern or tree.PVariable(path[-1], place)
    return path, tree.PTyped(pattern, type_, span) if type_ else pattern


# Parameters. Each action gives a tuple, since `(type a b)` is two of them.


def positional_param(_: Span, pattern: Pattern) -> tuple[Param]:
    return (Param("", pattern, None),)


def labelled_param(
    _: Span, label: Span, pattern: Pattern, default: Expr | None = None
) -> tuple[Param]:
    return (Param(label.text.removesuffix(":"), pattern, default),)


def punned_param(
    span: Span, binder: tree.PVariable, type_: TypeExpr | None = None, default: Expr | None = None
) -> tuple[Param]:
    pattern = p_typed(cover(binder.span, type_.span), binder, type_) if type_ else binder
    return (Param(span.text[0] + binder.name, pattern, default),)


def new_types(_: Span, names: Sequence[Span]) -> tuple[tree.NewType, ...]:
    return tuple(tree.NewType(name.text, name) for name in names)

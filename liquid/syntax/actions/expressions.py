"""Expressions and bindings."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.base.source import Span
from liquid.syntax import tree
from liquid.syntax.actions.basics import builds, builds_from_list, cover, signed_number
from liquid.syntax.tree import Arm, Binding, Expr, Label, Path, Pattern, TypeExpr

Params = Sequence[tuple[tree.Param | tree.NewType, ...]]  # `(type a b)` is several
Constraint = tuple[TypeExpr | None, TypeExpr | None]  # `: t :> u`

_BIGARRAY_MODULES = {1: "Array1", 2: "Array2", 3: "Array3"}


def variable(span: Span, name: str) -> tree.Variable:
    return tree.Variable((name,), span)


def qualified_variable(span: Span, module: Path, name: str) -> Expr:
    return tree.Variable((*module, name), span)


# Applications and operators


def apply(span: Span, function: Expr, args: Sequence[tuple[Label, Expr]]) -> Expr:
    return tree.Apply(function, tuple(args), span)


def positional(_: Span, arg: Expr) -> tuple[Label, Expr]:
    return "", arg


def punned_argument(span: Span, name: Span) -> tuple[Label, Expr]:
    return span.text[0] + name.text, variable(name, name.text)


def typed_argument(span: Span, name: Span, constraint: Constraint) -> tuple[Label, Expr]:
    return "~" + name.text, typed(span, variable(name, name.text), constraint)


def infix(span: Span, left: Expr, operator: Span, right: Expr) -> Expr:
    return tree.Apply(variable(operator, operator.text), (("", left), ("", right)), span)


def prefix(span: Span, operator: Span, operand: Expr) -> Expr:
    return tree.Apply(variable(operator, operator.text), (("", operand),), span)


def signed(span: Span, sign: Span, operand: Expr) -> Expr:
    if isinstance(operand, tree.Constant) and operand.type not in ("char", "string"):
        is_float_sign = sign.text.endswith(".")
        if operand.type == "float" or not is_float_sign:
            return signed_number(span, sign, operand)
    return tree.Apply(variable(sign, "~" + sign.text), (("", operand),), span)


def _call(span: Span, function: Path, *args: Expr) -> Expr:
    return tree.Apply(tree.Variable(function, span), tuple(("", arg) for arg in args), span)


def array_index(span: Span, array: Expr, index: Expr) -> Expr:
    return _call(span, ("Array", "get"), array, index)


def string_index(span: Span, string: Expr, index: Expr) -> Expr:
    return _call(span, ("String", "get"), string, index)


def bigarray_index(span: Span, array: Expr, index: Expr) -> Expr:
    indices = index.items if isinstance(index, tree.Tuple) else (index,)
    if module := _BIGARRAY_MODULES.get(len(indices)):
        return _call(span, ("Bigarray", module, "get"), array, *indices)
    return _call(span, ("Bigarray", "Genarray", "get"), array, array_literal(index.span, indices))


def user_index(
    span: Span, array: Expr, module: Path | None, operator: Span, indices: Sequence[Expr]
) -> Expr:
    brackets = {")": "()", "]": "[]", "}": "{}"}[span.source.text[span.end - 1]]
    index = indices[0]
    if len(indices) > 1:
        brackets = ";..".join(brackets)
        index = array_literal(cover(index.span, indices[-1].span), indices)
    return _call(span, (*(module or ()), operator.text + brackets), array, index)


def set_index(span: Span, read: tree.Apply, value: Expr) -> Expr:
    assert isinstance(read.function, tree.Variable)
    *module, getter = read.function.path
    setter = "set" if getter == "get" else getter + "<-"
    return _call(span, (*module, setter), *(arg for _, arg in read.args), value)


# Data

get_field = builds(tree.GetField)
lazy = builds(tree.Lazy)
tuple_of = builds_from_list(tree.Tuple)


def construct(span: Span, constructor: Path, arg: Expr | None = None) -> Expr:
    return tree.Construct(constructor, arg, span)


def tagged(span: Span, tag: str, arg: Expr | None = None) -> Expr:
    return tree.Tag(tag, arg, span)


# The grammar's precedence table tells these apart by name.
constant_constructor = construct
constant_tag = tagged


def unit(span: Span) -> Expr:
    return construct(span, ("()",))


def nil(span: Span) -> Expr:
    return construct(span, ("[]",))


def list_literal(span: Span, items: Sequence[Expr]) -> Expr:
    return tree.ListLiteral(tuple(items), None, span)


def array_literal(span: Span, items: Sequence[Expr] | None) -> Expr:
    return tree.ArrayLiteral(tuple(items or ()), span)


def record_literal(span: Span, base: Expr | None, fields: Sequence[tuple[Path, Expr]]) -> Expr:
    return tree.RecordLiteral(tuple(fields), base, span)


def record_field(
    span: Span, field: tuple[Path, Span], constraint: Constraint | None, value: Expr | None
) -> tuple[Path, Expr]:
    path, place = field
    return path, typed(span, value or variable(place, path[-1]), constraint)


def set_field(span: Span, read: tree.GetField, value: Expr) -> Expr:
    return tree.SetField(read.record, read.field, value, span)


def ascription(_: Span, type_: TypeExpr) -> Constraint:
    return type_, None


def coercion(_: Span, source: TypeExpr | None, target: TypeExpr) -> Constraint:
    return source, target


def typed(span: Span, expr: Expr, constraint: Constraint | None) -> Expr:
    source, target = constraint or (None, None)
    expr = tree.Typed(expr, source, span) if source else expr
    return tree.Coerce(expr, target, span) if target else expr


def local_open(span: Span, module: Path, body: Expr) -> Expr:
    return tree.Block((tree.Open(tree.ModulePath(module, span), span),), body, span)


# Control

if_then = builds(tree.If)
while_loop = builds(tree.While)
assertion = builds(tree.Assert)
function = builds_from_list(tree.Function)


def fun(span: Span, params: Params, result: TypeExpr | None, body: Expr) -> Expr:
    return function_body(span, params, (result, None), body)


def arm(_: Span, pattern: Pattern, guard: Expr | None, body: Expr) -> Arm:
    return Arm(pattern, guard, body)


def refutation(span: Span, pattern: Pattern) -> Arm:
    return Arm(pattern, None, tree.Refutation(Span(span.source, span.end - 1, span.end)))


def match(span: Span, scrutinee: Expr, arms: Sequence[Arm]) -> Expr:
    return tree.Match(scrutinee, tuple(arms), span)


def try_with(span: Span, body: Expr, arms: Sequence[Arm]) -> Expr:
    return tree.Try(body, tuple(arms), span)


def for_loop(span: Span, index: Pattern, start: Expr, way: Span, stop: Expr, body: Expr) -> Expr:
    return tree.For(index, start, stop, way.text == "to", body, span)


# Bindings


def binding(span: Span, pattern: Pattern, value: Expr) -> Binding:
    return Binding(pattern, value, span)


def let(span: Span, group: Sequence[tuple[bool, Binding]]) -> tree.Let:
    return tree.Let(group[0][0], tuple(binding for _, binding in group), span)


def first_binding(
    span: Span, rec: Span | None, sides: tuple[Pattern, Expr], _attributes: None
) -> tuple[bool, Binding]:
    return rec is not None, Binding(*sides, span)


def next_binding(
    span: Span, sides: tuple[Pattern, Expr], _attributes: None
) -> tuple[bool, Binding]:
    return False, Binding(*sides, span)


def typed_binding(_: Span, pattern: Pattern, type_: TypeExpr, value: Expr) -> tuple[Pattern, Expr]:
    return tree.PTyped(pattern, type_, cover(pattern.span, type_.span)), value


def constrained_binding(
    span: Span, pattern: Pattern, constraint: Constraint, value: Expr
) -> tuple[Pattern, Expr]:
    source, target = constraint
    if source and not target:
        return typed_binding(span, pattern, source, value)
    return pattern, _constrained(value, constraint, span)


def function_body(span: Span, params: Params, constraint: Constraint | None, body: Expr) -> Expr:
    flat = tuple(param for group in params for param in group)
    return tree.Fun(flat, _constrained(body, constraint, span), span)


def _constrained(body: Expr, constraint: Constraint | None, whole: Span) -> Expr:
    """The body, with the constraint that is written before it."""
    first = constraint and (constraint[0] or constraint[1])
    return typed(cover(first.span, whole), body, constraint) if first else body


def punned_binding(span: Span, pattern: tree.PVariable) -> Binding:
    return Binding(pattern, variable(span, pattern.name), span)


def typed_operator_binding(span: Span, pattern: Pattern, type_: TypeExpr, value: Expr) -> Binding:
    return Binding(*typed_binding(span, pattern, type_, value), span)


def let_operator(
    span: Span, operator: Span, head: Binding, rest: Sequence[tuple[Span, Binding]], body: Expr
) -> Expr:
    bindings = tuple((variable(op, op.text), bound) for op, bound in ((operator, head), *rest))
    return tree.LetOperator(bindings, body, span)


def top_expression(span: Span, expr: Expr, _attributes: None) -> tree.Eval:
    return tree.Eval(expr, span)

"""Refinement types, formulas and qualifiers."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.base.diagnostics import InputError
from liquid.base.source import Span
from liquid.syntax import formulas, literals, tree
from liquid.syntax.actions.basics import builds, builds_from_list, cover
from liquid.syntax.annotation_lexer import SYNONYMS, operators
from liquid.syntax.formulas import Formula, QualifierDecl
from liquid.syntax.tree import Path, TypeExpr

Component = tuple[Span | None, TypeExpr, Span]  # the name in front of it, its type, its place
Chain = tuple[Formula, Formula]  # the comparisons so far, and their last operand


def variable_name(token: Span) -> str:
    return token.text if token.text.isascii() else SYNONYMS[token.text]  # `ν`


def value_name(_: Span, token: Span) -> str:
    """The name that a `val` declares. For an operator, `( + )` gives `+`."""
    text = token.text
    return "".join(text[1:-1].split()) if text[0] == "(" else text


def qualified_value_name(span: Span, module: Path, token: Span) -> str:
    return ".".join((*module, value_name(span, token)))


# Types


def opaque_type(span: Span, *_: Path) -> TypeExpr:
    """An object's or a packed module's, as it is printed. It means `_`: the ML type decides."""
    return tree.TypeVariable(None, span)


def component(span: Span, name: Span | None, type_: TypeExpr) -> Component:
    return name, type_, span


def product(_: Span, components: Sequence[Component]) -> TypeExpr:
    items = tuple(
        tree.TypeNamed(variable_name(name), type_, place) if name else type_
        for name, type_, place in components
    )
    if len(items) == 1:
        return items[0]
    return tree.TypeTuple(items, cover(components[0][2], components[-1][2]))


def whole(span: Span, components: Sequence[Component]) -> TypeExpr:
    """In `x:t * u -> w`, `x` names the whole tuple. In `x:t * y:u -> w`, each names its part."""
    (name, head, _), *rest = components
    if name and not any(other for other, _, _ in rest):
        type_ = product(span, [(None, head, head.span), *rest])
        return tree.TypeNamed(variable_name(name), type_, cover(name, components[-1][2]))
    return product(span, components)


def named_arrow(span: Span, components: Sequence[Component], result: TypeExpr) -> TypeExpr:
    return tree.TypeArrow("", whole(span, components), result, span)


def labelled_named_arrow(
    span: Span, name: Span, components: Sequence[Component], result: TypeExpr
) -> TypeExpr:
    param = tree.TypeNamed(
        variable_name(name), product(span, components), cover(name, components[-1][2])
    )
    return tree.TypeArrow(span.source.text[span.start] + param.name, param, result, span)


def refined(span: Span, name: Span, base: TypeExpr, predicate: Formula | None) -> TypeExpr:
    return tree.TypeRefined(
        variable_name(name), base, predicate or formulas.Literal(True, span), span
    )


def refined_value(span: Span, base: TypeExpr, predicate: Formula) -> TypeExpr:
    return tree.TypeRefined("v", base, predicate, span)


# Qualifiers


def named_qualifier(
    span: Span, name: str, value: Span, sorts: Sequence[tuple[str, TypeExpr]] | None, body: Formula
) -> QualifierDecl:
    heads = tuple((hole, head) for hole, type_ in sorts or () if (head := _outermost(type_)))
    return QualifierDecl(name, variable_name(value), heads, body, span)


def _outermost(type_: TypeExpr) -> str | None:
    """The outermost type constructor, or None for a type variable, which fits anything."""
    match type_:
        case tree.TypeName(path):
            return ".".join(path)
        case tree.TypeTuple():
            return "*"
        case tree.TypeArrow():
            return "->"
        case tree.TypeVariable():
            return None
    raise InputError("the type of a placeholder must be a plain ML type", type_.span)


def bare_qualifier(span: Span, body: Formula) -> QualifierDecl:
    return QualifierDecl(None, "v", (), body, span)


# Formulas

any_constant = builds(formulas.AnyConstant)
conditional = builds(formulas.Conditional)
choice = builds_from_list(formulas.Choice)


def formula_variable(span: Span, token: Span) -> Formula:
    return formulas.Name(variable_name(token), span)


def formula_name(span: Span, module: Path, last: Span | None = None) -> Formula:
    return formulas.Name(".".join((*module, last.text) if last else module), span)


def integer(span: Span, token: Span) -> Formula:
    """Arithmetic in refinements is unbounded, so nothing wraps."""
    return formulas.Literal(literals.magnitude(token, token.text), span)


def character(span: Span, token: Span) -> Formula:
    return formulas.Literal(literals.character(token), span)


def boolean(span: Span) -> Formula:
    return formulas.Literal(span.text == "true", span)


def placeholder(span: Span, name: str | None = None) -> Formula:
    return formulas.Placeholder(name, span)


def call(span: Span, function: formulas.Name, args: Sequence[Formula]) -> Formula:
    return formulas.Call(function.name, tuple(args), span)


def projection(span: Span, record: Formula, field: Path) -> Formula:
    return formulas.Projection(record, ".".join(field), span)


def unary(span: Span, operator: Span, operand: Formula) -> Formula:
    return formulas.Unary(operators(operator)[0], operand, span)


def minus(span: Span, operand: Formula) -> Formula:
    if isinstance(operand, formulas.Literal) and not isinstance(operand.value, bool):
        return formulas.Literal(-operand.value, span)
    return formulas.Unary("-", operand, span)


def binary(span: Span, left: Formula, operator: Span, right: Formula) -> Formula:
    return formulas.Binary(operators(operator), left, right, span)


def first_comparison(span: Span, left: Formula, operator: Span, right: Formula) -> Chain:
    return binary(span, left, operator, right), right


def next_comparison(span: Span, chain: Chain, operator: Span, right: Formula) -> Chain:
    so_far, left = chain
    link = binary(cover(left.span, span), left, operator, right)
    return formulas.Binary(("&&",), so_far, link, span), right


def comparisons(_: Span, chain: Chain) -> Formula:
    return chain[0]

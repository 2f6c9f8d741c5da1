"""The annotations of data structures: refined nodes, measures and invariants."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.base.diagnostics import InputError
from liquid.base.source import Span
from liquid.syntax import tree
from liquid.syntax.actions.refinements import Component, product, variable_name
from liquid.syntax.actions.types import Arguments, constructor
from liquid.syntax.aliases import Alias
from liquid.syntax.formulas import Formula
from liquid.syntax.tree import ConstructorDecl, Path, Pattern, TypeExpr

Head = tuple[str | None, tuple[str, ...], tree.TypeName]  # the first fields of a `TypeUnfolded`

# Refined nodes


def refined_nodes(span: Span, base: TypeExpr, cases: Sequence[ConstructorDecl]) -> TypeExpr:
    return tree.TypeNodes(base, tuple(cases), span)


def cons_case(span: Span, head: Component, tail: Component) -> ConstructorDecl:
    return ConstructorDecl("::", (product(span, [head]), product(span, [tail])), None, None, span)


def qualified_case(span: Span, module: Path, name: Span, args: Arguments | None) -> ConstructorDecl:
    return constructor(span, ".".join((*_unapplied(module, span), name.text)), args, None)


def named_field(span: Span, name: Span, type_: TypeExpr) -> TypeExpr:
    return tree.TypeNamed(variable_name(name), type_, span)


def _unapplied(path: Path, span: Span) -> Path:
    if isinstance(path[0], tree.AppliedName):
        raise InputError("a functor cannot be applied in this name", span)
    return path


# DSolve's notation for them


def prefixed(span: Span, cases: Sequence[ConstructorDecl], base: TypeExpr) -> TypeExpr:
    return tree.TypeNodes(base, tuple(cases), span)


def positional_case(span: Span, fields: Sequence[TypeExpr] = ()) -> ConstructorDecl:
    return ConstructorDecl("", tuple(fields), None, None, span)


def prefix_field(span: Span, name: Span, predicate: Formula) -> TypeExpr:
    return tree.TypeRefined(variable_name(name), tree.TypeVariable(None, span), predicate, span)


def recursion_head(span: Span, name: str | None, path: Path) -> Head:
    return name, (), tree.TypeName(_unapplied(path, span), (), span)


def arguments_head(span: Span, arguments: Sequence[tuple[str, TypeExpr]], path: Path) -> Head:
    params, args = zip(*arguments, strict=True)
    return None, params, tree.TypeName(_unapplied(path, span), args, span)


def unfolded(span: Span, head: Head, cases: Sequence[ConstructorDecl]) -> TypeExpr:
    return tree.TypeUnfolded(*head, tuple(cases), span)


def alias(span: Span, name: Span, variable: Span, body: Formula) -> Alias:
    return Alias(name.text, variable_name(variable), body, span)


# Measures and invariants


def measure(span: Span, name: Span, cases: Sequence[tree.MeasureCase]) -> tree.Measure:
    return tree.Measure(variable_name(name), tuple(cases), name, span)


def measure_case(_: Span, patterns: Sequence[Pattern], body: Formula) -> tree.MeasureCase:
    return tree.MeasureCase(tuple(patterns), body)


def variable_pattern(span: Span, name: Span) -> Pattern:
    return tree.PVariable(variable_name(name), span)


def tuple_pattern(span: Span, items: Sequence[Pattern]) -> Pattern:
    return items[0] if len(items) == 1 else tree.PTuple(tuple(items), span)


def invariant(span: Span, path: Path, name: Span, predicate: Formula) -> tree.Invariant:
    return tree.Invariant(path, variable_name(name), predicate, span)

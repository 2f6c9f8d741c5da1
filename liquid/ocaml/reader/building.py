"""Shorthands for the code that the reader writes."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.base.source import Span
from liquid.syntax import tree


def variable(name: str, span: Span) -> tree.Variable:
    return tree.Variable((name,), span)


def call(function: tree.Path | tree.Expr, args: Sequence[tree.Expr], span: Span) -> tree.Expr:
    callee = tree.Variable(function, span) if isinstance(function, tuple) else function
    return tree.Apply(callee, tuple([("", each) for each in args]), span)


def function_of(names: Sequence[str], body: tree.Expr, span: Span) -> tree.Fun:
    params = [tree.Param("", tree.PVariable(name, span), None) for name in names]
    return tree.Fun(tuple(params), body, span)


def let(name: str, value: tree.Expr, span: Span) -> tree.Let:
    return tree.Let(False, (tree.Binding(tree.PVariable(name, span), value, span),), span)


def unit(span: Span) -> tree.Expr:
    return tree.Construct(tree.member("()", (tree.PREDEFINED, "unit")), None, span)


def option(constructor: str) -> tree.Path:
    return tree.member(constructor, (tree.PREDEFINED, "option"))

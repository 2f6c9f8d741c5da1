"""Syntax trees of the formulas in refinements and qualifiers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from liquid.base.record import Record
from liquid.base.source import Span

T = TypeVar("T")


class Literal(Record):
    """An integer, a character (as its code), `true` or `false`."""

    value: int | bool
    span: Span


class Name(Record):
    """A variable, perhaps qualified (`M.size`). The paper's `ν` is read as `v`."""

    name: str
    span: Span


class Placeholder(Record):
    """`_` and `⋆` (no name: each is a new one), or `~A`."""

    name: str | None
    span: Span


class AnyConstant(Record):
    """`^`: any integer constant of the program."""

    span: Span


class Choice(Record):
    """`[0, 1]` or `[a, b]`: one qualifier for each item."""

    items: tuple[Formula, ...]
    span: Span


class Unary(Record):
    """`not`, `-`, or DSolve's `?`, which says that its operand is a boolean."""

    operator: str
    operand: Formula
    span: Span


class Binary(Record):
    """Several operators come from `{ <, <= }` and the like: one qualifier for each.

    Each is one of `+ - * / mod = <> < <= > >= && || => <=>`, whatever its spelling was. A chain
    such as `0 <= v < n` is read as a conjunction.
    """

    operators: tuple[str, ...]
    left: Formula
    right: Formula
    span: Span


class Conditional(Record):
    condition: Formula
    then: Formula
    otherwise: Formula
    span: Span


class Call(Record):
    """`len a`, `Array.length a`, `min x y`."""

    function: str
    args: tuple[Formula, ...]
    span: Span


class Projection(Record):
    """`r.size`"""

    record: Formula
    field: str
    span: Span


Formula = (
    Literal
    | Name
    | Placeholder
    | AnyConstant
    | Choice
    | Unary
    | Binary
    | Conditional
    | Call
    | Projection
)


class QualifierDecl(Record):
    """`qualif Name(v)(A: int) : body`, or a bare predicate, which has no name and is over `v`."""

    name: str | None
    value: str
    sorts: tuple[tuple[str, str], ...]  # a named placeholder, and its type's outermost constructor
    body: Formula
    span: Span


def rewritten(root: T, replace: Callable[[Record], Record]) -> T:
    """A copy of a syntax tree, with each node replaced after those inside it."""

    def copy(node: Any) -> Any:
        if isinstance(node, tuple):
            return tuple([copy(item) for item in node])
        if not isinstance(node, Record) or isinstance(node, Span):
            return node
        return replace(type(node)(*[copy(getattr(node, f)) for f in node.__match_args__]))

    result: T = copy(root)
    return result


def substituted(formula: Formula, name: str, value: Callable[[Span], Formula]) -> Formula:
    """Replaces each mention of `name` by what `value` makes from its span."""
    return rewritten(
        formula, lambda n: value(n.span) if isinstance(n, Name) and n.name == name else n
    )


def renamed(formula: Formula, old: str, new: str) -> Formula:
    return substituted(formula, old, lambda span: Name(new, span))

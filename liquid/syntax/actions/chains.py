"""Blocks, lists and or-patterns: flat nodes, which the grammar builds one item at a time."""

from __future__ import annotations

from collections import deque

from liquid.base.record import Record
from liquid.base.source import Span
from liquid.syntax import tree
from liquid.syntax.actions.basics import enclosed
from liquid.syntax.tree import Expr, Pattern


class Chains:
    """Adding to a tuple copies it, so these nodes stay empty until the parse is finished."""

    def __init__(self) -> None:
        self._links: dict[Record, deque[object]] = {}

    def finish(self) -> None:
        for node, links in self._links.items():
            field = "alternatives" if isinstance(node, tree.POr) else "items"
            object.__setattr__(node, field, tuple(links))

    def block(self, span: Span, item: tree.Item, rest: Expr) -> Expr:
        if not isinstance(rest, tree.Block):
            rest = tree.Block((), rest, span)
        self._links_of(rest, rest.items).appendleft(item)
        return enclosed(span, rest)

    def sequence(self, span: Span, step: Expr, rest: Expr) -> Expr:
        return self.block(span, tree.Eval(step, step.span), rest)

    def cons(self, span: Span, head: Expr, rest: Expr) -> Expr:
        if not isinstance(rest, tree.ListLiteral):
            rest = tree.ListLiteral((), rest, span)
        self._links_of(rest, rest.items).appendleft(head)
        return enclosed(span, rest)

    def p_or(self, span: Span, left: Pattern, right: Pattern) -> Pattern:
        if not isinstance(left, tree.POr):
            left = tree.POr((left,), span)
        self._links_of(left, left.alternatives).append(right)
        return enclosed(span, left)

    def _links_of(self, node: Record, initial: tuple[object, ...]) -> deque[object]:
        if node not in self._links:
            self._links[node] = deque(initial)
        return self._links[node]

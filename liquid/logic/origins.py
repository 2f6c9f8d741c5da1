"""Where in the program a fact, a κ or a clause comes from. Only explanations use it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto

from liquid.base.source import Span


class Rule(Enum):
    """The typing rule that was at work. HOLDS and FAILS are the two sides of a condition."""

    LET = auto()
    FUN = auto()
    RETURN = auto()
    CALL = auto()
    INLINED = auto()
    LIBRARY = auto()
    PASSED = auto()
    HOLDS = auto()
    FAILS = auto()
    CASE = auto()
    BRANCHES = auto()
    CONDITION = auto()
    LOOP = auto()
    BOUNDS = auto()
    ITERATION = auto()
    READ = auto()
    WRITE = auto()
    OPERAND = auto()
    HANDLER = auto()
    INTERLEAVE = auto()
    VAL = auto()
    ENTRY = auto()


class Origin:
    """`outer` is the rule that this one was applied for. `name` is of a function or a variable."""

    __slots__ = ("rule", "span", "name", "outer")

    def __init__(self, rule: Rule, span: Span | None, name: str, outer: Origin | None) -> None:
        self.rule = rule
        self.span = span
        self.name = name
        self.outer = outer

    def outwards(self) -> Iterator[Origin]:
        origin: Origin | None = self
        while origin:
            yield origin
            origin = origin.outer


class Cursor:
    """The origin of whatever is generated now. It moves for the length of `with cursor.at(...)`."""

    __slots__ = ("origin",)

    def __init__(self) -> None:
        self.origin = Origin(Rule.LET, None, "", None)

    def at(self, rule: Rule, span: Span | None = None, name: str = "") -> Cursor:
        """Enters a rule. With no span, it keeps the span of the enclosing rule."""
        self.origin = Origin(rule, span or self.origin.span, name, self.origin)
        return self

    @contextmanager
    def back_at(self, origin: Origin) -> Iterator[None]:
        outer, self.origin = self.origin, origin
        yield
        self.origin = outer

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.origin = self.origin.outer or self.origin

"""A program to rewrite: its syntax tree, what inference knows of it, and edits of its text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from pathlib import Path

from liquid.base.record import Record
from liquid.base.source import Source, Span
from liquid.ml.program import infer_program
from liquid.syntax import tree
from liquid.syntax.parser import parse_program
from liquid.typed import tree as typed
from liquid.typed.types import Type
from liquid.typed.walk import nodes

FRESH = "rw_"  # starts each name that a rewrite adds
LENGTHS = ("Array.length", "String.length", "Bytes.length", "List.length")
_PURE = (*LENGTHS, *"+ - * ~- +. -. *. /. land lor not && || fst snd succ pred ref".split())
_COMPARISONS = "= <> < <= > >= min max".split()  # they read the mutable parts of their operands
_PARTIAL = "/ mod Array.get Array.unsafe_get String.get Bytes.get Array.make".split()


class Effect(IntEnum):
    NONE = 0
    READS = 1
    FAILS = 2  # it may also read
    ANY = 3


def commute(first: Effect, second: Effect) -> bool:
    """Whether expressions with these effects can be evaluated in either order."""
    low, high = sorted((first, second))
    return low is Effect.NONE or (low is Effect.READS and high is not Effect.ANY)


def place(span: Span) -> tuple[int, int]:
    return span.start, span.end


def within(inner: Span, outer: Span) -> bool:
    return inner.source is outer.source and outer.start <= inner.start and inner.end <= outer.end


def children(node: Record) -> Iterator[Record]:
    pending = list(vars(node).values())
    for part in pending:
        if isinstance(part, tuple):
            pending += part
        elif isinstance(part, Record) and not isinstance(part, Span):
            yield part


class Program:
    """Its trees are made on first use. As in `Source`, `text` has one character for each byte."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        self.path = path
        self.source = Source(str(path), path.read_bytes() if content is None else content)
        self.text = self.source.text

    def directive(self, name: str) -> str:
        """The text of its comments `(* name: ... *)`, which test_programs.py describes."""
        return " ".join(re.findall(rf"\(\* {name}: (.*?) \*\)$", self.text, re.MULTILINE))

    @cached_property
    def file(self) -> tree.File:
        return parse_program(self.source)

    @cached_property
    def nodes(self) -> list[Record]:
        return list(nodes(self.file.items))

    @cached_property
    def parents(self) -> dict[Record, Record]:
        return {child: node for node in self.nodes for child in children(node)}

    def ancestors(self, node: Record) -> Iterator[Record]:
        """From its parent out to the item of the file."""
        while node := self.parents.get(node):
            yield node

    def ancestors_in_function(self, node: Record) -> Iterator[Record]:
        for each in self.ancestors(node):
            if isinstance(each, tree.Fun | tree.Function | tree.Lazy):
                return
            yield each

    @cached_property
    def typed_nodes(self) -> list[Record]:
        return list(nodes(infer_program(self.file).items))

    @cached_property
    def _types(self) -> dict[tuple[int, int], Type]:
        # An outer node comes first, and wins: `a.(i)` has the same span as its `Array.get`.
        expressions = [each for each in self.typed_nodes if isinstance(each, typed.Expr)]
        return {place(each.span): each.type for each in reversed(expressions)}

    def type_of(self, expr: tree.Expr) -> Type | None:
        return self._types.get(place(expr.span))

    @cached_property
    def _targets(self) -> dict[tuple[int, int], typed.Binder | typed.External]:
        variables = [each for each in self.typed_nodes if isinstance(each, typed.Variable)]
        return {place(each.span): each.target for each in variables}

    @cached_property
    def uses(self) -> list[tuple[tree.Variable, typed.Binder]]:
        """Each use of one of the program's own variables."""
        variables = [each for each in self.nodes if isinstance(each, tree.Variable)]
        found = [(each, self._targets.get(place(each.span))) for each in variables]
        return [(use, binder) for use, binder in found if isinstance(binder, typed.Binder)]

    def uses_of(self, variable: tree.PVariable) -> list[tree.Variable]:
        return [use for use, binder in self.uses if within(binder.span, variable.span)]

    def free_in(self, expr: tree.Expr) -> list[tuple[tree.Variable, typed.Binder]]:
        inside = [pair for pair in self.uses if within(pair[0].span, expr.span)]
        return [pair for pair in inside if not within(pair[1].span, expr.span)]

    def callee(self, node: Record) -> str | None:
        """The name of the library function that this node applies, if it does."""
        if not (isinstance(node, tree.Apply) and isinstance(node.function, tree.Variable)):
            return None
        target = self._targets.get(place(node.function.span))
        return target.name if isinstance(target, typed.External) else None

    def effect(self, node: Record) -> Effect:
        """An upper bound on what evaluating it does."""
        match node:
            case tree.Constant() | tree.Variable() | tree.Fun() | tree.Function():
                return Effect.NONE
            case tree.Tuple() | tree.Construct() | tree.ListLiteral() | tree.ArrayLiteral():
                own = Effect.NONE
            case tree.Apply() if self.callee(node) in _PURE:
                own = Effect.NONE
            case tree.Apply() if self.callee(node) in ("!", *_COMPARISONS):
                own = Effect.READS
            case tree.GetField() | tree.RecordLiteral() | tree.If():
                own = Effect.READS
            case tree.Apply() if self.callee(node) in _PARTIAL:
                own = Effect.FAILS
            case _:
                return Effect.ANY
        return max([own, *map(self.effect, children(node))])

    def under_excusing_handler(self, node: Record) -> bool:
        """Whether a `try` around it excuses a check, which depends on the form of its body."""
        for each in self.ancestors_in_function(node):
            if isinstance(each, tree.Try) or has_exception_arm(each):
                line_end = self.text.find("\n", each.span.end)
                if "(* handled:" in self.text[each.span.start : line_end]:
                    return True
        return False

    def may_break_invariant(self, node: Record) -> bool:
        """Whether a declared invariant, which must hold at each call, may be false around it."""
        if not any(isinstance(each, tree.Invariant) for each in self.file.annotations):
            return False
        *_, item = self.ancestors(node)
        written = {each.field[-1] for each in nodes(item) if isinstance(each, tree.SetField)}
        return bool(written & self.names_in_annotations)

    @cached_property
    def names_in_annotations(self) -> set[str]:
        texts = re.findall(r"\(\*@.*?\*\)", self.text, re.DOTALL)
        sides = [self.path.with_suffix(each) for each in (".mli", ".mlq", ".quals", ".hquals")]
        texts += [side.read_text("latin-1") for side in sides if side.exists()]
        return set(re.findall(r"[\w']+", " ".join([*texts, self.directive("flags")])))

    @property
    def exports_everything(self) -> bool:
        """Whether a new top-level name would be an entry."""
        return "--library" in self.directive("flags")


def has_exception_arm(node: Record) -> bool:
    return isinstance(node, tree.Match) and any(
        isinstance(each, tree.PException) for arm in node.arms for each in nodes(arm.pattern)
    )


class Edits:
    """Replacements in a program's text. Make inner ones first, and insertions last."""

    def __init__(self, program: Program) -> None:
        self._whole = Span(program.source, 0, len(program.text))
        self._made: list[tuple[Span, str]] = []

    def text(self, span: Span) -> str:
        """The text of a span, with the edits inside it."""
        inside = [edit for edit in self._made if within(edit[0], span)]
        pieces, position = [], span.start
        for old, new in sorted(inside, key=lambda edit: place(edit[0])):
            pieces += span.source.text[position : old.start], new
            position = old.end
        return "".join(pieces) + span.source.text[position : span.end]

    def replace(self, span: Span, text: str) -> Edits:
        self._made = [edit for edit in self._made if not within(edit[0], span)]
        self._made.append((span, text))
        return self

    def insert(self, offset: int, text: str) -> Edits:
        self._made.append((Span(self._whole.source, offset, offset), text))
        return self

    def result(self) -> str:
        return self.text(self._whole)

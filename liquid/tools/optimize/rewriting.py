"""The text with some accesses renamed. Only tokens change, so comments and line breaks stay."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from enum import IntEnum, auto
from itertools import takewhile

from liquid.driver.units import Unit
from liquid.syntax import tree
from liquid.syntax.lexer import tokenize
from liquid.syntax.tokens import CLOSERS, END, KEYWORDS, Token
from liquid.tools.optimize.loading import place_of, variables
from liquid.tools.optimize.twins import Place
from liquid.typed.walk import nodes

# Between two of these, an application needs no parentheses.
_INFIX = "INFIX0 INFIX1 INFIX2 INFIX3 INFIX4 + - +. -. * = < > && || :: := , ; ;; ->"
_COMMON = f"{_INFIX} in then else do to downto"
_BEFORE = frozenset(f"{_COMMON} ( [ [| <- begin if match try while when".split())
_AFTER = frozenset(f"{_COMMON} ) ] |] }} | end done with let and {END}".split())
_ATOMS = ("LIDENT", "INT", "FLOAT", "CHAR", "STRING", "true", "false")
_BRACKETS = [[".", opener, CLOSERS[opener]] for opener in "([{"]
_CLOSING = frozenset(CLOSERS.values())


class _Step(IntEnum):
    """At one offset: what ends there, innermost first; then what starts there, outermost first."""

    CLOSE = auto()
    OPEN = auto()
    REPLACE = auto()


_Edit = tuple[int, _Step, int, int, str]  # start, step, rank, end, and the new text


class Rewriter:
    def __init__(self, unit: Unit) -> None:
        self._text = unit.given.program.text
        self._tokens = tokenize(unit.given.program)[0]
        self._starts = [start for _, start, _ in self._tokens[:-1]]
        self.paths = {place_of(each.span): _as_written(each.path) for each in variables(unit)}
        self._calls = {
            place_of(node.function.span): node
            for node in nodes(unit.file.items)
            if isinstance(node, tree.Apply) and isinstance(node.function, tree.Variable)
        }

    def can_rename(self, place: Place) -> bool:
        """Whether the text there spells the access. An `external` can make one of any operator,
        and a preprocessor or a line directive can give one any place."""
        name, (first, last) = self.paths[place][-1], self._extent(place)
        if not name.replace("'", "_").isidentifier() or name in KEYWORDS or first > last:
            return False
        if self._indexing_call(place):
            kinds = [self._tokens[at][0] for at in self._target(first, last, name == "set")]
            return kinds[-3:] in _BRACKETS and len(kinds) > 3
        words = [self._text[start:end] for _, start, end in self._words(first, last)]
        return words[-1:] == [name] and all(each == "." for each in words[1::2])

    def _extent(self, place: Place) -> tuple[int, int]:
        """Its first and last tokens."""
        return bisect_left(self._starts, place[0]), bisect_left(self._starts, place[1]) - 1

    def _words(self, first: int, last: int) -> list[Token]:
        return [t for t in self._tokens[first : last + 1] if t[0] in ("UIDENT", "LIDENT", ".")]

    def _indexing_call(self, place: Place) -> tree.Apply | None:
        """The function of `a.(i)` has the place of the whole call."""
        call = self._calls.get(place)
        spans = [arg.span for _, arg in call.args] if call else []
        return call if spans and place[0] <= spans[0].start and spans[-1].end <= place[1] else None

    def _target(self, first: int, last: int, assigns: bool) -> list[int]:
        """The outermost tokens of `a.(i)`, or of that part of `a.(i) <- x`."""
        outer = [*self._outermost(first, last)]
        return [*takewhile(lambda at: self._tokens[at][0] != "<-", outer)] if assigns else outer

    def rewritten(self, names: Mapping[Place, tree.Path]) -> str:
        edits = [edit for place, path in names.items() for edit in self._edits(place, path)]
        parts, done = [""], 0
        for start, _, _, end, new in [*sorted(edits), (len(self._text), 0, 0, 0, "")]:
            for part in filter(None, (self._text[done:start], new)):
                parts += [" ", part] if _would_fuse(parts[-1][-1:], part[0]) else [part]
            done = max(done, end)
        return "".join(parts)

    def _edits(self, place: Place, path: tree.Path) -> Iterator[_Edit]:
        (first, last), old = self._extent(place), self.paths[place]
        if call := self._indexing_call(place):
            yield from self._indexing(call, ".".join(path), first, last, old[-1] == "set")
            return
        *qualifier, (_, start, end) = self._words(first, last)
        if path[:-1] == old[:-1]:
            yield start, _Step.REPLACE, 0, end, path[-1]
        else:
            yield from ((begin, _Step.REPLACE, 0, stop, "") for _, begin, stop in qualifier)
            yield start, _Step.REPLACE, 0, end, ".".join(path)

    def _indexing(
        self, call: tree.Apply, name: str, first: int, last: int, assigns: bool
    ) -> Iterator[_Edit]:
        """`a.(i) <- x` becomes `name a i x`, and `m.{i, j}` becomes `name m i j`."""
        tokens, size = self._tokens, last - first
        dot, opener, closer = self._target(first, last, assigns)[-3:]
        indices = [arg for _, arg in call.args[1 : len(call.args) - assigns]]
        commas = [self._comma_after(each) for each in indices[:-1]]
        bare = assigns or (
            (first == 0 or tokens[first - 1][0] in _BEFORE) and tokens[last + 1][0] in _AFTER
        )
        yield self._insertion(_Step.OPEN, first, size, f"{name} " if bare else f"({name} ")
        if not bare:
            yield self._insertion(_Step.CLOSE, last, size, ")")
        for before, after in zip([opener, *commas], [*commas, closer], strict=True):
            yield from self._argument(before, after, size)
        yield from (self._blank(at, "") for at in (dot, closer))
        if assigns:
            yield from self._argument(closer + 1, last + 1, size)

    def _argument(self, before: int, after: int, size: int) -> Iterator[_Edit]:
        """What lies between two tokens, of which the first goes."""
        yield self._blank(before, " ")
        outer = [self._tokens[at][0] for at in self._outermost(before + 1, after - 1)]
        if outer != ["(", ")"] and not (len(outer) == 1 and outer[0] in _ATOMS):
            yield self._insertion(_Step.OPEN, before + 1, size, "(")
            yield self._insertion(_Step.CLOSE, after - 1, size, ")")

    def _insertion(self, side: _Step, token: int, size: int, text: str) -> _Edit:
        _, start, end = self._tokens[token]
        if side is _Step.OPEN:
            return start, side, -size, start, text
        return end, side, size, end, text

    def _blank(self, token: int, filler: str) -> _Edit:
        _, start, end = self._tokens[token]
        if filler and self._text[end].isspace():
            filler, start = "", start - (self._text[start - 1] == " ")
        return start, _Step.REPLACE, 0, end, filler

    def _comma_after(self, index: tree.Expr) -> int:
        later = range(bisect_left(self._starts, index.span.end), len(self._tokens))
        return next(at for at in later if self._tokens[at][0] == ",")

    def _outermost(self, first: int, last: int) -> Iterator[int]:
        """The tokens that no brackets enclose."""
        depth = 0
        for at in range(first, last + 1):
            kind = self._tokens[at][0]
            depth -= kind in _CLOSING
            if depth == 0:
                yield at
            depth += kind in CLOSERS


def _as_written(path: tree.Path) -> tree.Path:
    """The compiler has resolved `Array.get` to `Stdlib#unit.Array.get`."""
    return tuple(map(tree.plain, path[path[0] == "Stdlib#unit" :]))


def _would_fuse(left: str, right: str) -> bool:
    return all(each.isalnum() or each in ("_", "'") for each in (left, right))

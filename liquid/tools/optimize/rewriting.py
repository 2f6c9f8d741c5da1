"""The text with some accesses renamed. Only tokens change, so comments and line breaks stay."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from enum import IntEnum, auto

from liquid.base.source import Source
from liquid.syntax import tree
from liquid.syntax.lexer import tokenize
from liquid.syntax.tokens import CLOSERS, END, KEYWORDS
from liquid.tools.optimize.loading import place_of
from liquid.tools.optimize.twins import Place
from liquid.typed.walk import nodes

# Between two of these, an application needs no parentheses.
_INFIX = "INFIX0 INFIX1 INFIX2 INFIX3 INFIX4 + - +. -. * = < > && || :: := , ; ;; ->"
_COMMON = f"{_INFIX} in then else do to downto"
_BEFORE = frozenset(f"{_COMMON} ( [ [| <- begin if match try while when".split())
_AFTER = frozenset(f"{_COMMON} ) ] |] }} | end done with let and {END}".split())
_ATOMS = ("LIDENT", "INT", "FLOAT", "CHAR", "STRING", "true", "false")
_CLOSING = frozenset(CLOSERS.values())


class _Step(IntEnum):
    """At one offset: what ends there, innermost first; then what starts there, outermost first."""

    CLOSE = auto()
    OPEN = auto()
    REPLACE = auto()


_Edit = tuple[int, _Step, int, int, str]  # start, step, rank, end, and the new text


class Rewriter:
    def __init__(self, source: Source, file: tree.File) -> None:
        self._text = source.text
        self._tokens = tokenize(source)[0]
        self._starts = [start for _, start, _ in self._tokens[:-1]]
        self.variables = variables(file)
        self._calls = {
            place_of(node.function.span): node
            for node in nodes(file.items)
            if isinstance(node, tree.Apply)
        }

    def can_rename(self, place: Place) -> bool:
        """An `external` can make an access of any operator."""
        name = self.variables[place].path[-1]
        return name.replace("'", "_").isidentifier() and name not in KEYWORDS

    def rewritten(self, names: Mapping[Place, tree.Path]) -> str:
        edits = [edit for place, path in names.items() for edit in self._edits(place, path)]
        parts, done = [""], 0
        for start, _, _, end, new in [*sorted(edits), (len(self._text), 0, 0, 0, "")]:
            for part in filter(None, (self._text[done:start], new)):
                parts += [" ", part] if _would_fuse(parts[-1][-1:], part[0]) else [part]
            done = max(done, end)
        return "".join(parts)

    def _edits(self, place: Place, path: tree.Path) -> Iterator[_Edit]:
        first, last = bisect_left(self._starts, place[0]), bisect_left(self._starts, place[1]) - 1
        old, call = self.variables[place].path, self._calls.get(place)
        if (
            call
            and call.args[0][1].span.start >= place[0]
            and call.args[-1][1].span.end <= place[1]
        ):
            yield from self._indexing(call, ".".join(path), first, last, old[-1] == "set")
            return
        words = [t for t in self._tokens[first : last + 1] if t[0] in ("UIDENT", "LIDENT", ".")]
        *qualifier, (_, start, end) = words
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
        outer = list(self._outermost(first, last))
        if assigns:
            arrow = next(at for at in outer if tokens[at][0] == "<-")
            outer = outer[: outer.index(arrow)]
        dot, opener, closer = outer[-3:]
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
            yield from self._argument(arrow, last + 1, size)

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


def variables(file: tree.File) -> dict[Place, tree.Variable]:
    """In the order of the tree, which rewriting keeps."""
    return {place_of(n.span): n for n in nodes(file.items) if isinstance(n, tree.Variable)}


def _would_fuse(left: str, right: str) -> bool:
    return all(each.isalnum() or each in ("_", "'") for each in (left, right))

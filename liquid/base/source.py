"""Source files and places in them."""

from __future__ import annotations

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from functools import cached_property
from itertools import accumulate

from liquid.base.record import Record


class Source:
    """A file. As in OCaml, it is a string of bytes: `text` has one character for each.

    A tool, such as ocamllex or a ppx, wrote a `generated` one, so nothing is reported in it.
    """

    def __init__(self, path: str, content: bytes, generated: bool = False) -> None:
        self.path, self.generated = path, generated
        self.text = content.removeprefix(BOM_UTF8).decode("latin-1")

    def as_generated(self) -> Source:
        return self if self.generated else Source(self.path, self.text.encode("latin-1"), True)

    @cached_property
    def code_size(self) -> int:
        """About how many characters it has, without comments and indentation."""
        return len(" ".join(re.sub(r"(?s)\(\*.*?\*\)", "", self.text).split()))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer("\n", self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line, from 1, and the column in bytes, from 0."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1]

    def offset(self, line: int, column: int) -> int | None:
        """None if the file has no such place."""
        starts = self._line_starts
        offset = starts[line - 1] + column if 0 < line <= len(starts) and column >= 0 else None
        return offset if offset is not None and offset <= len(self.text) else None

    def line(self, number: int) -> str:
        start = self._line_starts[number - 1]
        end = self.text.find("\n", start)
        return self.text[start : end if end >= 0 else None].rstrip("\r")

    def __repr__(self) -> str:
        return f"Source({self.path!r})"


class Span(Record):
    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def emptied(self) -> Span:
        """Its start, as the place of code that nobody wrote."""
        return Span(self.source, self.start, self.start)

    @property
    def snippet(self) -> str:
        """An expression as a message can quote it."""
        if self.end - self.start > 40:
            return f"{readable(self.text[:40].split()[0].lstrip('('))} ..."
        text = readable(" ".join(self.text.split()))
        depths = list(accumulate((c == "(") - (c == ")") for c in text))
        return text[1:-1].strip() if len(text) > 2 and 0 not in depths[:-1] else text


NOWHERE = Span(Source("", b"", generated=True), 0, 0)


def readable(text: str) -> str:
    """Source bytes as a person's editor shows them."""
    return text.encode("latin-1").decode("utf-8", "replace")

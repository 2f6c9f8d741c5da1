"""Places as reports count them, in bytes, and as the protocol does."""

from __future__ import annotations

import re
from bisect import bisect_right
from codecs import BOM_UTF8

from lsprotocol import types

from liquid.report import Location

_CODE_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_LINE_END = re.compile(rb"\r\n?|\n")


class Document:
    """An offset counts bytes after the byte-order mark, as a `Span` does.

    A lone CR ends a line for the protocol and not for OCaml. pygls would also end one at a form
    feed or U+2028, which is why its own conversions are not used.
    """

    def __init__(self, content: bytes, encoding: str) -> None:
        self._content = content
        self._codec, self._unit_size = _CODE_UNITS[encoding]
        self._mark = len(BOM_UTF8) * content.startswith(BOM_UTF8)
        self._starts = [0, *[end.end() for end in _LINE_END.finditer(content)]]
        self._report_starts = [self._mark, *[end.end() for end in re.finditer(b"\n", content)]]

    def range(self, at: Location) -> types.Range:
        ends = (at.line, at.column), (at.end_line, at.end_column)
        return types.Range(*[self.position(self.offset_of(*each)) for each in ends])

    def offset_of(self, line: int, column: int) -> int:
        return self._report_starts[min(line, len(self._report_starts)) - 1] + column - self._mark

    def position(self, offset: int) -> types.Position:
        end = offset + self._mark
        line = bisect_right(self._starts, end) - 1
        before = self._content[self._starts[line] : end].decode(errors="replace")
        return types.Position(line, self._units(before.rstrip("\r")))

    def offset(self, position: types.Position) -> int:
        """A column beyond its line means the end of that line."""
        if position.line >= len(self._starts):
            return len(self._content) - self._mark
        offset, left = self._starts[position.line], position.character
        for character in _LINE_END.split(self._content[offset:], 1)[0].decode():
            left -= self._units(character)
            if left < 0:
                break
            offset += len(character.encode())
        return offset - self._mark

    def _units(self, text: str) -> int:
        return len(text.encode(self._codec)) // self._unit_size


def well_formed(text: str) -> str:
    """JSON can hold half a surrogate pair. Its replacement is as long in every encoding."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)

"""Where the compiler's locations lie in the user's files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from functools import cache

from liquid.base.files import module_name
from liquid.base.source import Source, Span

# The index of its file, its line and column there, its offset and length in the text that the
# compiler read, and whether the parser made it up.
Location = Sequence[int]
FindSource = Callable[[str], Source | None]

_LINE_DIRECTIVE = re.compile(r'(?m)^#[ \t]*\d+[ \t]*"')
_ATTRIBUTE = re.compile(r"\[@(?!@+\s*deriving\b)")


def is_ghost(location: Location) -> bool:
    return bool(location[5])


def is_nowhere(location: Location) -> bool:
    return location[3] < 0


class Places:
    """The locations of one compiled file, whose source is `own`.

    Code with no place in a user's file gets that of the code before it, in a `generated` source.
    """

    def __init__(self, files: Sequence[str], own: Source, find: FindSource) -> None:
        name = os.path.basename(own.path)
        self._sources = [own if os.path.basename(each) == name else find(each) for each in files]
        if name.endswith((".ml", ".mli")) and _LINE_DIRECTIVE.search(own.text):
            self._sources = []  # its own directives lie about its lines
        self._files, self._own, self._last = files, own, Span(own, 0, 0)
        self._as_generated = cache(Source.as_generated)
        self._declaration: Span | None = None

    def span(self, location: Location) -> Span:
        file, line, column, offset, length, _ = location
        source = self._sources[file] if self._sources else self._own
        if source is None or offset < 0:
            return self.generated(self._last)
        start = source.offset(line, column) if self._sources else min(offset, len(source.text))
        if start is None:
            return self._last
        self._last = span = Span(source, start, min(start + length, len(source.text)))
        return self.generated(span) if self._declaration and self._is_derived(span) else span

    def library_module(self, location: Location) -> str | None:
        """The module of Stdlib that it may lie in. Those files are compiled in their own folder,
        and so go by their bare names."""
        stem = re.fullmatch(r"(\w+)\.mli", self._files[location[0]])
        name = module_name(stem[0]) if stem else None
        return None if name == module_name(self._own.path) else name

    def generated(self, span: Span) -> Span:
        return Span(self._as_generated(span.source), span.start, span.end)

    def declares(self, span: Span) -> None:
        """Notes a type's declaration, from which a ppx may derive code."""
        if not span.source.generated and "[@" in span.text:
            self._declaration = span

    def _is_derived(self, span: Span) -> bool:
        """A declaration has no code of the user's, but in an attribute such as `[@printer f]`."""
        around = self._declaration
        if not (around and span.source is around.source):
            return False
        if not around.start <= span.start < span.end <= around.end:
            return False
        before = span.source.text[around.start : span.start]
        opened = [before[each.start() :] for each in _ATTRIBUTE.finditer(before)]
        return not any(map(_is_unclosed, opened))


def _is_unclosed(text: str) -> bool:
    depth = 0
    for bracket in re.findall(r"[][]", re.sub(r'"(\\.|[^"\\])*"|\'[][]\'', "", text)):
        depth += 1 if bracket == "[" else -1
        if not depth:
            return False
    return True

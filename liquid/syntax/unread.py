"""Comments that look like annotations and have no effect. Each gets a warning."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from liquid.base.diagnostics import Diagnostic
from liquid.base.source import Source, Span
from liquid.syntax import annotation_lexer, lexer
from liquid.syntax.annotations import COMMENT_KEYWORDS, first_word
from liquid.syntax.literals import scan_comment

MARK = "(*@"


def unread_in_program(source: Source) -> list[Diagnostic]:
    def is_unread(start: int) -> bool:
        return first_word(source, start + len(MARK)) not in COMMENT_KEYWORDS

    if not any(map(is_unread, _marks(source))):  # so that most files are lexed only once
        return []
    why = f"it starts with none of {', '.join([f'`{each}`' for each in COMMENT_KEYWORDS])}"
    return [_warning(each, why) for each in lexer.tokenize(source)[1] if is_unread(each.start)]


def unread_in_interface(source: Source) -> list[Diagnostic]:
    comments = lexer.tokenize(source)[1] if MARK in source.text else []
    why = "those of an .mli are not read; it can stand in the .ml, or in an .mlq"
    return [_warning(each, why) for each in comments]


def unread_in_side_file(source: Source) -> Iterator[Diagnostic]:
    """Warns of each `(*@` comment in a file of annotations or qualifiers."""
    text = source.text
    tokens = annotation_lexer.tokenize(Span(source, 0, len(text)))[:-1] if MARK in text else None
    edges = [("", 0, 0), *tokens, ("", len(text), 0)] if tokens is not None else []
    for (_, _, end), (_, limit, _) in pairwise(edges):
        while (start := text.find("(*", end, limit)) >= 0:
            end = scan_comment(source, start)
            if text.startswith(MARK, start):
                yield _warning(Span(source, start, end), "in this file it needs no comment marks")


def _marks(source: Source) -> Iterator[int]:
    """The offset of each `(*@`, even inside a string or another comment."""
    start = -1
    while (start := source.text.find(MARK, start + 1)) >= 0:
        yield start


def _warning(comment: Span, why: str) -> Diagnostic:
    return Diagnostic(f"this annotation is ignored: {why}", comment)

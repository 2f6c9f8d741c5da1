"""Parses annotations, library signatures and qualifier files."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import pairwise, takewhile

from liquid.base.diagnostics import InputError
from liquid.base.source import Source, Span
from liquid.syntax.actions import (
    basics,
    modules,
    patterns,
    refinements,
    structures,
    types,
    unsupported,
)
from liquid.syntax.aliases import without_aliases
from liquid.syntax.annotation_lexer import tokenize
from liquid.syntax.contextual import with_context
from liquid.syntax.driver import Parser, Table
from liquid.syntax.formulas import QualifierDecl
from liquid.syntax.literals import pattern
from liquid.syntax.tokens import CLOSERS, END, Token
from liquid.syntax.tree import Annotation

COMMENT_KEYWORDS = ("val", "type", "qualif", "measure", "invariant", "pred", "module")
_OPERANDS = frozenset(("LIDENT", "UIDENT", "INT", "CHAR", "true", "false", "_", "^"))
_OPERAND_ENDS = _OPERANDS | {")", "]"}
_OPERAND_STARTS = _OPERANDS | {"(", "[", "~", "?", "not", "if"}


def parse_annotations(span: Span) -> tuple[Annotation, ...]:
    """The declarations in a comment, in a `.mlq` file, or in any slice of one."""
    tokens = with_context(span.source.text, tokenize(span))
    return without_aliases(
        modules.present(_parser().parse("annotations", span.source, tokens, "the annotation"))
    )


def parse_comment(comment: Span) -> tuple[Annotation, ...]:
    """Parses `(*@ ... *)`. A comment that does not start with a keyword declares nothing."""
    inside = Span(comment.source, comment.start + len("(*@"), comment.end - len("*)"))
    word = first_word(comment.source, inside.start)
    if word in COMMENT_KEYWORDS:
        return parse_annotations(inside)
    start = comment.source.text.find(word, inside.start)
    for keyword in COMMENT_KEYWORDS:
        # Too many words are one letter from `pred`.
        if start > inside.start and keyword != "pred" and _is_typo(word.lower(), keyword):
            message = f"unknown annotation `{word}`: did you mean `{keyword}`?"
            raise InputError(message, Span(comment.source, start, start + len(word)))
    return ()


def first_word(source: Source, start: int) -> str:
    found = pattern(r"[ \t\r\n\f]*([\w']*)").match(source.text, start)
    return found[1] if found else ""


def parse_qualifiers(source: Source) -> tuple[QualifierDecl, ...]:
    qualifiers = []
    for item in _split_qualifiers(source.text, tokenize(Span(source, 0, len(source.text)))):
        end = item[-1][2]
        whole = "the qualifier" if item[0][0] == "qualif" else "the line"
        qualifiers.append(_parser().parse("qualifier", source, [*item, (END, end, end)], whole))
    return tuple(qualifiers)


@cache
def _parser() -> Parser:
    actions = basics, refinements, structures, types, modules, patterns, unsupported
    return Parser(Table("annotation"), *actions)


def _is_typo(word: str, keyword: str) -> bool:
    """Whether one letter added, dropped, changed or swapped makes the word the keyword."""
    same = sum(1 for _ in takewhile(lambda p: p[0] == p[1], zip(word, keyword, strict=False)))
    word, rest = word[same:], keyword[same:]
    swapped = word[1:2] + word[:1] + word[2:]
    spelt_out = (keyword, rest, word) == ("qualif", "", "ier")
    return spelt_out or rest in (word[1:], swapped) or rest[1:] in (word, word[1:])


def _split_qualifiers(text: str, tokens: list[Token]) -> Iterator[list[Token]]:
    """The tokens of each qualifier.

    A bare predicate ends with its line. A `qualif` ends at the next one, or at a line that is not
    indented beyond it and that starts an operand where a complete formula has just ended.
    """
    item = [tokens[0]]
    depth, in_body = 0, False
    for (previous, _, previous_end), token in pairwise(tokens):
        kind, start, end = token
        depth += (previous in CLOSERS) - (previous in (")", "]", "}"))
        in_body = in_body or (previous == ":" and depth == 0)
        ends = "\n" in text[previous_end:start]
        if ends and item[0][0] == "qualif":
            starts_operand = kind in _OPERAND_STARTS or (kind == "-" and text[end : end + 1] != " ")
            ends = in_body and depth == 0 and previous in _OPERAND_ENDS and starts_operand
            ends = ends and _column(text, start) <= _column(text, item[0][1])
        if ends or kind in ("qualif", END):
            yield item
            item, depth, in_body = [], 0, False
        item.append(token)


def _column(text: str, offset: int) -> int:
    return offset - text.rfind("\n", 0, offset) - 1

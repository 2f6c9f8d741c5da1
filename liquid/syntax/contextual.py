"""Tokens of annotations whose kind depends on more of what follows than the parser can see."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import dropwhile, islice

from liquid.syntax.tokens import CLOSERS, Token

_KEYWORDS = {"measure": "_MEASURE", "invariant": "_INVARIANT", "pred": "_PRED"}
_IN_PATTERN = frozenset(("LIDENT", "UIDENT", "_", ".", ",", "|", "::", "(", ")", "[", "]"))
_BINDER = ("LIDENT : ", "( LIDENT : ", "LIDENT . || ", "LIDENT . { ", "LIDENT . LIDENT : ")


def with_context(text: str, tokens: list[Token]) -> list[Token]:
    """Marks the words that start a declaration, and the brackets of DSolve's recursive types."""
    kinds = [kind for kind, _, _ in tokens]
    depth = 0
    for index, (kind, start, end) in enumerate(tokens):
        if kind == "[":
            tokens[index] = _bracket(_spelt(kinds[index + 1 : index + 5])), start, end
        elif kind == "LIDENT" and not depth and (word := text[start:end]) in _KEYWORDS:
            first = index == 0 or kinds[index - 1] == ";;"
            if first or _declares(word, kinds[index + 1 :]):
                tokens[index] = _KEYWORDS[word], start, end
        depth += (kind in CLOSERS) - (kind in (")", "]", "}", "end"))
    return tokens


def _spelt(kinds: Sequence[str]) -> str:
    return " ".join(kinds) + " "


def _bracket(following: str) -> str:
    if following.startswith(("[ ] ", "[ LIDENT : ")):
        return "_PREFIX_OPEN"
    return "_BINDER_OPEN" if following.startswith(_BINDER) else "["


def _declares(word: str, following: Sequence[str]) -> bool:
    """Whether the word ends the item before it, where it might also be a type or a variable."""
    if word == "pred":
        return _spelt(following[:3]) == "UIDENT = ( "
    if word == "invariant":
        head = list(islice(dropwhile(("UIDENT", ".").__contains__, following), 5))
        return _spelt(head) in ("LIDENT ( LIDENT ) : ", "LIDENT ( UIDENT ) : ")
    if _spelt(following[:2]) != "LIDENT = ":
        return False
    return following[2] == "|" or next(dropwhile(_IN_PATTERN.__contains__, following[2:])) == "->"

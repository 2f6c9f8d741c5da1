"""Dune's S-expressions. A quoted string is an atom, and a `%{variable}` stays as it is written."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from liquid.base.diagnostics import InputError
from liquid.base.source import Source, Span

Sexp = str | tuple["Sexp", ...]

MAX_DEPTH = 200

# They are compiled on first use, since many runs have no dune file to read.
_TOKEN = r"""(?xsa) \s+ | ;[^\n]* | (?P<open>\() | (?P<close>\))
    | (?P<lines>(?:"\\[|>][^\n]*\s*)+)
    | "(?P<string>(?:[^"\\]|\\.)*)"
    | (?P<atom>[^\s();"]+)
    | (?P<unclosed>")"""
_LINE = r'"\\([|>]) ?([^\n]*\n?)'
_ESCAPE = r"\\(?:\r?\n[ \t]*|([0-9]{3})|x([0-9a-fA-F]{2})|(?s:(.)))"
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b"}


def parse(source: Source) -> tuple[Sexp, ...]:
    items: list[Sexp] = []
    around: list[tuple[list[Sexp], Span]] = []  # the lists that are still open
    for token in re.finditer(_TOKEN, source.text):
        span = Span(source, *token.span())
        match token.lastgroup:
            case "open" if len(around) == MAX_DEPTH:
                raise InputError("this list is nested too deeply", span)
            case "open":
                around.append((items, span))
                items = []
            case "close" if around:
                closed, (items, _) = tuple(items), around.pop()
                items.append(closed)
            case "close":
                raise InputError("this `)` closes nothing", span)
            case "unclosed":
                raise InputError("this string is not closed", span)
            case "lines":
                lines = re.findall(_LINE, token[0])
                items.append("".join([_unescaped(s) if mark == "|" else s for mark, s in lines]))
            case "string":
                items.append(_unescaped(token["string"]))
            case "atom":
                items.append(token[0])
    if around:
        raise InputError("this `(` is not closed", around[-1][1])
    return tuple(items)


def _unescaped(text: str) -> str:
    def meaning(escape: re.Match[str]) -> str:
        decimal, hexadecimal, other = escape.groups("")
        if decimal or hexadecimal:
            return chr(int(decimal) if decimal else int(hexadecimal, 16))
        return _CONTROLS.get(other, other)

    return re.sub(_ESCAPE, meaning, text)


def head(sexp: Sexp) -> str | None:
    """The atom that a list starts with."""
    return sexp[0] if isinstance(sexp, tuple) and sexp and isinstance(sexp[0], str) else None


def field(items: Sequence[Sexp], name: str) -> tuple[Sexp, ...] | None:
    """The rest of the first list among them that starts with the name."""
    return next((tuple(each[1:]) for each in items if head(each) == name), None)


def atoms(sexp: Sexp | None) -> list[str]:
    if isinstance(sexp, str):
        return [sexp]
    return [atom for each in sexp or () for atom in atoms(each)]


def lists(sexp: Sexp) -> Iterator[tuple[Sexp, ...]]:
    """The lists in it at any depth, itself included."""
    if isinstance(sexp, tuple):
        yield sexp
        for each in sexp:
            yield from lists(each)

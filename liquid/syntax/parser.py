"""Parses programs and interfaces."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from liquid.base.diagnostics import InputError
from liquid.base.source import Source, Span
from liquid.syntax import tree
from liquid.syntax.actions import basics, expressions, modules, patterns, types, unsupported
from liquid.syntax.actions.chains import Chains
from liquid.syntax.annotations import parse_comment
from liquid.syntax.driver import Parser, Table
from liquid.syntax.lexer import tokenize
from liquid.syntax.unread import MARK

_Parsed = tuple[tuple[Any, ...], list[Span], bool]  # items, annotations, and if any is unsupported
_CPPO = r"(?m)^#[ \t]*(if|ifdef|ifndef|else|endif|define|include)\b"
_OFTEN_UNSUPPORTED = r"object\b|class\b|\(\s*(?:module|val)\b|\[%|\| *effect\b"


def looks_unsupported(source: Source) -> bool:
    """A quick guess at `File.has_unsupported_syntax`, which may be wrong either way."""
    return bool(re.search(_OFTEN_UNSUPPORTED, source.text))


def parse_program(source: Source) -> tree.File:
    items, comments, has_unsupported = _parse("implementation", source)
    return tree.File(items, _annotations(comments), has_unsupported)


def annotations_in(source: Source) -> tuple[tree.Annotation, ...]:
    """Those of a program that is not parsed here."""
    return _annotations(tokenize(source)[1]) if MARK in source.text else ()


def _annotations(comments: list[Span]) -> tuple[tree.Annotation, ...]:
    return tuple([each for comment in comments for each in parse_comment(comment)])


def parse_interface(source: Source) -> tuple[tree.SignatureItem, ...]:
    return _parse("interface", source)[0]


@cache
def _table() -> Table:
    return Table("program")


def _parse(start: str, source: Source) -> _Parsed:
    try:
        return _parse_plain(start, source)
    except InputError:
        if not re.search(_CPPO, source.text):
            raise
    whole = Span(source, 0, len(source.text))
    return (tree.Unsupported("files with preprocessor directives", whole),), [], True


def _parse_plain(start: str, source: Source) -> _Parsed:
    tokens, comments = tokenize(source)
    chains = Chains()
    parser = Parser(_table(), basics, expressions, patterns, chains, types, modules, unsupported)
    items = parser.parse(start, source, tokens, "the file")
    chains.finish()
    return modules.present(items), comments, unsupported in parser.used

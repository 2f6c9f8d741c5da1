"""Suppression comments: `(* liquid-ignore index: the reason *)`."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

from liquid.base.diagnostics import InputError
from liquid.base.record import Record, replaced
from liquid.base.source import Source, Span, readable
from liquid.report import (
    KINDS,
    MARK,
    CheckResult,
    FileReport,
    Location,
    Message,
    WaivedBy,
    Waiver,
    kind_of,
)
from liquid.syntax.lexer import tokenize
from liquid.syntax.tokens import Token

Finding = TypeVar("Finding", CheckResult, Message)
_COMMENT = re.compile(rf"\(\*+\s*{MARK}(?![\w-])([^:]*)(?::(.*))?\*\)", re.DOTALL)


class Suppression(Record):
    line: int  # on which the findings start
    kinds: Sequence[str]  # none stands for all
    waiver: Waiver


def suppress(file: FileReport, source: Source) -> FileReport:
    try:
        tokens, comments = tokenize(source, "(*")
    except InputError as error:  # so the file has changed since it was checked
        return replaced(file, errors=(Message.of(error.diagnostic),))
    by_line: dict[int, list[Suppression]] = defaultdict(list)
    unused: dict[Suppression, Message] = {}
    errors = []
    for comment in comments:
        if found := _COMMENT.fullmatch(comment.text):
            at, kinds = Location.of(comment), readable(found[1]).replace(",", " ").split()
            reason = " ".join(readable(found[2] or "").rstrip("*").split())
            if complaint := _complaint(kinds, reason):
                errors.append(Message(complaint, at))
                continue
            one = Suppression(_target(comment, tokens), kinds, Waiver(WaivedBy.COMMENT, reason, at))
            by_line[one.line].append(one)
            what = f"{' or '.join(kinds)} finding".lstrip()
            text = f"this comment suppresses nothing: line {one.line} has no {what} left for it"
            unused[one] = Message(text, at)
    findings = set(file.findings)

    def marked(each: Finding) -> Finding:
        if each in findings and each.location.path == file.path:
            for one in by_line[each.location.line]:
                if not one.kinds or kind_of(each) in one.kinds:
                    unused.pop(one, None)
                    return replaced(each, waiver=one.waiver)
        return each

    checks = tuple([marked(each) for each in file.checks])
    unsupported = tuple([marked(each) for each in file.unsupported])
    warnings = (*unused.values(), *file.warnings)
    return replaced(
        file, checks=checks, unsupported=unsupported, warnings=warnings, errors=tuple(errors)
    )


def _complaint(kinds: Sequence[str], reason: str) -> str:
    if not any(character.isalnum() for character in reason):
        return f"a suppression needs a reason, as in `(* {MARK} index: the caller checks it *)`"
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        return f"`{unknown[0]}` is no kind of finding; the kinds are {', '.join(KINDS)}"
    return ""


def _target(comment: Span, tokens: Sequence[Token]) -> int:
    """The comment's own line if code comes before it there, or else that of the next code."""
    position = comment.source.position
    line, _ = position(comment.start)
    following = bisect_left(tokens, comment.start, key=lambda token: token[1])
    last = following >= len(tokens) - 1  # the last token only marks the end
    if last or (following and position(tokens[following - 1][2])[0] == line):
        return line
    return position(tokens[following][1])[0]

"""A signature as a `val` in front of its definition."""

from __future__ import annotations

import re

from liquid.base.record import Record
from liquid.base.source import Span
from liquid.explain.places import keyword_before
from liquid.report import ValueType
from liquid.syntax.tokens import value_name

_MODULES = re.compile(r"\A(?:[A-Z][\w']*\.)+")


class Insertion(Record):
    offset: int
    text: str


def declaration(value: ValueType, name: Span) -> Insertion | None:
    """On a line of its own if the `let` starts a line. None if the name follows no `let`."""
    text, at = name.source.text, keyword_before(name)
    if at is None:
        return None
    indent = text[max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1 : at]
    line_end = re.search(r"\r\n?|\n", text)
    after = " " if indent.strip() else (line_end[0] if line_end else "\n") + indent
    own = value_name(_MODULES.sub("", value.name))
    return Insertion(at, f"(*@ val {own} : {value.refined} *){after}")

"""Cutting a program down while it still shows its fault."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import liquid
from tests.fuzzing.faults import Fault, watched
from tests.fuzzing.judge import BUILT_IN, judge

MAX_TRIES = 300


def minimise(fault: Fault) -> Fault:
    tried = set()
    while True:
        for text in sorted(_smaller(fault.case.text), key=len):
            if text in tried or len(tried) >= MAX_TRIES:
                continue
            case, faults = replace(fault.case, text=text), []
            with watched(case, faults):
                if liquid.check(text=text, **BUILT_IN).files[0].errors:
                    continue
            tried.add(text)
            same = [each for each in faults or judge([case], Counter()) if each.kind == fault.kind]
            if same:
                fault = same[0]
                break
        else:
            return fault


def _smaller(text: str) -> Iterator[str]:
    """Without a definition, or with something simpler for a part in parentheses."""
    for definition in re.finditer(r"(?m)^\S.*\n(?:(?: .*|end)?\n)*", text):
        yield text[: definition.start()] + text[definition.end() :]
    opened: list[tuple[int, list[str]]] = [(0, [])]
    for bracket in re.finditer(r"[()]", text):
        if bracket[0] == "(":
            opened.append((bracket.start(), []))
        elif len(opened) > 1:
            start, inner = opened.pop()
            group = text[start : bracket.end()]
            opened[-1][1].append(group)
            for simpler in ("", "()", "0", "1", "true", *inner):
                if len(simpler) < len(group):
                    yield text[:start] + simpler + text[bracket.end() :]

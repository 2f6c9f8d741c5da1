"""The answer of `liquid explain`, as text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from liquid.render.text import PRINTABLE, Text, describe, title
from liquid.report import CheckResult, Status

_STYLES = {Status.PROVED: "green", Status.HANDLED: "green", Status.ASSUMED: "yellow"}


class Explanation(Text):
    def check(self, check: CheckResult, lines: Sequence[str]) -> str:
        text = describe(check) if check.message else "it holds on every run"
        style = _STYLES.get(check.status, "red")
        heading = self._message(check.location, title(check), style, text)
        return heading + ("\n" + plain(lines) if lines else "")


def plain(lines: Iterable[str]) -> str:
    return "".join([f"{line}\n" for line in lines]).translate(PRINTABLE)

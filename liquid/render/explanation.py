"""The answer of `liquid explain`, as text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from liquid.render.text import _PRINTABLE, Text, _details
from liquid.report import CheckResult

_STYLES = {"proved": "green", "handled": "green", "assumed": "yellow"}


class Explanation(Text):
    def check(self, check: CheckResult, lines: Sequence[str]) -> str:
        title = f"{check.status.capitalize()} ({check.kind})"
        text = "\n  ".join([check.message or "it holds on every run", *_details(check)])
        heading = self._message(check.location, title, _STYLES.get(check.status, "red"), text)
        return heading + ("\n" + plain(lines) if lines else "")


def plain(lines: Iterable[str]) -> str:
    return "".join([f"{line}\n" for line in lines]).translate(_PRINTABLE)

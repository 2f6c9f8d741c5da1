"""What a run needs to know of functors, which the core language no longer has."""

from __future__ import annotations

import re

from liquid.source import Span

_APPLICATION = r"\bmodule\s+([\w']+)\s*=\s*(?:Stdlib\.)?(?:Map|Set|Hashtbl)\.Make\s*\(?\s*\Z"


def library_application(argument: Span) -> str | None:
    """The name `M`, if the span is the argument in `module M = Map.Make (...)` or the like."""
    found = re.search(_APPLICATION, argument.source.text[: argument.start][-200:])
    return found[1] if found else None

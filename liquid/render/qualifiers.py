"""Suggested qualifiers as a qualifier file."""

from __future__ import annotations

from liquid.report import Location
from liquid.tools.qualifiers import Suggestions


def render(suggestions: Suggestions) -> str:
    own = [
        text if text.startswith("qualif") else f"qualif Own(v) : {text}"
        for text in suggestions.needed
    ]
    found = [f"qualif Q{n}(v) : {text}" for n, text in enumerate(suggestions.discovered, 1)]
    lines = [*own, *found] or ["(* No qualifier is needed beyond the defaults. *)"]
    lines += [f"(* Unneeded: your qualifier at {_place(at)}. *)" for at in suggestions.unneeded]
    lines += [
        f"(* No qualifier was found for the check at {_place(at)}. *)"
        for at in suggestions.unproved
    ]
    return "".join(f"{line}\n" for line in lines)


def _place(at: Location) -> str:
    """The path is an OCaml string, so that nothing in it can end the comment."""
    path = at.path.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{path}", line {at.line}, column {at.column}'

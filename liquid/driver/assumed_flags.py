"""What dune's flags add to a file, for the built-in front end. A compiler's tree has it all."""

from __future__ import annotations

from liquid.base.source import Source, Span
from liquid.driver.resolution import Home
from liquid.driver.unchecked import whole
from liquid.syntax import tree


def implicit_opens(path: str, home: Home) -> list[tree.Open]:
    spans = {
        name: whole(Source(path, f"-open {name}".encode())) for name in home.around.opened or ()
    }
    return [
        tree.Open(tree.ModulePath(tuple(name.split(".")), at), at) for name, at in spans.items()
    ]


def build_doubts(program: Source, home: Home) -> list[tree.Unsupported]:
    """Unknown flags may give any name another meaning. The rest may only define more."""
    if home.around.opened is None:
        flags = whole(Source(program.path, b"-open"))
        return [tree.Unsupported(each, flags) for each in home.around.doubts]
    return [tree.Extended(each, Span(program, 0, 0), ()) for each in home.around.doubts]

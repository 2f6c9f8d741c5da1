"""Where the library's signatures are, and which primitives come with OCaml."""

from __future__ import annotations

import os
from functools import cache

from liquid.base.files import listing, module_name
from liquid.report import Kind

FOLDER = os.path.join(os.path.dirname(__file__), "library")


# The attributes by which a signature names the kind of its check.
LIBRARY_KINDS = (Kind.INDEX, Kind.RANGE, Kind.SIZE, Kind.DIVISOR, Kind.ARGUMENT)


def is_built_in(primitive: str | None) -> bool:
    """Whether it comes with OCaml. Any other is a C stub, which is trusted not to fail."""
    if primitive is None:
        return False
    return primitive.startswith("%") or (primitive.startswith("caml_") and primitive in _runtime())


@cache
def _runtime() -> frozenset[str]:
    with open(os.path.join(FOLDER, "runtime.txt"), encoding="ascii") as file:
        return frozenset([name for line in file if line[0] != "#" for name in line.split()])


def library_modules() -> set[str]:
    """Those of OCaml's that have signatures."""
    return {module_name(n) for n in listing(FOLDER) if n.endswith(".mlq")}

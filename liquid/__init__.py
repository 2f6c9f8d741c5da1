"""Liquid-type inference for a subset of OCaml. `check` is the way in."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from liquid.api import check

__all__ = ["check"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    """Importing any part of the package must not import all of it."""
    if name != "check":
        raise AttributeError(f"module 'liquid' has no attribute {name!r}")
    from liquid.api import check

    return check

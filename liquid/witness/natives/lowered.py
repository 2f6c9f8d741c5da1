"""The operations of typed/primitives.py."""

from __future__ import annotations

from liquid.witness.values import Native

NATIVES: dict[str, Native] = {"%cast": lambda m, value: value}

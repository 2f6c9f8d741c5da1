"""Reflection: functions as measures. Each is evaluated symbolically, once for each constructor."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.core.measures import Derived, Measures
from liquid.core.tree import Definition
from liquid.typed.tree import Measure


def measures_of(declared: Sequence[Measure], definitions: Sequence[Definition]) -> Measures:
    def reflected() -> Derived:
        from liquid.core.reflection.functions import derive  # most programs never ask

        return derive(definitions, declared)

    return Measures(declared, reflected)

"""Reflection: functions as measures. Each is evaluated symbolically, once for each constructor."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.core.measures import Measures, Reflected
from liquid.core.tree import Definition
from liquid.typed.tree import Measure


def measures_of(declared: Sequence[Measure], definitions: Sequence[Definition]) -> Measures:
    def reflected() -> Reflected:
        from liquid.core.reflection.functions import reflect  # most programs never ask

        return reflect(definitions, declared)

    return Measures(declared, reflected)

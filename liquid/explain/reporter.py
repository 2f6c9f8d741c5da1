"""The driver's `Reporter`, as this module. It imports lazily, since a proof needs none of it."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.driver.outcomes import Decided, Described
from liquid.driver.program import Program, Slice
from liquid.driver.strategy import Verification
from liquid.report import Description, Outcome
from liquid.solve.solver import Failure, Solver


def explain(failures: Sequence[Failure], solver: Solver, within: str, seen: str) -> str:
    from liquid.explain import findings

    return findings.explain(failures, solver, within, seen)


def describe(slice: Slice, outcome: Outcome, verification: Verification) -> Description:
    from liquid.describe import descriptions

    return descriptions.describe(slice, [outcome], verification)


def gather(program: Program, slices: Decided) -> Described:
    from liquid.describe import descriptions

    return descriptions.gather(program, slices)

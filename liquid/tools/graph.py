"""`liquid horn --format dot`: which κs each κ and each check depends on."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import wrap

from liquid.driver.escalation import first_encoding
from liquid.driver.program import Slice
from liquid.explain.places import Places, quote
from liquid.logic.horn import Check, Context, KApp, KVar
from liquid.solve.evidence.inquiry import Inquiry
from liquid.tools.trace import kappa

WIDTH = 30
_LEGEND = "solid: solved by weakening; dashed: eliminated; filled: a check"


def dot(slice: Slice) -> Iterator[str]:
    """An edge leads from a κ that a clause or a check assumes, to its head or to the check."""
    problem = slice.problem(first_encoding(slice))
    system = problem.constraints.system
    places = Places(problem.constraints, slice.units[0].given.program)
    inquiry = Inquiry(problem.solver())
    for goal in system.goals:  # cycles are cut as the goals meet them
        inquiry.premises.reads(goal.context)
    yield "digraph constraints {"
    yield f"  label={_string(slice.units[0].path, _LEGEND)};"
    yield '  node [shape=box, style=rounded, fontname="Helvetica"];'
    for kvar in system.kvars:
        eliminated = inquiry.is_eliminated(kvar)
        title = kappa(kvar) + " (eliminated)" * eliminated
        label = _string(title, *wrap(places.meaning(kvar), WIDTH))
        yield f"""  {kvar.name} [label={label}{', style="rounded,dashed"' * eliminated}];"""
    checks: dict[Check, str] = {}
    edges = [(k, c.head.kvar.name) for c in system.clauses for k in _assumed(c.context)]
    for goal in system.goals:
        name = checks.setdefault(goal.check, f"check{len(checks)}")
        edges += [(each, name) for each in _assumed(goal.context)]
    for check, name in checks.items():
        label = _string(f"{check.kind}, {places.line(check.span)}", quote(check.span)[1:-1])
        yield f"  {name} [label={label}, style=filled, fillcolor=lightyellow];"
    yield from (f"  {source.name} -> {target};" for source, target in dict.fromkeys(edges))
    yield "}"


def _assumed(context: Context) -> list[KVar]:
    return [step.fact.kvar for step in context.ancestry() if isinstance(step.fact, KApp)]


def _string(*lines: str) -> str:
    """In a label, Graphviz reads both backslash escapes and HTML entities."""
    escapes = {ord("\\"): "\\\\", ord('"'): '\\"', ord("&"): "&amp;"}
    escapes |= dict.fromkeys(range(32), "?")
    return '"' + "\\n".join([line.translate(escapes) for line in lines]) + '"'

"""`liquid qualifiers`: the fewest qualifiers with which the paper's algorithm proves a program."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.base.diagnostics import InputError
from liquid.base.record import Record, replaced
from liquid.base.source import Source, readable
from liquid.driver.program import Problem, Slice
from liquid.logic.horn import Check, Goal
from liquid.logic.terms import TRUE
from liquid.refine.encoding import Encoding
from liquid.report import Location
from liquid.solve.evidence.minimize import fewest, minimize
from liquid.syntax.annotations import parse_qualifiers
from liquid.syntax.formulas import QualifierDecl
from liquid.tools.qualifier_text import as_qualifier


class Suggestions(Record):
    discovered: tuple[str, ...]  # predicates over `v`
    needed: tuple[str, ...]  # the user's own, as they were written
    unneeded: tuple[Location, ...]
    unproved: tuple[Location, ...]  # checks that lack more than a qualifier


def suggest(slice: Slice) -> Suggestions:
    problem = slice.problem(Encoding(slice.options.ideal))
    goals = [goal for goal in problem.constraints.system.goals if goal.claim is not TRUE]
    known = dict(problem.supplied)
    found: list[QualifierDecl] = []
    for decl in _discover(problem):
        try:
            known |= slice.compile([decl], problem.constraints)
        except InputError:  # it is past a limit of qualifier files
            continue
        found += [decl] if decl in known else []

    def failing(decls: Sequence[QualifierDecl], among: Sequence[Goal]) -> set[Goal]:
        supplied = {decl: known[decl] for decl in decls}
        solver = replaced(problem, supplied=supplied, discover=False).solver()
        return {failure.goal for failure in solver.escalate(solver.first_strategy(among))}

    candidates = [*problem.supplied, *found]
    hopeless = failing(candidates, goals)
    provable = [goal for goal in goals if goal not in hopeless]
    kept = fewest(candidates, [], lambda decls: not failing(decls, provable))
    checks: dict[Check, None] = {goal.check: None for goal in goals if goal in hopeless}
    return Suggestions(
        tuple([decl.span.text for decl in kept if decl not in problem.supplied]),
        tuple([readable(decl.span.text) for decl in kept if decl in problem.supplied]),
        tuple([Location.of(decl.span) for decl in slice.program.qualifiers if decl not in kept]),
        tuple([Location.of(check.span) for check in checks]),
    )


def _discover(problem: Problem) -> list[QualifierDecl]:
    """What a proof with no elimination rests on, the simplest first."""
    solver = problem.solver(keep=lambda _: True)
    solver.prove()
    needed = minimize(solver, solver.proofs)
    texts = {text: None for k in needed for each in needed[k] if (text := as_qualifier(each, k))}
    writable = [text for text in texts if "#" not in text]  # no user can name an auxiliary measure
    sources = [Source("", text.encode()) for text in sorted(writable, key=len)]
    return [decl for source in sources for decl in parse_qualifiers(source)]

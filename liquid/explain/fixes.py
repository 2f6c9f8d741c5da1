"""Preconditions for the entries that fail a check, as edits that are checked first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from liquid.base.record import Record, replaced
from liquid.base.source import Source, Span
from liquid.core.analysis import inlining
from liquid.describe.signatures import Signatures
from liquid.describe.vocabulary import Vocabulary
from liquid.driver.program import Problem, Slice
from liquid.driver.strategy import Verification
from liquid.explain.guards import Guards
from liquid.explain.names import Names
from liquid.explain.places import Places, keyword_before, kvars_of, listed
from liquid.explain.preconditions import Search
from liquid.logic.horn import Check, KApp
from liquid.logic.terms import Term
from liquid.refine.encoding import Encoding
from liquid.refine.generate import Inferred
from liquid.refine.types import Function, exactly
from liquid.report import FAILING, CheckResult, FileReport, Verdict
from liquid.syntax.tokens import value_name
from liquid.typed import tree as typed
from liquid.typed.tree import Binder
from liquid.typed.walk import nodes

LARGEST_SLICE = 12_000  # in characters
MAX_ENTRIES = 3

# Checks the same files again, with these contents in place of some.
Recheck = Callable[[Mapping[str, bytes]], Sequence[FileReport]]


class Edit(Record):
    """Text to insert, on the line that it goes before, so that no line's number changes."""

    at: Span
    text: str


class Fix(Record):
    entry: Binder
    formula: str
    val: Edit | None
    guard: Edit | None


def fixes(
    checks: Collection[Check],
    verification: Verification,
    before: Sequence[FileReport],
    recheck: Recheck,
    places: Places,
) -> list[str]:
    """Preconditions that settle all that fails in the entries, or else just these checks."""

    def form(edits: Sequence[Edit | None], name: str, where: str) -> list[str]:
        made = [each for each in edits if each]
        outcome = len(made) == len(edits) and _verified(made, checks, before, recheck)
        if not outcome:
            return []
        heading = f"  As {name}, {where} on {places.lines([each.at for each in made])}:"
        return [heading, *[f"    {each.text}" for each in made], f"    Checked: {outcome}."]

    # With a copy of each function for each call, a helper's check is in its entry's terms.
    slice, encoding = verification.slice, verification.proofs.best.problem.encoding
    if slice.size > LARGEST_SLICE:
        return ["No precondition was sought, since that takes all of this large program."]
    inline = inlining.as_many_as_fit(slice.core).union(encoding.inline)
    problem = slice.problem(Encoding(ideal=True, inline=inline, relational=encoding.relational))
    failing = {*verification.unproved, *verification.refutation.witnesses, *checks}
    entries = [*_entries(checks, slice, problem)][:MAX_ENTRIES]
    for wanted in [failing] + [set(checks)] * (len(failing) > len(checks)):
        variants = [own for b, v in entries if (own := _fixes(b, v, wanted, slice, problem))]
        best: list[str] = []
        tried = []
        for found in zip(*variants, strict=True):
            demands = [f"`{each.entry.name}` requires `{each.formula}`" for each in found]
            if demands in tried:
                continue
            tried.append(demands)
            val = form([each.val for each in found], "a `val`", "before the definition")
            guard = form([each.guard for each in found], "a guard", "first in the body")
            if (val and guard) or (not best and (val or guard)):
                best = [f"It holds if {listed(demands)}.", *val, *guard]
            if val and guard:
                break
        if best:
            return best
    names = [f"`{binder.name}`" for binder, _ in entries]
    lack = "was found that makes it hold and leaves it reachable"
    return [f"No precondition of {' or '.join(names)} {lack}."] if names else []


def _entries(
    checks: Collection[Check], slice: Slice, problem: Problem
) -> Iterator[tuple[Binder, Inferred]]:
    """The functions that the outside world calls, and in which the checks are reached."""
    goals = [goal for goal in problem.constraints.system.goals if goal.check in checks]
    facts = [step.fact for goal in goals for step in goal.context.ancestry()]
    around = {fact.kvar for fact in facts if isinstance(fact, KApp)}
    for _, binder, _ in slice.callable():
        for version in problem.constraints.functions.get(binder, ())[-1:]:
            if isinstance(version.value, Function) and around & {*kvars_of(version.value.domain)}:
                yield binder, version


def _fixes(
    entry: Binder, version: Inferred, checks: Collection[Check], slice: Slice, problem: Problem
) -> list[Fix]:
    function = version.value
    assert isinstance(function, Function)
    (domain,) = kvars_of(function.domain)
    search = Search(problem, domain, [v for v in domain.params if not v.is_set and not v.measure])
    name = value_name(entry.name.rpartition(".")[2] or entry.name)
    keyword = keyword_before(entry.span)
    body = _body(entry, slice)

    def val(facts: list[Term]) -> Edit | None:
        if keyword is None or entry.declared:
            return None
        signatures = Signatures(
            Vocabulary(problem.constraints, slice.core.compared),
            lambda use: facts if use.fact.kvar is domain else [],
            lambda said, _: said,
        )
        type = signatures.show(exactly(function), entry.type, version.context, {})
        return Edit(replaced(entry.span, start=keyword), f"(*@ val {name} : {type} *)")

    def guard(facts: list[Term]) -> Edit | None:
        test = Guards(function).condition(facts, search.inquiry)
        return Edit(body, f'if {test} then invalid_arg "{name}";') if body and test else None

    return [
        Fix(entry, Names.of(domain).show(*facts), val(facts), guard(facts))
        for facts in search.preconditions(checks)
    ]


def _body(function: Binder, slice: Slice) -> Span | None:
    """What follows its written parameters."""
    for node in nodes(tuple([unit.typed.items for unit in slice.units])):
        match node:
            case typed.Binding(typed.PBind(binder), typed.Fun() as value) if binder is function:
                body: typed.Expr = value
                while isinstance(body, typed.Fun) and not body.span.text.startswith("function"):
                    body = body.body
                return body.span
    return None


def _verified(
    made: Sequence[Edit], checks: Collection[Check], before: Sequence[FileReport], recheck: Recheck
) -> str | None:
    """What the edits achieve, if the checks then hold, and nothing new fails or is unreachable."""
    after = recheck({source.path: _edited(source, made) for source in {e.at.source for e in made}})
    if _troubles(after) - _troubles(before):
        return None
    results = []
    for check in checks:
        span = check.span
        inserted = [e for e in made if e.at.source is span.source and e.at.start <= span.start]
        line, column = span.source.position(span.start)
        column += sum(
            len(_bytes(e)) for e in inserted if e.at.source.position(e.at.start)[0] == line
        )
        found = [
            each
            for file in after
            for each in file.checks
            if (file.path, each.location.line, each.location.column)
            == (span.source.path, line, column)
            and each.kind == check.kind
            and each.location.length == span.end - span.start
        ]
        if not found or any(each.status in FAILING for each in found):
            return None
        results += found
    return _outcome(results, after)


def _bytes(edit: Edit) -> bytes:
    return f"{edit.text} ".encode()


def _edited(source: Source, edits: Sequence[Edit]) -> bytes:
    content = source.text.encode("latin-1")
    for edit in sorted(edits, key=lambda each: -each.at.start):
        if edit.at.source is source:
            content = content[: edit.at.start] + _bytes(edit) + content[edit.at.start :]
    return content


def _troubles(files: Sequence[FileReport]) -> Counter[tuple[str, int, str]]:
    """The warnings are among them, since one says that a proof is vacuous."""
    found: Counter[tuple[str, int, str]] = Counter()
    for file in files:
        messages = (*file.errors, *file.unsupported, *file.warnings)
        found.update((file.path, each.location.line, each.text) for each in messages)
        failing = [each for each in file.checks if each.status in FAILING]
        found.update((file.path, each.location.line, each.kind) for each in failing)
    return found


def _outcome(results: Sequence[CheckResult], files: Sequence[FileReport]) -> str:
    left = sum(each.status in FAILING for file in files for each in file.checks)
    safe = all(file.verdict is Verdict.SAFE for file in files)
    trusted = [a for each in (files if safe else results) for a in each.assumptions]
    assuming = f", assuming {listed(trusted)}" if trusted else ""
    if safe:
        return f"the program is then safe{assuming}"
    others = f"; {left} other check{' still fails' if left == 1 else 's still fail'}" * bool(left)
    return f"it then holds{assuming}{others}"

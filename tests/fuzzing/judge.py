"""Holding the checker's reports against what OCaml does."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from random import Random
from unittest.mock import patch

import liquid
from liquid.base.source import Source
from liquid.core.normalize import normalize
from liquid.driver import escalation
from liquid.driver.inputs import Input
from liquid.driver.units import Unit
from liquid.report import CheckResult
from liquid.typed import types as ml
from tests.fuzzing import oracle, shapes
from tests.fuzzing.faults import Case, Fault, watched
from tests.fuzzing.interpreting import run_program

_CALLS = 4  # on which the interpreter is compared
_STEPS = 20_000
_ENDINGS = (
    'Assert_failure _ -> "assert" | Match_failure _ -> "match" | Division_by_zero -> "divisor"'
    ' | Invalid_argument text | Failure text -> text | Exit -> "exit" | _ -> "other"'
)

Complaints = Iterator[tuple[str, str]]  # each a kind of fault, and its detail


# Under `auto`, the compiler would make up for a valid program that our front end rejects.
BUILT_IN = {"front_end": "builtin", "cache": False}


def judge(cases: Sequence[Case], counts: Counter[str]) -> list[Fault]:
    """Checks each program, runs them all in one `ocaml`, and adds to the counts."""
    batch = _Batch(counts)
    for case in cases:
        counts[f"programs {case.origin}"] += 1
        with watched(case, batch.faults):
            batch.add(case)
    return batch.finish()


class _Batch:
    def __init__(self, counts: Counter[str]) -> None:
        self.faults: list[Fault] = []
        self._counts = counts
        self._phrases: list[str] = []
        self._readers: list[tuple[Case, Callable[[list[str]], Complaints]]] = []

    def add(self, case: Case) -> None:
        options = {} if case.mode == "default" else {case.mode: True}
        with _richest_encoding() if case.deep else nullcontext():
            (report,) = liquid.check(text=case.text, **BUILT_IN, **options).files
        self._counts[f"verdict {report.verdict}"] += 1
        if report.errors or report.unsupported:
            if case.origin == "generated":
                problem = (*report.errors, *report.unsupported)[0]
                detail = f"{problem.text}: {problem.location.excerpt[1]}"
                self.faults.append(Fault("rejected", detail, case))
            return
        self._counts.update(f"checks {check.status}" for check in report.checks)
        typed = _typed(case.text)
        types, guarded = typed.exported_types, {each.decl for each in typed.invariants}
        entries = {name: types[name] for name in report.entries}
        drive = partial(
            oracle.driven,
            text=case.text,
            checks=report.checks,
            entries=entries,
            guarded=guarded,
        )
        self._ask(case, drive, partial(self._failures, case, report.checks))
        for check in report.checks:
            if check.witness:
                run = {"text": case.text, "setup": check.witness.setup, "call": check.witness.call}
                if check.kind != "spec":
                    self._ask(case, partial(oracle.replayed, **run), partial(self._witness, check))
                if oracle.has_tests(case.text):
                    test = partial(oracle.tested, check=check, entries=entries, **run)
                    self._ask(case, test, partial(self._breach, check))
        if entries and "Random." not in case.text:
            self._compare(case, entries)

    def finish(self) -> list[Fault]:
        answers = oracle.run(self._phrases)
        for number, (case, read) in enumerate(self._readers):
            complaints = read(answers[number]) if number in answers else [("no-answer", "")]
            for kind, detail in complaints:
                self.faults.append(Fault(kind, detail or self._phrases[number], case))
        return self.faults

    def _ask(
        self, case: Case, phrase: Callable[[int], str], read: Callable[[list[str]], Complaints]
    ) -> None:
        self._phrases.append(phrase(len(self._phrases)))
        self._readers.append((case, read))

    def _failures(self, case: Case, checks: Sequence[CheckResult], lines: list[str]) -> Complaints:
        failed = set()
        # The other checks take a declared invariant on trust, and no exception stops its breach.
        unfounded = "(*@ invariant" in case.text and any(
            each.kind == "spec" and each.status in ("unproved", "refuted") for each in checks
        )
        for line in lines[:-1]:
            place, model, run = line.split(" ", 2)
            suspects = _suspects(place, checks)
            failed.update(
                s for s in suspects if s.status != "proved" or not (unfounded or place == "spec")
            )
            if not suspects:
                yield "no-check", f"a failure at {place} on {run}"
            elif not unfounded and not any(_may_fail(s, case.mode, model) for s in suspects):
                yield f"{suspects[0].status}-fails", f"{describe(suspects[0])} on {run}"
        ideal = " (ideal)" if case.mode == "ideal" else ""
        self._counts.update(
            f"failed {each.status}{ideal * (each.status == 'proved')}" for each in failed
        )

    def _witness(self, check: CheckResult, lines: list[str]) -> Complaints:
        assert check.witness
        self._counts["compared witnesses"] += 1
        if lines[0].split(" ")[0] != oracle.RAISES[check.kind]:
            yield "bad-witness", f"{describe(check)}: `{check.witness.call}` gave {lines[0]}"

    def _breach(self, check: CheckResult, lines: list[str]) -> Complaints:
        """A witness meets the preconditions, and that of a `spec` breaks an annotation."""
        assert check.witness
        self._counts["compared annotated witnesses"] += 1
        if lines[0] == "inadmissible." or (check.kind == "spec" and lines[0] != "spec."):
            gave = lines[0].rstrip(".") or "no breach"
            yield "bad-witness", f"{describe(check)}: `{check.witness.call}` gave {gave}"

    def _compare(self, case: Case, entries: Mapping[str, ml.Type]) -> None:
        """Appends some calls that print how they end, for the interpreter and for OCaml."""
        random, calls = Random(case.text), []
        for name in random.choices(list(entries), k=_CALLS):
            call, type = shapes.call(random, name, entries[name])
            shown = isinstance(type, ml.Con) and type.decl is ml.INT
            calls.append(f"string_of_int ({call})" if shown else f'ignore ({call}); "returned"')
        text = re.sub(r"(?s)\(\*@.*?\*\)", "", case.text)  # which the interpreter would enforce
        text += f'\nlet show f = print_string ((try f () with {_ENDINGS}) ^ ";")\n'
        text += "".join(f"let () = show (fun () -> {call})\n" for call in calls)
        outcome = run_program(normalize(_typed(text)), _STEPS)
        if outcome.ending == "abandoned" or "print_" in case.text or "printf" in case.text:
            return

        def agree(lines: list[str]) -> Complaints:
            self._counts["compared interpreter runs"] += 1
            if lines[0] != outcome.output:
                yield "interpreter", f"{outcome.output} but OCaml has {lines[0]} for {calls}"

        self._ask(case, partial(oracle.printed, text=text), agree)


def _typed(text: str):
    return Unit.alone(Input(Source("program.ml", text.encode()), None, None, (), None)).typed


def _suspects(place: str, checks: Sequence[CheckResult]) -> list[CheckResult]:
    """The checks that may be the one that failed there."""
    if place.isdigit():
        return [checks[int(place)]]
    if place == "spec":
        return [each for each in checks if each.kind == "spec"]
    kind, line = place.split(":")
    matches = [each for each in checks if each.kind == "match" and kind == "line"]
    starting = [each for each in matches if each.location.line == int(line)]
    return starting or [m for m in matches if m.location.line <= int(line) <= m.location.end_line]


def _may_fail(check: CheckResult, mode: str, model: str) -> bool:
    """No run here is huge, so only `nan` excuses an assumed check."""
    if check.status == "assumed":
        return model == "unordered"
    return check.status != "proved" or (mode == "ideal" and model != "ideal")


def describe(check: CheckResult) -> str:
    return f"{check.kind} `{check.location.excerpt[1]}` at line {check.location.line}"


@contextmanager
def _richest_encoding() -> Iterator[None]:
    """A check that a quick search refutes never gets that far, which would hide a wrong proof."""
    first = escalation.first_encoding
    with (
        patch("liquid.driver.program.declares_structure", lambda program: True),
        patch.object(escalation, "first_encoding", lambda slice: first(slice).but(segments=True)),
    ):
        yield

"""Holding the reports on projects against what their clients can make OCaml do."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import liquid
from liquid.report import FAILING, CheckResult, FileReport
from tests.fuzzing import oracle
from tests.fuzzing.faults import Fault, watched
from tests.fuzzing.judge import BUILT_IN, Complaints, describe
from tests.fuzzing.projects import client
from tests.fuzzing.projects.tree import Project, Role

_WITNESSES = 3  # that are replayed, of each project

Reports = Mapping[str, FileReport]  # by file name, in the order of linking


def judge(projects: Sequence[Project], counts: Counter[str]) -> list[Fault]:
    """Checks each project, runs them all in one `ocaml`, and adds to the counts."""
    phrases: list[str] = []
    trials = [_Trial(project, phrases) for project in projects]
    answers = oracle.run(phrases, client.SUPPORT)
    return [fault for trial in trials for fault in trial.faults(answers, counts)]


def write(project: Project, folder: Path) -> None:
    for name, text in project.texts().items():
        (folder / name).write_bytes(text.encode())


def _check(project: Project) -> Reports:
    with tempfile.TemporaryDirectory() as folder:
        write(project, Path(folder))
        paths = sorted(Path(folder, file.path) for file in project.files if file.checked)
        report = liquid.check(*paths, **BUILT_IN | project.options)
    found = {Path(file.path).name: file for file in report.files}
    return {file.path: found[file.path] for file in project.files if file.checked}


class _Trial:
    """Checks a project when it is made, and adds what OCaml is to run to `phrases`."""

    def __init__(self, project: Project, phrases: list[str]) -> None:
        self._project = project
        self._faults: list[Fault] = []
        self._reports: Reports = {}
        with watched(project, self._faults):
            self._reports = _check(project)
            self._faults += [Fault(*each, project) for each in self._losses()]
        self._checks = [(path, c) for path, file in self._reports.items() for c in file.checks]
        numbered: dict[str, dict[int, CheckResult]] = {path: {} for path in self._reports}
        for index, (path, check) in enumerate(self._checks):
            numbered[path][index] = check
        entries = {path: file.entries for path, file in self._reports.items()}
        self._client = client.actions(project, entries)
        self._run = len(phrases)
        phrases.append(client.driven(self._run, project, numbered, self._client))
        self._replays = {}
        refuted = [(path, c) for path, c in self._checks if c.witness and c.kind != "spec"]
        for path, check in refuted[:_WITNESSES]:
            self._replays[len(phrases)] = check
            phrases.append(client.replayed(len(phrases), project, check.witness, path))

    def faults(self, answers: Mapping[int, list[str]], counts: Counter[str]) -> list[Fault]:
        project, lines = self._project, answers.get(self._run, [])
        counts[f"programs {project.theme}"] += 1
        if lines[-1:] != ["done"]:  # the generator's own fault, so the others mean nothing
            return [Fault("no-answer", "OCaml rejects the project or its client", project)]
        failures = [line.split(" ", 2) for line in lines[:-1]]
        self._count(counts, any(place.startswith("!") for place, _, _ in failures))
        complaints = [*self._errors(), *self._failures(failures), *self._witnesses(answers)]
        faults = [Fault(kind, detail, project) for kind, detail in dict(complaints[::-1]).items()]
        return self._faults + faults

    def _count(self, counts: Counter[str], failed: bool) -> None:
        verdicts = {file.verdict for file in self._reports.values()}
        verdicts -= set() if any(self._errors()) else {"error"}
        verdict = next(
            (v for v in ("error", "unsafe", "unknown", "safe") if v in verdicts), "crash"
        )
        counts[f"verdict {verdict}"] += 1
        counts.update(f"checks {check.status}" for _, check in self._checks)
        counts["compared witnesses"] += len(self._replays)
        twin = "slipped" if self._project.slipped else "unslipped"
        counts[f"{twin} {verdict}"] += 1
        counts[f"{twin} failed in OCaml"] += failed
        counts[f"failed {verdict}"] += failed

    def _errors(self) -> Complaints:
        broken = [file.path for file in self._project.files if file.role is Role.MISANNOTATED]
        for path, file in self._reports.items():
            for error in file.errors if path not in broken else ():
                yield "rejected", f"{path}, line {error.location.line}: {error.text}"

    def _losses(self) -> Complaints:
        """A file more removes no finding, and code that has no bearing on a witness leaves it."""
        project = self._project
        if any(self._errors()):
            return
        comparisons = [(project.without_bystanders(), ("refuted",), "witness-lost")]
        if not project.program:
            comparisons.append((project.without_users(), FAILING, "finding-lost"))
        for lesser, statuses, kind in comparisons:
            if lesser != project:
                kept = _having(self._reports, statuses)
                for key, check in _having(_check(lesser), statuses).items():
                    if key not in kept:
                        yield kind, describe(check)
                        break

    def _failures(self, failures: Sequence[Sequence[str]]) -> Complaints:
        reports = self._reports.values()
        # The other checks take a declared invariant on trust.
        unfounded = any(c.kind == "spec" and c.status in FAILING for _, c in self._checks)
        if unfounded or not reports or any(self._errors()):
            return
        for place, _, run in failures:
            suspects = self._suspects(place.lstrip("!"))
            excuses = FAILING if place.startswith("!") else (*FAILING, "handled")
            on = f"on {run}\nof the client\n{self._client}"
            if not suspects:
                if place.startswith("!") and all(file.verdict == "safe" for file in reports):
                    yield "unchecked-fails", f"a failure at no check ({place[1:]}) {on}"
            elif not any(each.status in excuses for each in suspects):
                yield f"{suspects[0].status}-fails", f"{describe(suspects[0])} {on}"

    def _suspects(self, place: str) -> list[CheckResult]:
        """The checks that may be the one that failed there."""
        if place.isdigit():  # each application of a functor may have its own there
            _, blamed = self._checks[int(place)]
            return [check for _, check in self._checks if check.location == blamed.location]
        if not place.startswith("line:"):
            return []
        index, line = divmod(int(place.removeprefix("line:")), client.LINES)
        return [
            check
            for path, check in self._checks
            if path == self._project.files[index].path and check.kind == "match"
            if check.location.line <= line <= check.location.end_line
        ]

    def _witnesses(self, answers: Mapping[int, list[str]]) -> Complaints:
        for number, check in self._replays.items():
            (ending, *_) = answers.get(number, ["a type error"])
            if ending.split(" ")[0] != oracle.RAISES[check.kind]:
                yield "bad-witness", f"{describe(check)}: `{check.witness.call}` gave {ending}"


def _having(reports: Reports, statuses: Sequence[str]) -> dict[object, CheckResult]:
    def checks() -> Iterator[tuple[str, CheckResult]]:
        return ((path, check) for path, file in reports.items() for check in file.checks)

    return {
        (path, check.kind, check.location.line, check.location.column): check
        for path, check in checks()
        if check.status in statuses
    }

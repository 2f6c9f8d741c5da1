"""Annotation overhead: what the user wrote for a proof, and what inference saved them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from liquid import inputs
from liquid.analysis import each_file
from liquid.explain.signatures import Signatures
from liquid.options import Options
from liquid.pipeline import Pipeline
from liquid.project import Project
from liquid.record import Record
from liquid.refine.model import Model
from liquid.refine.types import exactly, unknowns_within
from liquid.report import FileReport, Message
from liquid.results import analyse, rejected
from liquid.solve.essentials import essentials
from liquid.source import Source, readable
from liquid.syntax.annotation_lexer import tokenize as tokenize_annotation
from liquid.syntax.lexer import tokenize
from liquid.syntax.tokens import Token
from liquid.units import Unit


class Size(Record):
    """Comments, blank lines and white space do not count."""

    lines: int = 0
    characters: int = 0

    def __add__(self, other: Size) -> Size:
        return Size(self.lines + other.lines, self.characters + other.characters)


class Overhead(Record):
    path: str
    verdict: str
    code: Size = Size()
    checks: int = 0
    proved: int = 0
    written: Size = Size()
    saved: Size = Size()
    seconds: float = 0.0  # of CPU time for the check; files checked together share it evenly
    signatures: tuple[str, ...] = ()  # the saved annotation itself
    errors: tuple[Message, ...] = ()


def measure(paths: Iterable[str], options: Options) -> list[Overhead]:
    return list(each_file(Project(inputs.programs(paths), options), _measure_group, _rejected))


def _rejected(unit: Unit) -> Overhead:
    return Overhead(unit.path, "error", errors=rejected(unit).errors)


def _measure_group(pipeline: Pipeline) -> list[Overhead]:
    reports = analyse(pipeline)
    seconds = sum(pipeline.seconds.values()) / len(reports)
    saved = _saved(pipeline)
    return [
        _row(unit, report, tuple(saved[unit]), seconds)
        for unit, report in zip(pipeline.units, reports, strict=True)
    ]


def _row(unit: Unit, report: FileReport, signatures: tuple[str, ...], seconds: float) -> Overhead:
    written: dict[Source, list[Token]] = defaultdict(list)
    for declaration in {*unit.file.annotations, *unit.side, *unit.qualifiers}:
        written[declaration.span.source] += tokenize_annotation(declaration.span)
    return Overhead(
        unit.path,
        report.verdict,
        _size(unit.given.program, tokenize(unit.given.program)[0]),
        len(report.checks),
        sum(check.status not in ("unproved", "refuted") for check in report.checks),
        sum([_size(source, tokens) for source, tokens in written.items()], Size()),
        Size(len(signatures), sum(len("".join(each.split())) for each in signatures)),
        seconds,
        signatures,
    )


def total(rows: Sequence[Overhead]) -> Overhead:
    verdicts = {row.verdict for row in rows}
    return Overhead(
        "total",
        next((each for each in ("error", "unsafe", "unknown") if each in verdicts), "safe"),
        sum([row.code for row in rows], Size()),
        sum(row.checks for row in rows),
        sum(row.proved for row in rows),
        sum([row.written for row in rows], Size()),
        sum([row.saved for row in rows], Size()),
        sum(row.seconds for row in rows),
    )


def _size(source: Source, tokens: Iterable[Token]) -> Size:
    lines: set[int] = set()
    characters = 0
    for _, start, end in tokens:
        if start < end:
            lines.update(range(source.position(start)[0], source.position(end - 1)[0] + 1))
            characters += len("".join(readable(source.text[start:end]).split()))
    return Size(len(lines), characters)


def _saved(pipeline: Pipeline) -> dict[Unit | None, list[str]]:
    """A `val` for each function that has none, with only the conjuncts that the proof needs.

    The proof is made again with no function's unknowns eliminated, as it would be from such `val`s.
    """
    problem = pipeline.problem(Model(ideal=True))
    versions = problem.constraints.functions
    types = {f: [exactly(each.value) for each in versions[f]] for f in versions}
    unknowns = {f: [each for type in types[f] for each in unknowns_within(type)] for f in versions}
    kept = {unknown for own in unknowns.values() for unknown in own}
    solver = problem.solver(kept.__contains__)
    solver.prove()
    needed = essentials(solver, solver.proofs)
    signatures = Signatures(lambda unknown, _: needed.get(unknown, ()), lambda facts, _: facts)
    lines: dict[Unit | None, list[str]] = defaultdict(list)
    for function in sorted(pipeline.core.functions, key=lambda binder: binder.span.start):
        if function.declared:
            continue
        facts = [fact for unknown in unknowns.get(function, ()) for fact in needed.get(unknown, ())]
        outer = {each: each.label for fact in facts for each in fact.variables if each.label}
        shown = [
            signatures.show(type, function.type, solver.root, outer)
            for type in types.get(function, ())
        ]
        text = max(shown, key=len) if shown else signatures.plain(function.type)
        lines[pipeline.owner(function.span)].append(f"val {function.span.text} : {text}")
    return lines
